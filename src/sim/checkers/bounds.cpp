// Reports accesses outside LDS, private memory, the kernarg segment and buffers. The executor notices them, because it
// must not make them; Launch::exact_bounds says how closely it looks.
//
// A load from outside LDS gives zeros and harms nothing, and compilers hoist one above the test of its index. So it is
// reported only once its value is used.
#include <algorithm>
#include <atomic>
#include <vector>

#include "sim/check/follower.hpp"
#include "sim/check/polling.hpp"
#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"

namespace aqlet::sim {
namespace {

// Tensile, which writes the kernels of rocBLAS, aims a lane here on purpose, to read zeros or to write nothing.
constexpr uint32_t kNowhere = 0xf0'0000;

struct Overruns final : DispatchState {
  void note_lds_end(uint64_t end) {
    uint64_t known = furthest_in_lds;
    while (known < end && !furthest_in_lds.compare_exchange_weak(known, end)) continue;
  }

  // Of every instruction, so that the advice in one report cures them all.
  std::atomic<uint64_t> furthest_in_lds = 0;
  // Set once the kernel's code is known to hold kNowhere.
  std::atomic<bool> names_nowhere = false;
};

void describe_lds_overrun(Report& report, const Finding& finding) {
  const Launch& launch = report.launch();
  const uint32_t available = launch.lds_size, fixed = std::min(launch.descriptor.static_lds, available);
  report.say_lds_bytes();
  const bool is_negative = static_cast<int32_t>(finding.first_byte) < 0;
  // The note does not name dynamic arrays.
  const LdsVariable* last = report.lds_neighbours(finding.first_byte).first;
  if (last && !is_negative && launch.kernel->info.lds_layout->dynamic_align == 0 && available == fixed)
    report.say(" (past the end of '{variable}')", {{"variable", name_of(*last)}});
  report.say(", but the launch has {available} bytes ({static} static + {dynamic} dynamic)",
             {{"static", fixed}, {"dynamic", available - fixed}});
  const uint64_t furthest = finding.reporter->state<Overruns>().furthest_in_lds;
  if (furthest > launch.isa().processor->max_lds)
    report.say(", and no amount of dynamic LDS would have been enough");
  else
    report.say("; {needed_dynamic_lds} bytes of dynamic LDS would have been enough",
               {{"needed_dynamic_lds", furthest - std::min<uint64_t>(launch.descriptor.static_lds, furthest)}});
}

void describe_private_overrun(Report& report, const Finding& /*finding*/) {
  report.say_private_bytes();
  report.say(", but each work-item has {available} bytes");
  if (report.launch().descriptor.dynamic_stack())
    report.say("; the kernel has a dynamic stack, which may need to be larger");
}

void describe_global_overrun(Report& report, const Finding& finding) {
  using Cause = Diagnosis::Cause;
  const auto [cause, buffer, size] = finding.diagnosis;
  const auto first = static_cast<int64_t>(finding.first_byte - buffer);
  report.say_bytes(cause == Cause::past_kernarg ? "kernarg" : "global", "", first, size);
  const auto say = [&](std::string_view name, std::string_view text) {
    report.say(text, {{"cause", name}, {"address", finding.first_byte}, {"buffer", finding.diagnosis.buffer}});
  };
  switch (cause) {
    case Cause::unmapped: return say("unmapped", " of global memory, which are not mapped");
    case Cause::no_access:
      return say("no-access", " of memory at {buffer:x} that this GPU has not been given access to");
    case Cause::freed:
      return say("use-after-free", " of a buffer of {available} bytes at {buffer:x}: a use after free");
    case Cause::past_kernarg: return say("overrun", " of the kernarg segment, which has {available} bytes");
    default: return say(first < 0 ? "underrun" : "overrun", " of a buffer of {available} bytes at {buffer:x}");
  }
}

void describe_misaligned_atomic(Report& report, const Finding& finding) {
  report.say(" makes an atomic update at address {address:x}, which is not aligned to its size",
             {{"address", finding.first_byte}, {"space", "global"}, {"cause", "misaligned"}});
}

void describe_wild_jump(Report& report, const Finding& finding) {
  report.say(" jumps to address {address:x}, where there is no code",
             {{"address", finding.first_byte}, {"space", "code"}, {"cause", "unmapped"}});
}

constexpr FindingKind kLdsOverrun{Errc::lds_out_of_bounds, describe_lds_overrun};
constexpr FindingKind kUsedLdsOverrun{Errc::lds_out_of_bounds, describe_lds_overrun, ", and used at ", "use_",
                                      FindingKind::Link::cause};
constexpr FindingKind kPrivateOverrun{Errc::private_out_of_bounds, describe_private_overrun};
constexpr FindingKind kGlobalOverrun{Errc::global_out_of_bounds, describe_global_overrun};
constexpr FindingKind kMisalignedAtomic{Errc::global_out_of_bounds, describe_misaligned_atomic};
constexpr FindingKind kWildJump{Errc::global_out_of_bounds, describe_wild_jump};

class GroupBounds final : public Follower {
 public:
  explicit GroupBounds(PollDetector& detector) : polls_(detector) {}

