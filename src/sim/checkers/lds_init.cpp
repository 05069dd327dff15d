// Finds uses of LDS that nothing wrote, in one work-group.
//
// Reading such bytes is harmless, and compilers do it when they hoist or widen a load. So they are followed, bit by
// bit, through registers, LDS and private memory, and reported when they reach global memory, an address or a branch.
// A wave is watched only while it holds some. Bytes that an overlaid variable takes over are unwritten again.
#include <algorithm>
#include <unordered_map>
#include <vector>

#include "sim/check/loaded_code.hpp"
#include "sim/check/report.hpp"
#include "sim/check/undefined_registers.hpp"
#include "sim/checkers/registry.hpp"
#include "sim/isa/memory/transfer.hpp"

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;
using Shadow = UndefinedRegisters::Shadow;

constexpr std::string_view kStored = "is stored", kAddress = "decides an address", kBranch = "decides a branch";

// An origin packs the first byte in LDS, the number of bytes less one, and the number of the load plus one.
constexpr unsigned kCountShift = 18, kLoadShift = 20;
constexpr size_t kMostLoads = (1U << (32 - kLoadShift)) - 1;

bool any_set(const uint8_t* bytes, size_t count) {
  uint8_t all = 0;
  for (size_t i = 0; i < count; ++i) all |= bytes[i];
  return all != 0;
}

bool covers(const LdsVariable& variable, uint32_t byte) { return byte - variable.offset < variable.size; }

uint64_t scratch_key(const Access& access, unsigned lane, uint32_t byte) {
  return (uint64_t{access.offset[lane]} + byte) * kMaxLanes + lane;
}

void describe_uninitialised(Report& report, const Finding& finding) {
  report.say_lds_bytes();
  report.say_lds_variable();
  report.say(" of {available}, which nothing has written, and the value {use}", {{"use", finding.detail}});
}

// A read that races, or misses its variable, finds nothing written only as a consequence.
constexpr FindingKind kUninitialised{Errc::lds_uninitialised, describe_uninitialised, ", and used at ", "use_",
                                     FindingKind::Link::consequence};

class GroupShadows final : public GroupChecker {
 public:
  void group_started(const Surroundings& around, unsigned waves) override;
  void executing(Wave& wave, const Instruction& instruction) override;
  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override;
  void no_op(const Wave& wave) override;
  void halted(const Wave& /*wave*/, const Halt& /*cause*/) override { has_lost_a_wave_ = true; }

 private:
  // The undefined bits of one byte of memory.
  struct Shade {
    uint8_t bits = 0;
    Origin origin = 0;
  };
  struct WaveState {
    UndefinedRegisters registers;
    // By offset and lane.
    std::unordered_map<uint64_t, Shade> scratch;
  };

  struct Load {
    uint64_t pc = 0;
    const LdsVariable* variable = nullptr;

    bool operator==(const Load&) const = default;
  };

  const LdsVariable* living_at(uint32_t byte) const;
  Origin origin_of(uint64_t pc, uint32_t first_byte, uint32_t bytes);
  void report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) const;
  void check_operand(const Wave& wave, const Operand& operand, LaneMask lanes, uint32_t bytes, std::string_view use);
  void check_mask(const Wave& wave, const Operand& mask, bool only_if_zero);

  bool is_all_written(const Access& access);
  Shade shade_at(const Wave& wave, const Access& access, unsigned lane, uint32_t byte);
  void set_shade(const Wave& wave, const Access& access, unsigned lane, uint32_t byte, Shade shade);
  void load(const Wave& wave, const Instruction& instruction, const Access& access);
  void store(const Wave& wave, const Instruction& instruction, const Access& access);
  void update(const Wave& wave, const Instruction& instruction, const Access& access);

  // What a halted wave would have written is missing, through no fault of the others, so the group is left alone.
  bool has_lost_a_wave_ = false;
  std::vector<WaveState> waves_;
  // The undefined bits of each byte of LDS, and for those that were copied there, where from.
  std::vector<uint8_t> lds_;
  std::unordered_map<uint32_t, Origin> copied_;
  // All bytes before this one are defined. It stops in the slack, which nothing can write.
  uint32_t written_until_ = 0;
  // The loads that origins refer to.
  std::vector<Load> loads_;
  // The overlaid variables whose marks the group has come to, in that order.
  std::vector<const LdsVariable*> begun_;
};

