#include "sim/isa/vector/pipeline.hpp"

#include <algorithm>
#include <cfenv>

#include "sim/isa/families.hpp"
#include "sim/isa/floats.hpp"
#include "sim/isa/vector/table.hpp"

namespace aqlet::sim {
namespace {

// Rows for an operand that cannot be used where it is.
using Spare = Row[2];

unsigned rows_of(const Operand& operand) { return !operand ? 0 : is_64_bit(operand.type) ? 2 : 1; }
bool follows_single_mode(Type type) { return type == Type::f32 || type == Type::bf16; }

template <class Function>
void transform(Row& row, unsigned lanes, Function function) {
  generate(row, lanes, [&](size_t i) { return function(row.lane[i]); });
}

// The operand's bits, one value for each lane.
const Row* locate(const Wave& wave, const Operand& operand, Spare& spare, unsigned lanes) {
  if (operand.is_vector()) return &wave.v[operand.reg];
  const auto bits = read_scalar<uint64_t>(wave, operand);
  if (operand.type == Type::mask) {
    select(spare[0], lanes, bits, [](size_t) { return 1U; }, [](size_t) { return 0U; });
    return spare;
  }
  fill(spare[0], lanes, static_cast<uint32_t>(bits));
  if (is_64_bit(operand.type)) fill(spare[1], lanes, bits >> 32);
  return spare;
}

void flush_denormals(Row* rows, Type type, unsigned lanes) {
  if (type == Type::f32) transform(rows[0], lanes, [](uint32_t bits) { return flush_denormal(bits); });
  if (type == Type::f16) transform(rows[0], lanes, [](uint32_t bits) { return flush_half_denormal(bits); });
  if (type != Type::f64) return;
  const auto is_normal = [&](size_t i) { return (rows[1].lane[i] & 0x7ff0'0000) != 0; };
  generate(rows[0], lanes, [&](size_t i) { return is_normal(i) ? rows[0].lane[i] : 0; });
  generate(rows[1], lanes, [&](size_t i) { return is_normal(i) ? rows[1].lane[i] : rows[1].lane[i] & kSignBit; });
}

// Turns an operand's bits into the 32- or 64-bit values that the operation takes.
void convert_source(const Operand& operand, Mode mode, const Row* bits, Spare& out, unsigned lanes) {
  const Type type = operand.type;
  const unsigned left = 32 - operand.width - operand.shift, right = 32 - operand.width;
  if (operand.sign_extends)
    generate(out[0], lanes, [&](size_t i) { return static_cast<int32_t>(bits[0].lane[i] << left) >> right; });
  else
    generate(out[0], lanes, [&](size_t i) { return bits[0].lane[i] << left >> right; });
  if (is_64_bit(type)) copy(out[1], bits[1], lanes);

  if (operand.neg || operand.abs) {
    const uint32_t sign = is_16_bit(type) ? 0x8000 : kSignBit;
    const uint32_t kept = operand.abs ? ~sign : ~0U, flipped = operand.neg ? sign : 0;
    transform(out[is_64_bit(type)], lanes, [=](uint32_t value) { return (value & kept) ^ flipped; });
  }
  if (!mode.keeps_denormal_inputs(follows_single_mode(type))) flush_denormals(out, type, lanes);
  if (type == Type::f16) transform(out[0], lanes, [](uint32_t half) { return bits_of(from_half(half)); });
  if (type == Type::bf16) transform(out[0], lanes, [](uint32_t bfloat) { return bfloat << 16; });
}

// Scaling makes -0 positive, and a NaN clamps to zero.
template <class T>
T scale_and_clamp(T value, float scale, bool clamp) {
  if (scale != 1) value = value * scale + 0;
  return !clamp ? value : value > 0 ? std::min<T>(value, 1) : 0;
}

// Turns the operation's values into the destination's format.
void convert_result(const Instruction& in, Mode mode, Row* rows, unsigned lanes) {
  const Type type = in.dst.type;
  if (in.vector.clamp || in.vector.scale != 1) apply_output_modifiers(in.vector, type, mode, rows, lanes);
  if (type == Type::f16) {
    if (mode.saturates()) [[unlikely]]
      transform(rows[0], lanes, [](uint32_t bits) {
        constexpr float kLargest = 65504;
        return std::isfinite(as_float(bits)) ? bits_of(std::clamp(as_float(bits), -kLargest, kLargest)) : bits;
      });
    const Rounding rounding = in.vector.round_toward_zero ? Rounding::zero : mode.rounding(false);
    if (rounding == Rounding::nearest)
      transform(rows[0], lanes, [](uint32_t bits) { return to_half(as_float(bits)); });
    else
      transform(rows[0], lanes, [=](uint32_t bits) { return to_half(as_float(bits), rounding); });
  }
  if (type == Type::bf16) transform(rows[0], lanes, [](uint32_t bits) { return to_bfloat(as_float(bits)); });
  if (!mode.keeps_denormal_results(follows_single_mode(type))) flush_denormals(rows, type, lanes);
}

[[gnu::noinline]] void compute_with_rounding(Rounding rounding, RowFunction function, Row* out, const Row* const* in,
                                             unsigned lanes) {
  constexpr int kHostModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::fesetround(kHostModes[static_cast<unsigned>(rounding)]);
  function(out, in, lanes);
  std::fesetround(FE_TONEAREST);
}

struct Result {
  // The value, and then the flag.
  Row rows[3];
  LaneMask lanes;
};

bool is_scalar_operation(const Instruction& in) {
  return in.dst.kind == Operand::Kind::scalar || (in.flag && in.flag.reg == kScc);
}

void evaluate(const Wave& wave, const Instruction& in, Result& result) {
  const VectorOp& op = in.vector;
  result.lanes = is_scalar_operation(in) ? 1 : wave.exec();
  const unsigned lanes = lanes_to_cover(result.lanes);
  const bool usual_mode = wave.mode.is_host_default();

  Spare spares[4], permuted;
  const Row* sources[4];
  for (unsigned i = 0; i < op.sources; ++i) {
    const Operand& operand = in.src[i];
    sources[i] = locate(wave, operand, spares[i], lanes);
    if (i == 0 && op.dpp) {
      result.lanes = permute_source(*op.dpp, sources[0], rows_of(operand), permuted, result.lanes);
      sources[0] = permuted;
    }
    if (operand.plain && (usual_mode || !is_float(operand.type))) continue;
    convert_source(operand, wave.mode, sources[i], spares[i], lanes);
    sources[i] = spares[i];
  }

  const Rounding rounding = wave.mode.rounding(follows_single_mode(in.dst.type));
  if (rounding == Rounding::nearest || !is_float(in.dst.type))
    op.function(result.rows, sources, lanes);
  else
    compute_with_rounding(rounding, op.function, result.rows, sources, lanes);
  if (in.dst && !(in.dst.plain && usual_mode)) convert_result(in, wave.mode, result.rows, lanes);
}

// Puts each value into its field of the register.
void place(const Operand& dst, Row& values, const Row& old, unsigned lanes) {
  const unsigned left = 32 - dst.width, right = left - dst.shift;
  const uint32_t kept = dst.rest == Operand::Rest::keep ? ~(~0U << left >> right) : 0;
  if (dst.rest == Operand::Rest::sign)
    transform(values, lanes,
              [=](uint32_t value) { return static_cast<int32_t>(value << left) >> right & ~0U << dst.shift; });
  else
    generate(values, lanes, [&](size_t i) { return values.lane[i] << left >> right | (old.lane[i] & kept); });
}

void write_flag(Wave& wave, const Instruction& in, LaneMask bits) {
  if (in.flag.reg == kScc)
    wave.s[kScc] = static_cast<uint32_t>(bits);
  else
    wave.set_mask(in.flag.reg, bits);
  if (in.vector.writes_exec) wave.set_mask(kExec, bits);
}

void commit(Wave& wave, const Instruction& in, Result& result) {
  const Operand& dst = in.dst;
  const unsigned lanes = lanes_to_cover(result.lanes), rows = rows_of(dst);
  if (dst.is_vector()) {
    if (dst.width != 32) place(dst, result.rows[0], wave.v[dst.reg], lanes);
    for (unsigned row = 0; row < rows; ++row) blend(wave.v[dst.reg + row], result.rows[row], result.lanes);
  } else if (dst) {
    fill(result.rows[1], lanes, wave.s[dst.reg]);
    place(dst, result.rows[0], result.rows[1], lanes);
    wave.s[dst.reg] = result.rows[0][0];
  }
  // Inactive lanes get a zero.
  if (in.flag)
    write_flag(wave, in, result.lanes & lanes_where(lanes, [&](size_t i) { return result.rows[rows].lane[i] != 0; }));
}

void run_any(Wave& wave, const Instruction& in) {
  Result result;
  evaluate(wave, in, result);
  commit(wave, in, result);
}

void run_pair(Wave& wave, const Instruction& in) {
  Result results[2];
  for (size_t i = 0; i < 2; ++i) evaluate(wave, in.halves[i], results[i]);
  for (size_t i = 0; i < 2; ++i) commit(wave, in.halves[i], results[i]);
}

// Most instructions have plain operands, no modifier and one result.
template <unsigned Sources>
void run_plain(Wave& wave, const Instruction& in) {
  if (!wave.mode.is_host_default()) [[unlikely]] {
    static const Handler general = tuned<run_any>();
    return general(wave, in);
  }
  const LaneMask exec = wave.exec();
  const unsigned lanes = lanes_to_cover(exec);
  Spare spares[Sources], result;
  const Row* sources[Sources];
#pragma GCC unroll 4
  for (unsigned i = 0; i < Sources; ++i) sources[i] = locate(wave, in.src[i], spares[i], lanes);

  Row* const dst = &wave.v[in.dst.reg];
  if (exec == low_bits(lanes)) return in.vector.function(dst, sources, lanes);
  in.vector.function(result, sources, lanes);
  for (unsigned row = 0; row < rows_of(in.dst); ++row) blend(dst[row], result[row], exec);
}

bool is_plain(const Operand& operand) {
  return operand.width == 32 && !is_16_bit(operand.type) && !operand.neg && !operand.abs;
}

}  // namespace

LaneMask permute_source(const Dpp& dpp, const Row* in, unsigned rows, Row* out, LaneMask exec) {
  LaneMask running = exec & dpp.enabled;
  for (unsigned lane = 0; lane < kMaxLanes; ++lane) {
    const unsigned source = dpp.source[lane];
    const bool valid = source != Dpp::kNoLane && (dpp.fetch_inactive || has_lane(exec, source));
    if (!valid && !dpp.zero_fill) running &= ~lane_bit(lane);
    for (unsigned row = 0; row < rows; ++row) out[row][lane] = valid ? in[row][source] : 0;
  }
  return running;
}

void apply_output_modifiers(const VectorOp& op, Type type, Mode mode, Row* rows, unsigned lanes) {
  // Scaling a result is not part of IEEE arithmetic, and hardware leaves it out unless that has been given up.
  const float scale = mode.is_ieee() || mode.keeps_denormal_results(follows_single_mode(type)) ? 1 : op.scale;
  if (type == Type::f64) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const uint64_t bits = bits_of(scale_and_clamp(lane_value<double>(rows, lane), scale, op.clamp));
      rows[0][lane] = static_cast<uint32_t>(bits);
      rows[1][lane] = bits >> 32;
    }
  } else if (is_float(type)) {
    transform(rows[0], lanes, [&](uint32_t bits) { return bits_of(scale_and_clamp(as_float(bits), scale, op.clamp)); });
  } else if (is_16_bit(type)) {
    const int32_t lowest = type == Type::i16 ? -0x8000 : 0;
    transform(rows[0], lanes, [=](int32_t value) { return std::clamp(value, lowest, lowest + 0xffff); });
  }
}

void choose_vector_handler(Instruction& instruction) {
  const VectorOp& op = instruction.vector;
  instruction.dst.plain = is_plain(instruction.dst) && !op.clamp && op.scale == 1;
  bool plain = instruction.dst.plain && instruction.dst.is_vector() && !instruction.flag && !op.dpp;
  for (Operand& source : instruction.src) {
    source.plain = is_plain(source);
    plain = plain && source.plain;
  }
  const Handler by_sources[] = {tuned<run_plain<1>>(), tuned<run_plain<2>>(), tuned<run_plain<3>>(),
                                tuned<run_plain<4>>()};
  instruction.run = plain ? by_sources[op.sources - 1] : tuned<run_any>();
}

void pair_up(Instruction& out, Instruction first, Instruction second) {
  if (!first.vector.function || !second.vector.function) throw Refusal{"it is not simulated"};
  const auto reads = [](const Instruction& reader, const Operand& written) {
    return std::any_of(reader.src.begin(), reader.src.end(), [&](const Operand& src) { return src.overlaps(written); });
  };
  // Mostly the order does not matter, and two steps are faster.
  const bool independent = !reads(second, first.dst);
  auto& parts = independent ? out.steps : out.halves;
  parts.push_back(std::move(first));
  parts.push_back(std::move(second));
  if (!independent) out.run = tuned<run_pair>();
}

}  // namespace aqlet::sim