  void group_started(const Surroundings& around, unsigned waves) override {
    Follower::group_started(around, waves);
    stray_loads_.clear();
  }

  // Values are not followed through LDS, so that this check need not see every access to it.
  void executing(Wave& wave, const Instruction& instruction) override {
    const MemoryOp& op = instruction.memory;
    if (op.action == MemoryOp::Action::store && (op.space == Space::lds || op.space == Space::flat)) {
      const Row& high = wave.v[instruction.src[MemoryOp::kAddress].reg + 1];
      const auto is_in_lds = [&](size_t lane) {
        return op.space == Space::lds || high.lane[lane] == kLdsAperture >> 32;
      };
      check_operand(wave, instruction.src[MemoryOp::kData], wave.exec() & lanes_where(wave.lanes, is_in_lds), op.bytes,
                    kStored);
    }
    Follower::executing(wave, instruction);
  }

  void outside(Wave& wave, const Instruction& instruction, Space space, LaneMask lanes,
               const uint64_t* addresses) override {
    if (space == Space::lds)
      return outside_lds(wave, instruction, lanes & ~aimed_nowhere(wave, lanes, addresses), addresses);
    const MemoryOp& op = instruction.memory;
    const uint64_t first = addresses[first_lane(lanes)];
    Finding finding{.actor = {.action = op.action}, .first_byte = first, .last_byte = first + op.bytes - 1};
    finding.kind = space == Space::scratch ? &kPrivateOverrun : &kGlobalOverrun;
    if (space == Space::global) finding.diagnosis = wave.around->memory->diagnose(first);
    const Halt cause = memory_fault(space, first, op.writes());
    // The executor itself halts the wave only in a launch that is not lenient.
    if (!reporter().passes_or_stops(wave, cause, reporter().placed(wave, lanes, finding)) && wave.around->drops_strays)
      throw Halt(cause);
  }

  bool allows_last_word(const Wave& wave, const Instruction& load, unsigned lane, uint64_t address) override {
    const Access word{{}, {}, Space::global, lane_bit(lane), 4, address, nullptr};
    // The other lanes may have loaded already, over their addresses.
    return polls_.role_of(wave, load, word, reporter().launch().code, word.lanes) == Role::prepares_atomic;
  }

  // Takes the memory faults that outside() does not hear of.
  void halted(const Wave& wave, const Halt& cause) override {
    Finding finding{.first_byte = cause.address, .last_byte = cause.address + 3};
    switch (cause.cause) {
      case Halt::Cause::misaligned: finding.kind = &kMisalignedAtomic; break;
      case Halt::Cause::wild_jump: finding.kind = &kWildJump; break;
      case Halt::Cause::preload:
        finding.kind = &kGlobalOverrun;
        finding.diagnosis = wave.around->memory->diagnose(cause.address);
        break;
      default: return;
    }
    reporter().stop(wave, wave.exec(), cause, finding);
  }

 private:
  // What one instruction has loaded from outside LDS. An origin is its index plus one.
  struct StrayLoad {
    uint64_t pc;
    // Of the lowest work-item. The count is of those that have not been reported.
    Finding finding = {.count = 0};
    unsigned lowest_item = 0;
    uint64_t furthest = 0;
    Finding::Actor use = {};
  };

