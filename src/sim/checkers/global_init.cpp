// Finds uses of device memory that nothing wrote.
//
// Such bytes may be read and copied, and then the copy is unwritten too. They are reported when they decide an address
// or a branch, or when the result of arithmetic on them is stored.
#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "sim/check/follower.hpp"
#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"
#include "sim/memory/unwritten.hpp"

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;

// An origin packs the first byte's place in a block of memory, the number of bytes less one, the number of the load and
// block plus one, and whether arithmetic has been done since.
constexpr unsigned kCountShift = 14, kLoadShift = 16, kComputedShift = 31;
constexpr Origin kComputed = 1U << kComputedShift;
constexpr uint64_t kBlock = 1 << kCountShift;
constexpr size_t kMostLoads = (1U << (kComputedShift - kLoadShift)) - 1;

constexpr std::string_view kComputedAndStored = "enters arithmetic whose result is stored",
                           kUpdated = "enters an atomic operation";

void describe_uninitialised(Report& report, const Finding& finding) {
  report.say_global_bytes();
  report.say(", which nothing has written, and the value {use}; fill the buffer first", {{"use", finding.detail}});
}

// A read that races finds nothing written only as a consequence.
constexpr FindingKind kUninitialised{Errc::global_uninitialised, describe_uninitialised, ", and used at ", "use_",
                                     FindingKind::Link::consequence};

// Compilers copy and repack with these.
bool only_moves_bits(std::string_view text) {
  constexpr std::string_view kParts[] = {"mov",   "accvgpr", "cndmask", "cselect", "perm",  "swizzle", "swap",
                                         "lane",  "pack",    "align",   "_and",    "_or",   "_lshl",   "_lshr",
                                         "_ashr", "_bfe",    "_bfi",    "_sext",   "bitop3"};
  const std::string_view name = text.substr(0, text.find(' '));
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return std::ranges::any_of(kParts, has) && !has("_add");
}

// Calls visit(address, size, lanes) for each run of lanes whose bytes follow each other.
template <class Visit>
void for_each_run(const Access& access, Visit visit) {
  uint32_t begin = access.offset[first_lane(access.lanes)], end = begin;
  LaneMask run = 0;
  for (const unsigned lane : Lanes(access.lanes)) {
    const uint32_t offset = access.offset[lane];
    if (offset < begin || offset > end) {
      visit(access.origin + begin, end - begin, std::exchange(run, 0));
      begin = end = offset;
    }
    end = std::max(end, offset + access.bytes);
    run |= lane_bit(lane);
  }
  if (run != 0) visit(access.origin + begin, end - begin, run);
}

class GroupUnwritten final : public Follower {
 public:
  void assign(const Reporter& reporter) override {
    Follower::assign(reporter);
    memory_ = reporter.launch().unwritten;
    stretches_ = {};
  }

  void group_started(const Surroundings& around, unsigned waves) override {
    Follower::group_started(around, waves);
    if (!lds_.empty()) lds_.clear();
    loads_.clear();
    load_numbers_.clear();
  }

  void executing(Wave& wave, const Instruction& instruction) override;
  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override;
  void loading_scalars(Wave& wave, const Instruction& instruction, uint64_t address, uint32_t bytes) override;

 private:
  // An instruction, and the block of memory that it read.
  using Load = std::pair<uint64_t, uint64_t>;

  void report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) override;

  UnwrittenBytes* bytes_at(uint64_t address);
  Origin origin_of(uint64_t pc, uint64_t address, uint32_t unwritten);
  void mark_loaded(Wave& wave, const Instruction& in, unsigned lane, uint64_t address, uint64_t unwritten);
  void reach_lds(Wave& wave, const Instruction& in, const Access& access);
  void update(Wave& wave, const Instruction& in, const Access& access, LaneMask lanes, UnwrittenBytes& bytes);
  void store_marked(const Wave& wave, const Instruction& in, const Access& access);

  UnwrittenMemory* memory_ = nullptr;
  uint64_t generation_ = 0;
  std::array<UnwrittenMemory::Stretch, 8> stretches_;
  unsigned replaced_ = 0;
  // What has been copied to LDS.
  std::unordered_map<uint32_t, Shade> lds_;
  std::vector<Load> loads_;
  std::map<Load, uint32_t> load_numbers_;
};

