// Finds instructions that follow one that they depend on by fewer wait states than the processor's manual asks for.
#include <fmt/format.h>

#include <vector>

#include "sim/check/block_automaton.hpp"
#include "sim/check/hazards.hpp"
#include "sim/check/register_uses.hpp"
#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"

namespace aqlet::sim {
namespace {

using NopAutomaton = BlockAutomaton<RecentInstructions>;

std::string nops_for(abi::Hazards rules, unsigned wait_states) {
  constexpr unsigned kLongestNop = 16;
  if (rules == abi::Hazards::rdna3) return "v_nop";
  if (wait_states <= kLongestNop) return fmt::format("s_nop {}", wait_states - 1);
  return fmt::format("s_nop {}; s_nop {}", kLongestNop - 1, wait_states - kLongestNop - 1);
}

void describe_hazard(Report& report, const Finding& finding) {
  const auto [reg, needed, found] = finding.numbers;
  const abi::Processor& processor = *report.launch().isa().processor;
  report.say(
      " uses {register} too soon after another instruction: the wait states between them are {found}, and {target} "
      "needs {needed}; put `{nop}` first",
      {{"register", reg == RecentInstructions::kNoRegister ? "a hardware register" : register_name(reg)},
       {"found", found},
       {"needed", needed},
       {"target", processor.name},
       {"nop", nops_for(processor.hazards, needed - found)}});
}

constexpr FindingKind kHazard{Errc::missing_nop, describe_hazard, ", after ", "other_"};

class GroupHazards final : public GroupChecker {
 public:
  void assign(const Reporter& reporter) override {
    GroupChecker::assign(reporter);
    model_ = RecentInstructions(reporter.launch().isa().processor->hazards);
    automaton_ = reporter.state<AutomatonChecker<RecentInstructions>::Shared>().automaton.get();
  }

  void group_started(const Surroundings& /*around*/, unsigned waves) override {
    if (cursors_.size() < waves) cursors_.resize(waves);
    for (NopAutomaton::Cursor& cursor : cursors_) automaton_->start(cursor);
  }

  void entering(Wave& wave, const CodeBlock& block) override {
    for (const auto& hazard : automaton_->step(cursors_[wave.index], block, reporter().row(), model_)) {
      const Triple item = work_item(wave, wave.index, first_lane(wave.exec()));
      reporter().add(wave, {.kind = &kHazard,
                            .actor = {hazard.pc, item},
                            .other = {hazard.earlier_pc, item},
                            .numbers = {hazard.reg, hazard.needed, hazard.found},
                            .count = static_cast<uint64_t>(std::max(std::popcount(wave.exec()), 1))});
    }
  }

 private:
  RecentInstructions model_;
  NopAutomaton* automaton_ = nullptr;
  std::vector<NopAutomaton::Cursor> cursors_;
};

class MissingNopChecker final : public AutomatonChecker<RecentInstructions> {
 public:
  Events events(const Launch& launch) const override {
    if (launch.isa().processor->hazards == abi::Hazards::none) return {};
    return {Event::group_started, Event::entering};
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupHazards>(); }
};

}  // namespace

std::unique_ptr<Checker> make_missing_nop_checker() { return std::make_unique<MissingNopChecker>(); }

}  // namespace aqlet::sim