void GroupShadows::group_started(const Surroundings& around, unsigned waves) {
  has_lost_a_wave_ = false;
  lds_.assign(around.lds_size + kLdsSlack, 0xff);
  written_until_ = 0;
  copied_.clear();
  loads_.clear();
  begun_.clear();
  waves_.resize(waves);
  for (WaveState& state : waves_) {
    state.registers.clear();
    state.scratch.clear();
  }
}

// Only the first wave to come counts: by then all have left the bytes' last owner behind, and none has met the new one.
void GroupShadows::no_op(const Wave& wave) {
  const LoadedKernel& kernel = *reporter().launch().kernel;
  const auto mark = std::ranges::find(kernel.life_marks, wave.pc, &abi::LifeMark::address);
  if (mark == kernel.life_marks.end()) return;
  const LdsVariable& variable = kernel.info.lds_layout->variables[mark->variable];
  if (std::ranges::count(begun_, &variable) != 0 || !fits(variable.offset, variable.size, lds_.size())) return;
  begun_.push_back(&variable);
  std::fill_n(lds_.begin() + variable.offset, variable.size, 0xff);
  std::erase_if(copied_, [&](const auto& copy) { return covers(variable, copy.first); });
  written_until_ = std::min(written_until_, variable.offset);
}

// Null if the marks do not tell.
const LdsVariable* GroupShadows::living_at(uint32_t byte) const {
  const LoadedKernel* kernel = reporter().launch().kernel.get();
  if (!kernel || kernel->life_marks.empty()) return nullptr;
  const auto latest =
      std::find_if(begun_.rbegin(), begun_.rend(), [&](const LdsVariable* begun) { return covers(*begun, byte); });
  if (latest != begun_.rend()) return *latest;
  const std::vector<LdsVariable>& variables = kernel->info.lds_layout->variables;
  const LdsVariable* unmarked = nullptr;
  for (uint32_t i = 0; i < variables.size(); ++i) {
    if (!covers(variables[i], byte) || std::ranges::count(kernel->life_marks, i, &abi::LifeMark::variable) != 0)
      continue;
    if (std::exchange(unmarked, &variables[i])) return nullptr;
  }
  return unmarked;
}

Origin GroupShadows::origin_of(uint64_t pc, uint32_t first_byte, uint32_t bytes) {
  const Load read{pc, living_at(first_byte)};
  size_t index = std::find(loads_.begin(), loads_.end(), read) - loads_.begin();
  if (index == loads_.size() && index < kMostLoads) loads_.push_back(read);
  index = std::min(index, kMostLoads - 1);
  return (index + 1) << kLoadShift | (bytes - 1) << kCountShift | first_byte;
}

void GroupShadows::report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) const {
  const Triple item = work_item(wave, wave.index, first_lane(lanes));
  const uint32_t first_byte = bit_field(origin, 0, kCountShift);
  const Load& read = loads_.at((origin >> kLoadShift) - 1);
  reporter().add(wave, {.kind = &kUninitialised,
                        .actor = {read.pc, item, Action::load},
                        .other = {wave.pc, item},
                        .detail = use,
                        .first_byte = first_byte,
                        .last_byte = first_byte + bit_field(origin, kCountShift, kLoadShift - kCountShift),
                        .variable = read.variable,
                        .count = static_cast<uint64_t>(std::max(std::popcount(lanes), 1))});
}

// Only the operand's first `bytes` bytes matter.
void GroupShadows::check_operand(const Wave& wave, const Operand& operand, LaneMask lanes, uint32_t bytes,
                                 std::string_view use) {
  const auto field = static_cast<uint32_t>(low_bits(8 * bytes) << operand.shift);
  for (unsigned word = 0; word < operand.words && lanes != 0; ++word) {
    const Shadow* shadow = waves_[wave.index].registers.find(operand, word);
    if (!shadow) continue;
    const LaneMask undefined = lanes & lanes_where(kMaxLanes, [&](size_t i) {
                                 return shadow->bits.lane[operand.is_vector() ? i : 0] & field;
                               });
    if (undefined) report(wave, undefined, shadow->origin_near(first_lane(undefined)), use);
    lanes &= ~undefined;
  }
}