// Null where all is written. The result is valid until the next call.
UnwrittenBytes* GroupUnwritten::bytes_at(uint64_t address) {
  if (const uint64_t generation = memory_->generation(); std::exchange(generation_, generation) != generation)
    stretches_ = {};
  for (const UnwrittenMemory::Stretch& stretch : stretches_)
    if (address - stretch.begin < stretch.end - stretch.begin) return stretch.bytes.get();
  return (stretches_[replaced_++ % stretches_.size()] = memory_->find(address)).bytes.get();
}

// `unwritten` has a bit for each byte of a word at `address`.
Origin GroupUnwritten::origin_of(uint64_t pc, uint64_t address, uint32_t unwritten) {
  const unsigned skipped = std::countr_zero(unwritten), count = std::countr_one(unwritten >> skipped);
  address += skipped;
  const Load load{pc, align_down(address, kBlock)};
  auto found = load_numbers_.lower_bound(load);
  if ((found == load_numbers_.end() || found->first != load) && loads_.size() < kMostLoads) {
    loads_.push_back(load);
    found = load_numbers_.emplace_hint(found, load, loads_.size());
  }
  // With no number left, a neighbour of the same instruction stands in.
  if (found == load_numbers_.end() || (found->first.first != pc && found != load_numbers_.begin())) --found;
  return found->second << kLoadShift | (count - 1) << kCountShift | address % kBlock;
}

void GroupUnwritten::report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) {
  if (use == kStored && (origin & kComputed) == 0) return;
  const Triple item = work_item(wave, wave.index, first_lane(lanes));
  const auto [pc, block] = loads_.at(bit_field(origin, kLoadShift, kComputedShift - kLoadShift) - 1);
  const uint64_t first_byte = block + origin % kBlock;
  reporter().add(wave, {.kind = &kUninitialised,
                        .actor = {pc, item, Action::load},
                        .other = {wave.pc, item},
                        .detail = use == kStored ? kComputedAndStored : use,
                        .first_byte = first_byte,
                        .last_byte = first_byte + bit_field(origin, kCountShift, kLoadShift - kCountShift),
                        .count = static_cast<uint64_t>(std::max(std::popcount(lanes), 1))});
}

void GroupUnwritten::executing(Wave& wave, const Instruction& instruction) {
  Follower::executing(wave, instruction);
  if (instruction.memory.action != Action::none) return;
  UndefinedRegisters& registers = registers_of(wave);
  const auto tag = [&](const Instruction& part, std::string_view text) {
    for (const Operand& result : {part.dst, part.flag})
      if (registers.has_any(result) && !only_moves_bits(text)) registers.tag(result, wave.exec(), kComputed);
  };
  const std::string_view text = instruction.text;
  tag(instruction, text);
  if (instruction.halves.empty()) return;
  // Dual issue has a name for each half.
  const size_t second = text.find(":: ");
  tag(instruction.halves[0], text);
  tag(instruction.halves[1], second == std::string_view::npos ? text : text.substr(second + 3));
}

void GroupUnwritten::mark_loaded(Wave& wave, const Instruction& in, unsigned lane, uint64_t address,
                                 uint64_t unwritten) {
  for (unsigned word = 0; unwritten != 0; ++word, unwritten >>= 4) {
    if (unwritten % 16 == 0) continue;
    uint32_t bits = 0;
    for (const unsigned byte : Lanes(unwritten % 16)) bits |= 0xffU << 8 * byte;
    mark_word(wave, in, lane, word, bits, origin_of(wave.pc, address + 4 * uint64_t{word}, unwritten % 16));
  }
}

void GroupUnwritten::loading_scalars(Wave& wave, const Instruction& instruction, uint64_t address, uint32_t bytes) {
  UnwrittenBytes* const found = bytes_at(address);
  // Arguments have gaps, which are loaded with them.
  if (found && found->prepare(address, bytes) && !reporter().launch().is_own(address))
    mark_loaded(wave, instruction, 0, address, found->unwritten(address, bytes));
}

void GroupUnwritten::reach_lds(Wave& wave, const Instruction& in, const Access& access) {
  if (in.dst && !lds_.empty())
    load(wave, in, access, [&](unsigned lane, uint32_t byte) {
      const auto found = lds_.find(access.offset[lane] + byte);
      return found == lds_.end() ? Shade{} : found->second;
    });
  if (!in.memory.writes() || (lds_.empty() && !registers_of(wave).has_any(in.src[MemoryOp::kData]))) return;
  store(wave, in, access, [&](unsigned lane, uint32_t byte, Shade shade) {
    if (shade.bits != 0)
      lds_[access.offset[lane] + byte] = shade;
    else
      lds_.erase(access.offset[lane] + byte);
  });
}

