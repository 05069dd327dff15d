// Ends the dispatch when a wave halts, and reports the halts that are not about memory. It is always on.
#include <chrono>

#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"

namespace aqlet::sim {
namespace {

void describe_trap(Report& report, const Finding& /*finding*/) {
  report.say(" traps, as a failed assertion or an abort does");
}

void describe_unsupported(Report& report, const Finding& finding) {
  const Instruction* instruction = report.instruction_at(finding.actor.pc);
  report.say(" reaches an instruction that the software GPU cannot run: {reason}",
             {{"reason", instruction ? instruction->refusal : "it is no longer in memory"}});
}

void describe_missing_register(Report& report, const Finding& finding) {
  const RegisterCounts& granted = report.launch().code.registers;
  RegisterCounts named;
  if (const Instruction* instruction = report.instruction_at(finding.actor.pc)) named.include(*instruction);
  const auto say = [&](char prefix, uint32_t needed, uint32_t available, std::string_view kind,
                       std::string_view remedy) {
    report.say(" uses {register}, but its kernel descriptor gives it {available} {kind} registers; raise ",
               {{"register", prefix + std::to_string(needed - 1)}, {"available", available}, {"kind", kind}});
    report.say(remedy);
  };
  if (named.sgprs > granted.sgprs) return say('s', named.sgprs, granted.sgprs, "scalar", ".amdhsa_next_free_sgpr");
  if (named.agprs > granted.agprs)
    return say('a', named.agprs, granted.agprs, "accumulation",
               ".amdhsa_next_free_vgpr further above .amdhsa_accum_offset");
  if (granted.covers(named))
    return report.say(
        " uses {register} after vector registers past .amdhsa_accum_offset, which are the same ones; raise that offset",
        {{"register", "a" + std::to_string(named.agprs - 1)}, {"available", 0}, {"kind", "accumulation"}});
  const bool has_offset = report.launch().isa().has(abi::kUnifiedAgprs);
  say('v', named.vgprs, granted.vgprs, "vector",
      has_offset ? ".amdhsa_accum_offset and .amdhsa_next_free_vgpr" : ".amdhsa_next_free_vgpr");
}

void describe_timeout(Report& report, const Finding& /*finding*/) {
  report.say(" is still running after the deadline of {deadline_ms} ms",
             {{"deadline_ms", std::chrono::ceil<std::chrono::milliseconds>(report.launch().deadline).count()}});
}

constexpr FindingKind kTrap{Errc::trap, describe_trap};
constexpr FindingKind kUnsupported{Errc::unsupported_instruction, describe_unsupported};
constexpr FindingKind kMissingRegister{Errc::register_out_of_bounds, describe_missing_register};
constexpr FindingKind kTimeout{Errc::timeout, describe_timeout};

std::optional<Finding> finding_for(const Halt& halt) {
  switch (halt.cause) {
    case Halt::Cause::trap: return Finding{&kTrap};
    case Halt::Cause::unsupported: return Finding{&kUnsupported};
    case Halt::Cause::registers: return Finding{&kMissingRegister};
    case Halt::Cause::timeout: return Finding{&kTimeout};
    default: return std::nullopt;
  }
}

class GroupHalts final : public GroupChecker {
 public:
  void halted(const Wave& wave, const Halt& cause) override {
    reporter().stop(wave, wave.exec(), cause, finding_for(cause));
  }
};

class HaltChecker final : public Checker {
 public:
  Events events(const Launch& /*launch*/) const override { return {Event::halted}; }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupHalts>(); }
};

}  // namespace

std::unique_ptr<Checker> make_halt_checker() { return std::make_unique<HaltChecker>(); }

}  // namespace aqlet::sim
