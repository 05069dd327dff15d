// Finds registers that are read or overwritten while a load into them may still be under way.
#include <vector>

#include "sim/check/block_automaton.hpp"
#include "sim/check/pending_loads.hpp"
#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"

namespace aqlet::sim {
namespace {

using WaitAutomaton = BlockAutomaton<PendingLoads>;
using Claim = PendingLoads::Claim;

void describe_early_use(Report& report, const Finding& finding) {
  const auto [reg, counter, count] = finding.numbers;
  report.say(" {access} {register} while a load into it may be under way; put `{wait}` first",
             {{"access", verb_of(finding.actor.action)},
              {"register", register_name(reg)},
              {"wait", wait_text(report.launch().isa().processor->wait_counters, Counter(counter), count)}});
}

constexpr FindingKind kEarlyUse{Errc::missing_wait, describe_early_use, ", after the load at ", "other_"};

class GroupLoads final : public GroupChecker {
 public:
  void assign(const Reporter& reporter) override {
    GroupChecker::assign(reporter);
    const Launch& launch = reporter.launch();
    const bool splits_groups = launch.isa().has(abi::kUnifiedAgprs) && bit_field(launch.descriptor.rsrc3, 16, 1) != 0;
    model_ = {launch.isa().processor->wait_counters, splits_groups};
    automaton_ = reporter.state<AutomatonChecker<PendingLoads>::Shared>().automaton.get();
  }

  void group_started(const Surroundings& /*around*/, unsigned waves) override {
    if (waves_.size() < waves) waves_.resize(waves);
    for (WaveState& state : std::span(waves_).first(waves)) {
      automaton_->start(state.cursor);
      state.flat_claims.clear();
    }
  }

  void entering(Wave& wave, const CodeBlock& block) override {
    WaveState& state = waves_[wave.index];
    for (const Claim& claim : state.flat_claims)
      state.lanes[claim.slot] =
          claim.reach == Claim::Reach::flat_in_lds ? wave.flat_in_lds : wave.exec() & ~wave.flat_in_lds;
    state.flat_claims.clear();

    const PendingLoads::Effect& effect = automaton_->step(state.cursor, block, reporter().row(), model_);
    for (const Claim& claim : effect.claims) {
      state.lanes[claim.slot] = claim.reach == Claim::Reach::all ? ~LaneMask{0} : wave.exec();
      if (claim.reach >= Claim::Reach::flat_in_lds) state.flat_claims.push_back(claim);
    }
    for (const PendingLoads::Suspect& suspect : effect.suspects) judge(wave, suspect, state.lanes[suspect.load.slot]);
  }

 private:
  struct WaveState {
    WaitAutomaton::Cursor cursor;
    // Of the block that has just run.
    std::vector<Claim> flat_claims;
    std::array<LaneMask, PendingLoads::kSlots> lanes{};
  };

  void judge(const Wave& wave, const PendingLoads::Suspect& suspect, LaneMask& loaded) const {
    const PendingLoads::Entry& load = suspect.load;
    const LaneMask met = loaded & (suspect.lanes ? suspect.lanes : wave.exec());
    if (met == 0) return;
    // One wait that is missing is one finding, however many instructions rely on it.
    loaded = 0;
    const LaneMask lanes = load.registers.is_vector() ? met & wave.all_lanes : wave.exec();
    const Triple item = work_item(wave, wave.index, first_lane(lanes));
    reporter().add(wave,
                   {.kind = &kEarlyUse,
                    .actor = {suspect.pc, item, suspect.writes ? MemoryOp::Action::store : MemoryOp::Action::load},
                    .other = {load.pc, item},
                    .numbers = {suspect.reg, static_cast<uint32_t>(load.counter), load.younger},
                    .count = static_cast<uint64_t>(std::max(std::popcount(lanes), 1))});
  }

  PendingLoads model_;
  WaitAutomaton* automaton_ = nullptr;
  std::vector<WaveState> waves_;
};

class MissingWaitChecker final : public AutomatonChecker<PendingLoads> {
 public:
  Events events(const Launch& /*launch*/) const override { return {Event::group_started, Event::entering}; }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupLoads>(); }
};

}  // namespace

std::unique_ptr<Checker> make_missing_wait_checker() { return std::make_unique<MissingWaitChecker>(); }

}  // namespace aqlet::sim