// An exchange does not depend on the old value, and single bits may be set or cleared among unwritten ones.
void GroupUnwritten::update(Wave& wave, const Instruction& in, const Access& access, LaneMask lanes,
                            UnwrittenBytes& bytes) {
  for (const unsigned lane : Lanes(lanes)) {
    const uint64_t address = access.address(lane), unwritten = bytes.unwritten(address, access.bytes);
    if (unwritten != low_bits(access.bytes)) {
      // As in Follower::only_carries_neighbours().
      if (in.memory.compares) forget(wave);
      continue;
    }
    const bool is_swap = overwrites(wave, in, lane);
    if (is_swap && in.dst) mark_loaded(wave, in, lane, address, unwritten);
    if (!is_swap && (in.memory.compares || !only_moves_bits(in.text)))
      report(wave, lane_bit(lane), origin_of(wave.pc, address, unwritten % 16), kUpdated);
    bytes.set(address, access.bytes, true);
  }
}

// A copy stays unwritten. What has been reported counts as written, so that one fault is one finding.
void GroupUnwritten::store_marked(const Wave& wave, const Instruction& in, const Access& access) {
  const Operand& data = in.src[MemoryOp::kData];
  std::array<uint16_t, kMaxLanes> copied{};
  for (unsigned word = 0; word < ceil_div(access.bytes, 4); ++word) {
    const UndefinedRegisters::Shadow* const shadow = registers_of(wave).find(data, word);
    LaneMask computed = 0;
    for (const unsigned lane : Lanes(shadow ? access.lanes : 0)) {
      const uint32_t bits = (shadow->bits[lane] >> data.shift) & low_bits(8 * access.bytes);
      if (bits != 0 && (shadow->origin_near(lane) & kComputed) != 0)
        computed |= lane_bit(lane);
      else
        for (unsigned byte = 0; byte < 4; ++byte)
          copied[lane] |= (bit_field(bits, 8 * byte, 8) == 0xff) << (4 * word + byte);
    }
    if (computed != 0) report(wave, computed, shadow->origin_near(first_lane(computed)), kStored);
  }
  for (const unsigned lane : Lanes(access.lanes)) {
    if (copied[lane] == 0) continue;
    const uint64_t address = access.address(lane);
    if (!bytes_at(address) && !memory_->find_or_start(address)) return;
    if (UnwrittenBytes* const bytes = bytes_at(address)) bytes->set_unwritten(address, copied[lane]);
  }
}

void GroupUnwritten::accessing(Wave& wave, const Instruction& instruction, const Access& access) {
  if (access.space == Space::lds) return reach_lds(wave, instruction, access);
  if (access.space == Space::scratch) return Follower::accessing(wave, instruction, access);
  const Action action = instruction.memory.action;
  for_each_run(access, [&](uint64_t address, uint32_t size, LaneMask lanes) {
    UnwrittenBytes* const bytes = bytes_at(address);
    if (!bytes || !bytes->prepare(address, size)) return;
    if (action == Action::atomic) update(wave, instruction, access, lanes, *bytes);
    if (action != Action::load) return bytes->set(address, size, true);
    for (const unsigned lane : Lanes(lanes))
      mark_loaded(wave, instruction, lane, access.address(lane), bytes->unwritten(access.address(lane), access.bytes));
  });
  if (action == Action::store && is_watching(wave) && registers_of(wave).has_any(instruction.src[MemoryOp::kData]))
    store_marked(wave, instruction, access);
}

class GlobalInitChecker final : public Checker {
 public:
  // Kernels that are skipped, and the runtimes' copies and fills, take part for what they write.
  Events events(const Launch& launch) const override {
    if (launch.unwritten->is_all_written()) return {};
    Events events = {Event::scalar_load, Event::lds_access};
    events.bits |= Follower::kEvents.bits;
    return events;
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupUnwritten>(); }
};

}  // namespace

std::unique_ptr<Checker> make_global_init_checker() { return std::make_unique<GlobalInitChecker>(); }

}  // namespace aqlet::sim
