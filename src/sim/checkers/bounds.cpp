// Reports accesses outside LDS, private memory, the kernarg segment and buffers. The executor notices them, because it
// must not make them; Launch::exact_bounds says how closely it looks.
#include <algorithm>
#include <atomic>

#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"

namespace aqlet::sim {
namespace {

struct Overruns final : DispatchState {
  void note_lds_end(uint64_t end) {
    uint64_t known = furthest_in_lds;
    while (known < end && !furthest_in_lds.compare_exchange_weak(known, end)) continue;
  }

  // Of every instruction, so that the advice in one report cures them all.
  std::atomic<uint64_t> furthest_in_lds = 0;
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
    case Cause::no_access: return say("no-access", " of memory at {buffer} that this GPU has not been given access to");
    case Cause::freed: return say("use-after-free", " of a buffer of {available} bytes at {buffer}: a use after free");
    case Cause::past_kernarg: return say("overrun", " of the kernarg segment, which has {available} bytes");
    default: return say(first < 0 ? "underrun" : "overrun", " of a buffer of {available} bytes at {buffer}");
  }
}

void describe_misaligned_atomic(Report& report, const Finding& finding) {
  report.say(" makes an atomic update at address {address}, which is not aligned to its size",
             {{"address", finding.first_byte}, {"space", "global"}, {"cause", "misaligned"}});
}

void describe_wild_jump(Report& report, const Finding& finding) {
  report.say(" jumps to address {address}, where there is no code",
             {{"address", finding.first_byte}, {"space", "code"}, {"cause", "unmapped"}});
}

constexpr FindingKind kLdsOverrun{Errc::lds_out_of_bounds, describe_lds_overrun};
constexpr FindingKind kPrivateOverrun{Errc::private_out_of_bounds, describe_private_overrun};
constexpr FindingKind kGlobalOverrun{Errc::global_out_of_bounds, describe_global_overrun};
constexpr FindingKind kMisalignedAtomic{Errc::global_out_of_bounds, describe_misaligned_atomic};
constexpr FindingKind kWildJump{Errc::global_out_of_bounds, describe_wild_jump};

class GroupBounds final : public GroupChecker {
 public:
  void outside(Wave& wave, const Instruction& instruction, Space space, LaneMask lanes,
               const uint64_t* addresses) override {
    const MemoryOp& op = instruction.memory;
    const uint64_t first = addresses[first_lane(lanes)];
    Finding finding{.actor = {.action = op.action}, .first_byte = first, .last_byte = first + op.bytes - 1};
    if (space == Space::lds) {
      finding.kind = &kLdsOverrun;
      for (const unsigned lane : Lanes(lanes)) reporter().state<Overruns>().note_lds_end(addresses[lane] + op.bytes);
      return reporter().add(wave, lanes, finding);
    }
    finding.kind = space == Space::scratch ? &kPrivateOverrun : &kGlobalOverrun;
    if (space == Space::global) finding.diagnosis = wave.around->memory->diagnose(first);
    const Halt cause = memory_fault(space, first, op.writes());
    // The executor itself halts the wave only in a launch that is not lenient.
    if (!reporter().passes_or_stops(wave, cause, reporter().placed(wave, lanes, finding)) && wave.around->drops_strays)
      throw Halt(cause);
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
};

class BoundsChecker final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    return launch.is_skipped ? Events() : Events{Event::outside, Event::halted};
  }
  std::unique_ptr<DispatchState> make_state(const Launch& /*launch*/) override { return std::make_unique<Overruns>(); }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupBounds>(); }
};

}  // namespace

std::unique_ptr<Checker> make_bounds_checker() { return std::make_unique<BoundsChecker>(); }

}  // namespace aqlet::sim