// A branch on whether a mask is zero is decided by any bit that is known to be set.
void GroupShadows::check_mask(const Wave& wave, const Operand& mask, bool only_if_zero) {
  UndefinedRegisters& registers = waves_[wave.index].registers;
  const Shadow* const halves[] = {registers.find(mask, 0), mask.words > 1 ? registers.find(mask, 1) : nullptr};
  const LaneMask undefined = (halves[0] ? halves[0]->bits[0] : 0) | LaneMask{halves[1] ? halves[1]->bits[0] : 0} << 32;
  if (undefined == 0 || (only_if_zero && (wave.mask(mask.reg) & ~undefined) != 0)) return;
  const unsigned lane = first_lane(undefined);
  report(wave, undefined, halves[lane / kHalfRow]->origin_near(lane), kBranch);
  registers.define(mask, 1);
}

void GroupShadows::executing(Wave& wave, const Instruction& instruction) {
  if (has_lost_a_wave_) return watch(wave, false);
  WaveState& state = waves_[wave.index];
  const Operand& first = instruction.src[0];
  const LaneMask exec = wave.exec();
  if (instruction.memory.action != Action::none) {
    for (const unsigned part : {MemoryOp::kAddress, MemoryOp::kBase, MemoryOp::kScalarOffset})
      check_operand(wave, instruction.src[part], exec, 4, kAddress);
    if (instruction.memory.action == Action::atomic)
      for (const unsigned part : {MemoryOp::kData, MemoryOp::kData2})
        check_operand(wave, instruction.src[part], exec, 4, kStored);
    state.registers.define(instruction.dst, exec);
  } else if (instruction.ends_block || (!first && instruction.halves.empty())) {
    if (first.reg == kVcc)
      check_mask(wave, first, true);
    else
      check_operand(wave, first, exec, 4, kBranch);
    state.registers.define(instruction.dst, exec);
  } else {
    state.registers.propagate(wave, instruction);
    check_mask(wave, Operand::scalar(kExec, wave.lanes / kHalfRow), false);
  }
  watch(wave, !state.registers.empty() || !state.scratch.empty());
}

bool GroupShadows::is_all_written(const Access& access) {
  while (lds_[written_until_] == 0) ++written_until_;
  if (access.highest + access.bytes <= written_until_) return true;
  // Lanes mostly stay close together, and then one sweep is faster than one for each.
  const uint32_t span = access.highest - access.lowest + access.bytes;
  if (span <= 1024 && !any_set(&lds_[access.lowest], span)) return true;
  for (const unsigned lane : Lanes(access.lanes))
    if (any_set(&lds_[access.offset[lane]], access.bytes)) return false;
  return true;
}

GroupShadows::Shade GroupShadows::shade_at(const Wave& wave, const Access& access, unsigned lane, uint32_t byte) {
  if (access.space == Space::scratch) {
    const auto& scratch = waves_[wave.index].scratch;
    const auto found = scratch.find(scratch_key(access, lane, byte));
    return found == scratch.end() ? Shade{} : found->second;
  }
  const uint32_t at = access.offset[lane] + byte;
  if (lds_[at] == 0) return {};
  if (const auto found = copied_.find(at); found != copied_.end()) return {lds_[at], found->second};
  // The whole run of unwritten bytes that lands in the same register.
  uint32_t first = byte, last = byte;
  while (first % 4 != 0 && lds_[at - byte + first - 1] != 0) --first;
  while (last % 4 != 3 && last + 1 < access.bytes && lds_[at - byte + last + 1] != 0) ++last;
  return {lds_[at], origin_of(wave.pc, at - byte + first, last - first + 1)};
}

