// Finds uses of LDS that nothing wrote, in one work-group.
//
// Reading such bytes is harmless, and compilers do it when they hoist or widen a load. So they are followed, through
// LDS too, and reported where they are used. Bytes that an overlaid variable takes over are unwritten again.
#include <algorithm>
#include <unordered_map>
#include <vector>

#include "sim/check/follower.hpp"
#include "sim/check/loaded_code.hpp"
#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;

// An origin packs the first byte in LDS, the number of bytes less one, and the number of the load plus one.
constexpr unsigned kLdsCountShift = 18, kLdsLoadShift = 20;
constexpr size_t kMostLdsLoads = (1U << (32 - kLdsLoadShift)) - 1;

bool any_set(const uint8_t* bytes, size_t count) {
  uint8_t all = 0;
  for (size_t i = 0; i < count; ++i) all |= bytes[i];
  return all != 0;
}

bool covers(const LdsVariable& variable, uint32_t byte) { return byte - variable.offset < variable.size; }

void describe_unwritten_lds(Report& report, const Finding& finding) {
  report.say_lds_bytes();
  report.say_lds_variable();
  report.say(" of {available}, which nothing has written, and the value {use}", {{"use", finding.detail}});
}

// A read that races, or misses its variable, finds nothing written only as a consequence.
constexpr FindingKind kUnwrittenLds{Errc::lds_uninitialised, describe_unwritten_lds, ", and used at ", "use_",
                                    FindingKind::Link::consequence};

class GroupShadows final : public Follower {
 public:
  void group_started(const Surroundings& around, unsigned waves) override;
  void executing(Wave& wave, const Instruction& instruction) override {
    has_lost_a_wave_ ? watch(wave, false) : Follower::executing(wave, instruction);
  }
  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override;
  void no_op(const Wave& wave) override;
  void halted(const Wave& /*wave*/, const Halt& /*cause*/) override { has_lost_a_wave_ = true; }

 private:
  struct Load {
    uint64_t pc = 0;
    const LdsVariable* variable = nullptr;

    bool operator==(const Load&) const = default;
  };

  const LdsVariable* living_at(uint32_t byte) const;
  Origin origin_of(uint64_t pc, uint32_t first_byte, uint32_t bytes);
  void report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) override;

  bool is_all_written(const Access& access);
  Shade shade_at(const Wave& wave, const Access& access, unsigned lane, uint32_t byte);
  void load_lds(Wave& wave, const Instruction& instruction, const Access& access);
  void store_lds(const Wave& wave, const Instruction& instruction, const Access& access);
  void update_lds(Wave& wave, const Instruction& instruction, const Access& access);

  // What a halted wave would have written is missing, through no fault of the others, so the group is left alone.
  bool has_lost_a_wave_ = false;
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
  Follower::group_started(around, waves);
  has_lost_a_wave_ = false;
  lds_.assign(around.lds_size + kLdsSlack, 0xff);
  written_until_ = 0;
  copied_.clear();
  loads_.clear();
  begun_.clear();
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
  if (index == loads_.size() && index < kMostLdsLoads) loads_.push_back(read);
  index = std::min(index, kMostLdsLoads - 1);
  return (index + 1) << kLdsLoadShift | (bytes - 1) << kLdsCountShift | first_byte;
}

void GroupShadows::report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) {
  const Triple item = work_item(wave, wave.index, first_lane(lanes));
  const uint32_t first_byte = bit_field(origin, 0, kLdsCountShift);
  const Load& read = loads_.at((origin >> kLdsLoadShift) - 1);
  reporter().add(wave, {.kind = &kUnwrittenLds,
                        .actor = {read.pc, item, Action::load},
                        .other = {wave.pc, item},
                        .detail = use,
                        .first_byte = first_byte,
                        .last_byte = first_byte + bit_field(origin, kLdsCountShift, kLdsLoadShift - kLdsCountShift),
                        .variable = read.variable,
                        .count = static_cast<uint64_t>(std::max(std::popcount(lanes), 1))});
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
  const uint32_t at = access.offset[lane] + byte;
  if (lds_[at] == 0) return {};
  if (const auto found = copied_.find(at); found != copied_.end()) return {lds_[at], found->second};
  // The whole run of unwritten bytes that lands in the same register.
  uint32_t first = byte, last = byte;
  while (first % 4 != 0 && lds_[at - byte + first - 1] != 0) --first;
  while (last % 4 != 3 && last + 1 < access.bytes && lds_[at - byte + last + 1] != 0) ++last;
  return {lds_[at], origin_of(wave.pc, at - byte + first, last - first + 1)};
}

void GroupShadows::load_lds(Wave& wave, const Instruction& instruction, const Access& access) {
  if (is_all_written(access)) return;
  load(wave, instruction, access, [&](unsigned lane, uint32_t byte) { return shade_at(wave, access, lane, byte); });
}

void GroupShadows::store_lds(const Wave& wave, const Instruction& instruction, const Access& access) {
  if (!is_watching(wave)) {
    if (is_all_written(access)) return;
    for (const unsigned lane : Lanes(access.lanes)) std::fill_n(&lds_[access.offset[lane]], access.bytes, 0);
    return;
  }
  store(wave, instruction, access, [&](unsigned lane, uint32_t byte, Shade shade) {
    const uint32_t at = access.offset[lane] + byte;
    lds_[at] = shade.bits;
    if (shade.bits == 0) return;
    copied_[at] = shade.origin;
    written_until_ = std::min(written_until_, at);
  });
}

// The memory stays undefined unless the operation does not depend on it, as an exchange does not.
void GroupShadows::update_lds(Wave& wave, const Instruction& instruction, const Access& access) {
  if (is_all_written(access)) return;
  // A swap of a word that is partly written is one of a byte or a half, and gives back the neighbours to compare.
  Access returned = access;
  for (const unsigned lane : Lanes(instruction.memory.compares ? access.lanes : 0))
    if (std::count(&lds_[access.offset[lane]], &lds_[access.offset[lane] + 4], 0) != 0)
      returned.lanes &= ~lane_bit(lane);
  if (instruction.dst) load_lds(wave, instruction, returned);
  for (const unsigned lane : Lanes(access.lanes))
    if (overwrites(wave, instruction, lane)) std::fill_n(&lds_[access.offset[lane]], access.bytes, 0);
}

void GroupShadows::accessing(Wave& wave, const Instruction& instruction, const Access& access) {
  if (has_lost_a_wave_) return;
  if (access.space != Space::lds) return Follower::accessing(wave, instruction, access);
  const Action action = instruction.memory.action;
  if (action == Action::load) load_lds(wave, instruction, access);
  if (action == Action::store) store_lds(wave, instruction, access);
  if (action == Action::atomic) update_lds(wave, instruction, access);
}

class InitChecker final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    if (launch.is_skipped || launch.lds_size == 0) return {};
    Events events = {Event::lds_access, Event::halted};
    events.bits |= Follower::kEvents.bits;
    if (launch.kernel && !launch.kernel->life_marks.empty()) events.bits |= Events{Event::no_op}.bits;
    return events;
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupShadows>(); }
};

}  // namespace

std::unique_ptr<Checker> make_lds_init_checker() { return std::make_unique<InitChecker>(); }

}  // namespace aqlet::sim
