// Instructions that move values between lanes, or between lanes and scalar registers. None of them touches LDS.
#include "sim/isa/families.hpp"
#include "sim/isa/integers.hpp"

namespace aqlet::sim {
namespace {

// Lanes come in rows of 16, and rows in banks of 4.
constexpr unsigned kRow = 16;
constexpr int kNoLane = Dpp::kNoLane;

// DPP controls. `count` is the number after the colon.
struct DppControl {
  std::string_view name;
  int (*source)(int lane, int count);
};

constexpr int in_row(int lane, int position) {
  return position >= 0 && position < 16 ? (lane & ~15) + position : kNoLane;
}

constexpr DppControl kDppControls[] = {
    {"row_shl", [](int lane, int count) { return in_row(lane, lane % 16 + count); }},
    {"row_shr", [](int lane, int count) { return in_row(lane, lane % 16 - count); }},
    {"row_ror", [](int lane, int count) { return in_row(lane, (lane - count) & 15); }},
    {"row_share", [](int lane, int count) { return in_row(lane, count); }},
    {"row_newbcast", [](int lane, int count) { return in_row(lane, count); }},
    {"row_xmask", [](int lane, int count) { return lane ^ count; }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    // The last lane of the row before, or of the first half. Lanes that have none read their own.
    {"row_bcast", [](int lane, int last) { return lane <= last ? lane : (lane & ~last) - 1; }},
    {"wave_shl", [](int lane, int) { return lane == 63 ? kNoLane : lane + 1; }},
    {"wave_shr", [](int lane, int) { return lane == 0 ? kNoLane : lane - 1; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) & 63; }},
    {"wave_ror", [](int lane, int) { return (lane - 1) & 63; }},
};

bool take_dpp_sources(Syntax& syntax, Dpp& dpp) {
  for (const std::string_view name : {"quad_perm", "dpp8"}) {
    const std::vector<unsigned> pattern = syntax.list(name);
    if (pattern.empty()) continue;
    for (unsigned lane = 0; lane < kMaxLanes; ++lane)
      dpp.source[lane] = lane - lane % pattern.size() + pattern[lane % pattern.size()];
    dpp.zero_fill = name == "dpp8";
    return true;
  }
  for (const DppControl& control : kDppControls) {
    const auto text = syntax.text(control.name);
    if (!text) continue;
    const int count = text->empty() ? 0 : static_cast<int>(parse_integer(*text));
    for (int lane = 0; lane < int{kMaxLanes}; ++lane) dpp.source[lane] = control.source(lane, count);
    return true;
  }
  return false;
}

// What a permutation does with a lane whose source is inactive. It is the instruction's `immediate`.
enum Inactive : int32_t { kReadZero, kFetch, kSkip };

// Each active lane gets the data of the lane source_of(lane).
template <class SourceOf>
void gather_lanes(Wave& wave, const Instruction& in, int32_t inactive, SourceOf source_of) {
  const Row data = wave.v[in.src[0].reg];
  const LaneMask exec = wave.exec();
  for (const unsigned lane : Lanes(exec)) {
    const unsigned source = source_of(lane);
    if (inactive == kFetch || has_lane(exec, source))
      wave.v[in.dst.reg][lane] = data[source];
    else if (inactive == kReadZero)
      wave.v[in.dst.reg][lane] = 0;
  }
}

// `Flip` is 16 to read from the neighbouring row.
template <unsigned Flip>
void permute_in_rows(Wave& wave, const Instruction& in) {
  const uint64_t selectors = read_scalar(wave, in.src[1]) | uint64_t{read_scalar(wave, in.src[2])} << 32;
  gather_lanes(wave, in, in.immediate, [&](unsigned lane) {
    const uint32_t position = in.src[1].is_vector() ? wave.v[in.src[1].reg][lane] : selectors >> lane % kRow * 4;
    return (lane - lane % kRow + position % kRow) ^ Flip;
  });
}

void swap_halves(Wave& wave, const Instruction& in) {
  if (wave.lanes == kMaxLanes) gather_lanes(wave, in, kFetch, [](unsigned lane) { return lane ^ kHalfRow; });
}

// Swaps the odd groups of `immediate` lanes of the destination with the even ones of the source.
void swap_between_registers(Wave& wave, const Instruction& in) {
  const Row first = wave.v[in.dst.reg], second = wave.v[in.src[0].reg];
  for (const unsigned lane : Lanes(wave.exec())) {
    if (lane & in.immediate)
      wave.v[in.dst.reg][lane] = second[lane ^ in.immediate];
    else
      wave.v[in.src[0].reg][lane] = first[lane ^ in.immediate];
  }
}

bool decode_permlane(Syntax& syntax, Instruction& out) {
  std::string_view rest = syntax.name();
  if (!consume(rest, "v_permlane")) return false;
  out.dst = syntax.take_vector();
  out.src[0] = syntax.take_vector();
  if (rest == "64_b32") {
    out.run = swap_halves;
  } else if (rest.ends_with("_swap_b32")) {
    out.immediate = rest.starts_with("16") ? 16 : 32;
    out.run = swap_between_registers;
  } else {
    if (rest.ends_with("_var_b32"))
      out.src[1] = syntax.take_vector();
    else
      for (unsigned i = 1; i <= 2; ++i) out.src[i] = syntax.take_uniform();
    const unsigned options = syntax.bits("op_sel");
    out.immediate = options & 1 ? kFetch : options & 2 ? kReadZero : kSkip;
    out.run = rest.starts_with('x') ? permute_in_rows<kRow> : permute_in_rows<0>;
  }
  return true;
}

// The lane that a byte address names. src[2] is the offset, and src[3] the number of lanes that can be reached.
unsigned addressed_lane(const Wave& wave, const Instruction& in, unsigned lane) {
  const auto span = static_cast<unsigned>(in.src[3].value);
  return lane - lane % span + (wave.v[in.src[1].reg][lane] + static_cast<uint32_t>(in.src[2].value)) / 4 % span;
}

void pull(Wave& wave, const Instruction& in) {
  gather_lanes(wave, in, in.immediate, [&](unsigned lane) { return addressed_lane(wave, in, lane); });
}

void push(Wave& wave, const Instruction& in) {
  Row received{};
  for (const unsigned lane : Lanes(wave.exec())) received[addressed_lane(wave, in, lane)] = wave.v[in.src[0].reg][lane];
  blend(wave.v[in.dst.reg], received, wave.exec());
}

// Within 32 lanes.
unsigned swizzled(uint32_t pattern, unsigned lane) {
  const uint32_t mask = pattern & 31, middle = bit_field(pattern, 5, 5);
  if (pattern >= 0xe000) return (reverse_bits(lane) >> 27 >> std::popcount(mask)) | (lane & mask);
  if (pattern >= 0xc000) return (lane & mask) | ((pattern & 0x400 ? lane - middle : lane + middle) & ~mask & 31);
  if (pattern >= 0x8000) return (lane & ~3U) | bit_field(pattern, lane % 4 * 2, 2);
  return ((lane & mask) | middle) ^ bit_field(pattern, 10, 5);
}

void swizzle(Wave& wave, const Instruction& in) {
  gather_lanes(wave, in, kReadZero,
               [&](unsigned lane) { return (lane & kHalfRow) | swizzled(in.immediate, lane % kHalfRow); });
}

bool decode_data_share(Syntax& syntax, Instruction& out) {
  const std::string_view name = syntax.name();
  if (name == "ds_swizzle_b32") {
    out.dst = syntax.take_vector();
    out.src[0] = syntax.take_vector();
    syntax.text("offset");
    out.immediate = static_cast<int32_t>(syntax.raw_immediate());
    out.run = swizzle;
    return true;
  }
  if (name != "ds_permute_b32" && !name.starts_with("ds_bpermute_")) return false;
  out.dst = syntax.take_vector();
  out.src[1] = syntax.take_vector();
  out.src[0] = syntax.take_vector();
  out.src[2] = Operand::constant(syntax.number("offset"));
  out.src[3] = Operand::constant(syntax.isa().has(abi::kPermutesInHalves) ? kHalfRow : syntax.isa().lanes);
  out.immediate = name == "ds_bpermute_fi_b32" ? kFetch : kReadZero;
  out.run = name == "ds_permute_b32" ? push : pull;
  return true;
}

uint32_t value_in_lane(const Wave& wave, const Operand& operand, unsigned lane) {
  return operand.is_vector() ? wave.v[operand.reg][lane] : read_scalar(wave, operand);
}

// These three ignore EXEC, except that the first lane is the first active one.
void read_first_lane(Wave& wave, const Instruction& in) {
  wave.s[in.dst.reg] = value_in_lane(wave, in.src[0], first_lane(wave.exec()));
}
void read_lane(Wave& wave, const Instruction& in) {
  wave.s[in.dst.reg] = value_in_lane(wave, in.src[0], read_scalar(wave, in.src[1]) & (wave.lanes - 1));
}
void write_lane(Wave& wave, const Instruction& in) {
  wave.v[in.dst.reg][read_scalar(wave, in.src[1]) & (wave.lanes - 1)] = read_scalar(wave, in.src[0]);
}

// Counts the bits of one half of a mask that belong to lower lanes.
template <unsigned Shift>
void count_lower_lanes(Wave& wave, const Instruction& in) {
  for (const unsigned lane : Lanes(wave.exec())) {
    const uint32_t lower = value_in_lane(wave, in.src[0], lane) & low_bits(lane) >> Shift;
    wave.v[in.dst.reg][lane] = std::popcount(lower) + value_in_lane(wave, in.src[1], lane);
  }
}

bool decode_lane_access(Syntax& syntax, Instruction& out) {
  const std::string_view name = syntax.name();
  if (name == "v_readfirstlane_b32" || name == "v_readlane_b32") {
    out.dst = syntax.take_scalar_result();
    out.src[0] = syntax.take();
    if (name == "v_readlane_b32") out.src[1] = syntax.take_uniform();
    out.run = name == "v_readlane_b32" ? read_lane : read_first_lane;
  } else if (name == "v_writelane_b32") {
    out.dst = syntax.take_vector();
    for (unsigned i = 0; i < 2; ++i) out.src[i] = syntax.take_uniform();
    out.run = write_lane;
  } else if (name.starts_with("v_mbcnt_")) {
    out.dst = syntax.take_vector();
    for (unsigned i = 0; i < 2; ++i) out.src[i] = syntax.take();
    out.run = name.starts_with("v_mbcnt_lo") ? tuned<count_lower_lanes<0>>() : tuned<count_lower_lanes<kHalfRow>>();
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::shared_ptr<const Dpp> decode_dpp(Syntax& syntax) {
  Dpp dpp;
  if (!take_dpp_sources(syntax, dpp)) return nullptr;
  const auto rows = static_cast<uint32_t>(syntax.number("row_mask", 0xf));
  const auto banks = static_cast<uint32_t>(syntax.number("bank_mask", 0xf));
  dpp.enabled =
      lanes_where(kMaxLanes, [&](size_t lane) { return has_lane(rows, lane / kRow) && has_lane(banks, lane / 4 % 4); });
  dpp.zero_fill |= syntax.flag("bound_ctrl");
  dpp.fetch_inactive = syntax.flag("fi");
  return std::make_shared<const Dpp>(dpp);
}

bool decode_cross_lane(Syntax& syntax, Instruction& out) {
  return decode_lane_access(syntax, out) || decode_permlane(syntax, out) || decode_data_share(syntax, out);
}

}  // namespace aqlet::sim