void GroupShadows::set_shade(const Wave& wave, const Access& access, unsigned lane, uint32_t byte, Shade shade) {
  if (access.space == Space::lds) {
    lds_[access.offset[lane] + byte] = shade.bits;
    if (shade.bits == 0) return;
    copied_[access.offset[lane] + byte] = shade.origin;
    written_until_ = std::min(written_until_, access.offset[lane] + byte);
  } else if (shade.bits) {
    waves_[wave.index].scratch[scratch_key(access, lane, byte)] = shade;
  } else {
    waves_[wave.index].scratch.erase(scratch_key(access, lane, byte));
  }
}

void GroupShadows::load(const Wave& wave, const Instruction& instruction, const Access& access) {
  WaveState& state = waves_[wave.index];
  if (access.space == Space::lds ? is_all_written(access) : state.scratch.empty()) return;
  for (const unsigned lane : Lanes(access.lanes)) {
    for (uint32_t byte = 0; byte < access.bytes; ++byte) {
      const Shade shade = shade_at(wave, access, lane, byte);
      if (shade.bits == 0) continue;
      const uint32_t bits = uint32_t{shade.bits} << byte % 4 * 8;
      state.registers.mark(instruction.dst, byte / 4, lane,
                           access.bytes < 4 ? place_loaded(instruction, 0, bits) : bits, shade.origin);
    }
  }
}

void GroupShadows::store(const Wave& wave, const Instruction& instruction, const Access& access) {
  const WaveState& state = waves_[wave.index];
  const Operand& data = instruction.src[MemoryOp::kData];
  if (access.space == Space::lds && !is_watching(wave)) {
    if (is_all_written(access)) return;
    for (const unsigned lane : Lanes(access.lanes)) std::fill_n(&lds_[access.offset[lane]], access.bytes, 0);
    return;
  }
  for (uint32_t byte = 0; byte < access.bytes; ++byte) {
    const Shadow* shadow = state.registers.find(data, byte / 4);
    if (!shadow && access.space == Space::scratch && state.scratch.empty()) continue;
    for (const unsigned lane : Lanes(access.lanes)) {
      const auto bits = static_cast<uint8_t>(shadow ? stored_byte(&shadow->bits, data, lane, byte % 4) : std::byte{});
      set_shade(wave, access, lane, byte, {bits, bits ? shadow->origin_near(lane) : 0});
    }
  }
}

// The memory stays undefined unless the operation does not depend on it, as an exchange does not.
void GroupShadows::update(const Wave& wave, const Instruction& instruction, const Access& access) {
  if (instruction.dst) load(wave, instruction, access);
  if (access.space != Space::lds || is_all_written(access)) return;
  for (const unsigned lane : Lanes(access.lanes)) {
    const uint32_t data = wave.v[instruction.src[MemoryOp::kData].reg][lane];
    const auto result = [&](uint64_t old) { return instruction.memory.update(old, data, 0); };
    if (result(0) == result(~uint64_t{0}) && result(0) == result(0x7f7f'7f7f'7f7f'7f7f))
      std::fill_n(&lds_[access.offset[lane]], access.bytes, 0);
  }
}

void GroupShadows::accessing(Wave& wave, const Instruction& instruction, const Access& access) {
  const Action action = instruction.memory.action;
  if (has_lost_a_wave_ || (access.space != Space::lds && !is_watching(wave))) return;
  if (access.space == Space::global) {
    if (action == Action::store)
      check_operand(wave, instruction.src[MemoryOp::kData], access.lanes, access.bytes, kStored);
    return;
  }
  if (action == Action::load) load(wave, instruction, access);
  if (action == Action::store) store(wave, instruction, access);
  if (action == Action::atomic) update(wave, instruction, access);
  if (!waves_[wave.index].registers.empty()) watch(wave, true);
}

class InitChecker final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    if (launch.is_skipped || launch.lds_size == 0) return {};
    Events events = {Event::group_started, Event::lds_access, Event::private_access,
                     Event::global_access, Event::executing,  Event::halted};
    if (launch.kernel && !launch.kernel->life_marks.empty()) events.bits |= Events{Event::no_op}.bits;
    return events;
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupShadows>(); }
};

}  // namespace

std::unique_ptr<Checker> make_lds_init_checker() { return std::make_unique<InitChecker>(); }

}  // namespace aqlet::sim
