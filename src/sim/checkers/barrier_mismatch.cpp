// Finds a barrier that only some waves of a group run.
//
// Hardware counts arrivals, and does not care at which instruction. So waves may meet at different barriers, and may
// return early. It is a fault only if they have parted in that way, and one party ends while the other still runs
// barriers: then every meeting since was one off.
#include <algorithm>
#include <map>
#include <vector>

#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"

namespace aqlet::sim {
namespace {

// One bit for each wave of a group.
using WaveSet = uint64_t;

void describe_mismatch(Report& report, const Finding& finding) {
  report.say(" meets work-item ");
  report.say_triple("other_item", finding.other.item);
  report.say(
      " at a different barrier, and goes on to more barriers when that one has ended after {barriers}; every wave "
      "that has not returned must run each barrier",
      {{"barriers", finding.numbers[0]}});
}

constexpr FindingKind kMismatch{Errc::barrier_mismatch, describe_mismatch, ", against ", "other_",
                                FindingKind::Link::cause};

class GroupBarriers final : public GroupChecker {
 public:
  void group_started(const Surroundings& /*around*/, unsigned waves) override {
    if (waves_.size() < waves) waves_.resize(waves);
    arrived_ = ended_ = 0;
    passed_ = 0;
    is_reported_ = false;
    forget_partings();
  }

  void barrier_signalled(const Wave& wave) override {
    WaveState& state = waves_[wave.index];
    state.site.clear();
    // A call is one word.
    for (const uint64_t returns_to : wave.calls.returns()) state.site.push_back(returns_to - 4);
    state.site.push_back(wave.pc);
    arrived_ |= lane_bit(wave.index);
    any_wave_ = &wave;
  }

  void wave_ended(const Wave& wave) override { ended_ |= lane_bit(wave.index); }

  void barrier_passed() override {
    const WaveSet arrived = std::exchange(arrived_, 0);
    if (arrived != 0 && !is_reported_) meet(arrived);
    ++passed_;
  }

 private:
  // A barrier, after the calls that led to it. Unoptimised code has all its barriers in one function.
  using Site = std::vector<uint64_t>;

  struct WaveState {
    Site site;
    // Since the waves parted.
    std::map<Site, uint64_t> visits;
  };

  // Waves that had run the same barriers, and then met at different ones.
  struct Parting {
    WaveSet waves[2];
    uint64_t pc[2];
  };

  WaveSet with_first(WaveSet waves) const {
    WaveSet same = 0;
    for (const unsigned wave : Lanes(waves))
      if (waves_[wave].site == waves_[first_lane(waves)].site) same |= lane_bit(wave);
    return same;
  }

  void meet(WaveSet arrived) {
    const bool are_together = with_first(arrived) == arrived;
    if (are_together && partings_.empty()) return;
    for (const Parting& parting : partings_)
      for (unsigned side = 0; side < 2; ++side)
        if ((parting.waves[side] & arrived) != 0 && (parting.waves[1 - side] & (arrived | ~ended_)) == 0)
          return report(parting, side);

    if (parties_.empty()) parties_ = {arrived};
    for (size_t i = 0; i < parties_.size(); ++i) split(i, arrived);

    // They are in step again when all are at one barrier, for the same time.
    uint64_t least = UINT64_MAX, most = 0;
    for (const unsigned wave : Lanes(arrived)) {
      const uint64_t visits = ++waves_[wave].visits[waves_[wave].site];
      least = std::min(least, visits);
      most = std::max(most, visits);
    }
    if (are_together && least == most) forget_partings();
  }

  void split(size_t party, WaveSet arrived) {
    const WaveSet staying = with_first(parties_[party] & arrived), leaving = parties_[party] & arrived & ~staying;
    if (leaving == 0) return;
    parties_[party] = staying;
    parties_.push_back(leaving);
    for (WaveSet rest = leaving; rest != 0;) {
      const WaveSet others = with_first(rest);
      const Site &one = waves_[first_lane(staying)].site, &other = waves_[first_lane(others)].site;
      // The outermost instructions that differ.
      const auto [mine, theirs] = std::mismatch(one.begin(), one.end() - 1, other.begin(), other.end() - 1);
      partings_.push_back({{staying, others}, {*mine, *theirs}});
      rest &= ~others;
    }
  }

  void forget_partings() {
    if (partings_.empty()) return;
    partings_.clear();
    parties_.clear();
    for (WaveState& state : waves_) state.visits.clear();
  }

  void report(const Parting& parting, unsigned side) {
    is_reported_ = true;
    const auto actor = [&](unsigned of) {
      return Finding::Actor{parting.pc[of], work_item(*any_wave_, first_lane(parting.waves[of]), 0)};
    };
    reporter().add(*any_wave_,
                   {.kind = &kMismatch, .actor = actor(side), .other = actor(1 - side), .numbers = {passed_}});
  }

  std::vector<WaveState> waves_;
  const Wave* any_wave_ = nullptr;
  WaveSet arrived_ = 0, ended_ = 0;
  uint32_t passed_ = 0;
  bool is_reported_ = false;
  // Both are empty while the waves are in step.
  std::vector<Parting> partings_;
  std::vector<WaveSet> parties_;
};

class BarrierChecker final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    if (launch.waves_per_group() == 1) return {};
    return {Event::group_started, Event::barrier_signalled, Event::barrier_passed, Event::wave_ended};
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupBarriers>(); }
};

}  // namespace

std::unique_ptr<Checker> make_barrier_checker() { return std::make_unique<BarrierChecker>(); }

}  // namespace aqlet::sim
