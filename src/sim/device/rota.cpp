#include "sim/device/rota.hpp"

namespace aqlet::sim {
namespace {

// Idle queues that keep their place, so that a program that waits after each launch is not kept waiting in turn.
constexpr size_t kRegulars = 3;
// A visit to an idle queue takes about as long as two instructions. Long rounds can afford more visits.
constexpr size_t kLeastVisitors = 2, kInstructionsPerVisitor = 32;

}  // namespace

void Rota::assign(Queues queues) {
  queues_ = std::move(queues);
  round_.clear();
  resting_.clear();
  for (const auto& queue : queues_) round_.push_back(queue.get());
}

void Rota::plan_round(size_t busy, uint64_t executed) {
  if (queues_.size() <= kRegulars + kLeastVisitors) return;
  const auto leaving = round_.begin() + std::min(round_.size(), std::max(busy, kRegulars));
  resting_.insert(resting_.end(), leaving, round_.end());
  round_.erase(leaving, round_.end());
  invite(kLeastVisitors + executed / kInstructionsPerVisitor);
}

void Rota::invite(size_t visitors) {
  const auto end = resting_.begin() + std::min(visitors, resting_.size());
  round_.insert(round_.end(), resting_.begin(), end);
  resting_.erase(resting_.begin(), end);
}

}  // namespace aqlet::sim
