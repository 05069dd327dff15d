// Finds LDS bytes that are used while a load straight into them may still be under way.
//
// The wave that started the copy may use them once it has waited. The others may after the next barrier, or after that
// wave has set a flag in LDS, so the verdict is the same whichever wave runs first.
#include <algorithm>
#include <vector>

#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"

namespace aqlet::sim {
namespace {

void describe_early_access(Report& report, const Finding& finding) {
  const auto [copier, count, is_own] = finding.numbers;
  report.say_lds_bytes();
  report.say_lds_variable();
  report.say(is_own ? " while its wave's copy into them may be under way; put `{wait}` first"
                    : " while a copy of wave {other_wave} into them may be under way; that wave needs `{wait}` before "
                      "a barrier between the two",
             {{"other_wave", copier},
              {"wait", wait_text(report.launch().isa().processor->wait_counters, Counter::load, count)}});
}

// With no barrier at all between the two, the race is the cause.
constexpr FindingKind kEarlyAccess{Errc::missing_wait, describe_early_access, ", after the copy at ", "other_",
                                   FindingKind::Link::consequence};

class GroupCopies final : public GroupChecker {
 public:
  void group_started(const Surroundings& /*around*/, unsigned /*waves*/) override { copies_.clear(); }

  void accessing(Wave& wave, const Instruction& in, const Access& access) override {
    if (in.counting.counts_on[Counter::lds]) {
      if (!copies_.empty()) check(wave, in, access);
      return;
    }
    const uint64_t ticket = wave.issued[Counter::load];
    const uint32_t stride = in.memory.lane_stride;
    const uint32_t base = access.offset[first_lane(access.lanes)] - first_lane(access.lanes) * stride;
    // Copies of one wave keep their order, so an older one to the same bytes adds nothing.
    std::erase_if(copies_, [&](const Copy& copy) {
      return copy.wave == wave.index && copy.base == base && copy.bytes == access.bytes && copy.lanes == access.lanes;
    });
    copies_.push_back({wave.pc, ticket, ticket, access.lanes, base, stride, access.bytes, wave.index});
  }

  void ordering(Wave& wave, const Instruction& in) override {
    if (const auto count = in.counting.waits_until[Counter::load]) complete(wave, *count);
  }
  void wave_ended(const Wave& wave) override { complete(wave, 0); }
  void halted(const Wave& wave, const Halt& /*cause*/) override { complete(wave, 0); }

  void barrier_signalled(const Wave& wave) override {
    complete(wave, counter_limit(reporter().launch().isa().processor->wait_counters, Counter::load));
    for (Copy& copy : copies_)
      if (copy.wave == wave.index) copy.issued_at_barrier = wave.issued[Counter::load];
  }
  void barrier_passed() override {
    std::erase_if(copies_, [](const Copy& copy) { return copy.is_complete; });
  }

 private:
  // One instruction of one wave. Lane n writes `bytes` bytes at `base` plus n times `stride`.
  struct Copy {
    bool writes(uint32_t byte) const {
      const uint32_t lane = (byte - base) / stride;
      return lane < kMaxLanes && has_lane(lanes, lane) && (byte - base) % stride < bytes;
    }

    uint64_t pc;
    // Wave::issued, then and at the last barrier.
    uint64_t ticket, issued_at_barrier;
    LaneMask lanes;
    uint32_t base, stride, bytes;
    unsigned wave;
    // As far as its own wave knows.
    bool is_complete = false;
  };

  void complete(const Wave& wave, unsigned count) {
    for (Copy& copy : copies_)
      copy.is_complete |= copy.wave == wave.index && copy.ticket + count <= wave.issued[Counter::load];
  }

  void check(const Wave& wave, const Instruction& in, const Access& access) {
    const unsigned limit = counter_limit(reporter().launch().isa().processor->wait_counters, Counter::load);
    for (const Copy& copy : copies_) {
      const int64_t base = static_cast<int32_t>(copy.base);
      if (access.highest + access.bytes <= base || access.lowest >= base + int64_t{kMaxLanes} * copy.stride) continue;
      const bool is_own = copy.wave == wave.index;
      const uint64_t younger = (is_own ? wave.issued[Counter::load] : copy.issued_at_barrier) - copy.ticket;
      if (is_own && (copy.is_complete || younger >= limit)) continue;
      if (report(wave, in, access, copy, younger)) break;
    }
    const bool sets_flag =
        in.memory.action == MemoryOp::Action::atomic || (in.memory.writes() && access.lowest == access.highest);
    if (sets_flag)
      std::erase_if(copies_, [&](const Copy& copy) { return copy.wave == wave.index && copy.is_complete; });
  }

  bool report(const Wave& wave, const Instruction& in, const Access& access, const Copy& copy, uint32_t younger) const {
    LaneMask lanes = 0;
    for (const unsigned lane : Lanes(access.lanes))
      for (uint32_t byte = 0; byte < access.bytes; ++byte)
        if (copy.writes(access.offset[lane] + byte)) lanes |= lane_bit(lane);
    if (lanes == 0) return false;
    const uint32_t first = access.offset[first_lane(lanes)];
    reporter().add(wave, lanes,
                   {.kind = &kEarlyAccess,
                    .actor = {.action = in.memory.action},
                    .other = {copy.pc},
                    .numbers = {copy.wave, younger, copy.wave == wave.index},
                    .first_byte = first,
                    .last_byte = first + access.bytes - 1});
    return true;
  }

  // Those that some wave does not know to be complete.
  std::vector<Copy> copies_;
};

class DirectCopyChecker final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    if (launch.lds_size == 0) return {};
    return {Event::group_started, Event::lds_access,        Event::ordering,      Event::wave_ended,
            Event::halted,        Event::barrier_signalled, Event::barrier_passed};
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupCopies>(); }
};

}  // namespace

std::unique_ptr<Checker> make_direct_copy_checker() { return std::make_unique<DirectCopyChecker>(); }

}  // namespace aqlet::sim