  // A wild index may get there too, but then the address is no literal of the code that has led up to the access.
  LaneMask aimed_nowhere(const Wave& wave, LaneMask lanes, const uint64_t* addresses) const {
    const Launch& launch = reporter().launch();
    const uint32_t reach = 2 * launch.isa().processor->max_lds;
    lanes &= lanes_where(kMaxLanes, [&](size_t lane) { return addresses[lane] - kNowhere < reach; });
    std::atomic<bool>& is_named = reporter().state<Overruns>().names_nowhere;
    if (lanes == 0 || is_named) return lanes;
    const uint64_t entry = launch.packet.kernel_object + launch.descriptor.entry_offset;
    const std::span<const std::byte> code = wave.around->memory->code_at(entry);
    for (size_t at = 0; at + 4 <= code.size() && entry + at < wave.pc && !is_named; at += 4)
      if (load_unaligned<uint32_t>(&code[at]) == kNowhere) is_named = true;
    return is_named ? lanes : 0;
  }

  void outside_lds(Wave& wave, const Instruction& instruction, LaneMask lanes, const uint64_t* addresses) {
    if (lanes == 0) return;
    const MemoryOp& op = instruction.memory;
    const uint64_t first = addresses[first_lane(lanes)];
    Finding finding{
        .kind = &kLdsOverrun, .actor = {.action = op.action}, .first_byte = first, .last_byte = first + op.bytes - 1};
    uint64_t furthest = 0;
    for (const unsigned lane : Lanes(lanes)) furthest = std::max(furthest, addresses[lane] + op.bytes);
    if (op.writes()) {
      reporter().state<Overruns>().note_lds_end(furthest);
      return reporter().add(wave, lanes, finding);
    }

    const size_t index = std::ranges::find(stray_loads_, wave.pc, &StrayLoad::pc) - stray_loads_.begin();
    StrayLoad& stray =
        index < stray_loads_.size() ? stray_loads_[index] : stray_loads_.emplace_back(StrayLoad{wave.pc});
    const unsigned item = wave.index * wave.lanes + first_lane(lanes);
    finding.count = stray.finding.count + std::popcount(lanes);
    if (stray.finding.count == 0 || item < stray.lowest_item) {
      finding.kind = &kUsedLdsOverrun;
      stray.finding = reporter().placed(wave, lanes, finding);
      stray.lowest_item = item;
    }
    stray.finding.count = finding.count;
    stray.furthest = std::max(stray.furthest, furthest);
    if (stray.use.pc != 0) return hand_in(wave, stray);
    for (const unsigned lane : Lanes(lanes))
      for (uint32_t byte = 0; byte < op.bytes; ++byte)
        if (addresses[lane] + byte >= wave.around->lds_size)
          mark(wave, instruction, lane, byte, {0xff, static_cast<Origin>(index + 1)});
  }

  void report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view /*use*/) override {
    StrayLoad& stray = stray_loads_.at(origin - 1);
    if (stray.use.pc != 0) return;
    stray.use = {wave.pc, work_item(wave, wave.index, first_lane(lanes))};
    hand_in(wave, stray);
  }

  void hand_in(const Wave& wave, StrayLoad& stray) const {
    reporter().state<Overruns>().note_lds_end(stray.furthest);
    stray.finding.other = stray.use;
    reporter().add(wave.around->place.id, stray.finding);
    stray.finding.count = 0;
  }

  PollDetector& polls_;
  std::vector<StrayLoad> stray_loads_;
};

class BoundsChecker final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    if (launch.is_skipped) return {};
    Events events = {Event::outside, Event::halted};
    events.bits |= Follower::kEvents.bits;
    return events;
  }
  std::unique_ptr<DispatchState> make_state(const Launch& /*launch*/) override { return std::make_unique<Overruns>(); }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupBounds>(detector_); }

 private:
  PollDetector detector_;
};

}  // namespace

std::unique_ptr<Checker> make_bounds_checker() { return std::make_unique<BoundsChecker>(); }

}  // namespace aqlet::sim
