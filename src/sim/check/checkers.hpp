// The checkers of a machine, of one GPU, of one dispatch and of one resident work-group.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "sim/check/checker.hpp"

namespace aqlet::sim {

// By row of the registry. Null for a checker that is off.
using ChosenCheckers = std::array<Checker*, Subscribers::kMost>;

// One of each checker. Thread-safe, and it outlives the machine's GPUs.
class MachineCheckers {
 public:
  MachineCheckers();
  ChosenCheckers choose(Checks checks) const;

 private:
  std::vector<std::unique_ptr<Checker>> checkers_;
};

// One reporter for each checker that takes part in the dispatch.
std::vector<Reporter> start_checking(const ChosenCheckers& checkers, const Launch& launch, Findings& findings);

// A resident group's share of the checkers. One thread at a time uses it, always for the same GPU.
class GroupCheckers {
 public:
  // The result is valid until the next call.
  const Subscribers& subscribe(const ChosenCheckers& checkers, std::span<const Reporter> reporters);

 private:
  // By row, and made when first needed.
  std::array<std::unique_ptr<GroupChecker>, Subscribers::kMost> kept_;
  Subscribers subscribers_;
};

}  // namespace aqlet::sim
