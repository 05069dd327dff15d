#include "sim/check/checkers.hpp"

#include <algorithm>

#include "sim/checkers/registry.hpp"

namespace aqlet::sim {

static_assert(std::size(kCheckers) <= Subscribers::kMost);
static_assert(std::ranges::all_of(kCheckers,
                                  [](const CheckerRow& row) {
                                    return row.check.empty() || detail::check_bits(row.check);
                                  }),
              "a row names a check that users cannot choose");

MachineCheckers::MachineCheckers() {
  for (const CheckerRow& row : kCheckers) checkers_.push_back(row.make());
}

ChosenCheckers MachineCheckers::choose(Checks checks) const {
  ChosenCheckers chosen{};
  for (size_t row = 0; row < checkers_.size(); ++row)
    if (kCheckers[row].check.empty() || checks.has(kCheckers[row].check)) chosen[row] = checkers_[row].get();
  return chosen;
}

std::vector<Reporter> start_checking(const ChosenCheckers& checkers, const Launch& launch, Findings& findings) {
  std::vector<Reporter> reporters;
  reporters.reserve(std::size(kCheckers));
  for (unsigned row = 0; row < std::size(kCheckers); ++row) {
    const Events events = checkers[row] ? checkers[row]->events(launch) : Events();
    if (events.bits != 0) reporters.emplace_back(row, events, launch, findings, checkers[row]->make_state(launch));
  }
  return reporters;
}

const Subscribers& GroupCheckers::subscribe(const ChosenCheckers& checkers, std::span<const Reporter> reporters) {
  subscribers_.clear();
  for (const Reporter& reporter : reporters) {
    std::unique_ptr<GroupChecker>& checker = kept_[reporter.row()];
    if (!checker) checker = checkers[reporter.row()]->make_group_checker();
    checker->assign(reporter);
    subscribers_.add(*checker, reporter.events());
  }
  return subscribers_;
}

}  // namespace aqlet::sim
