#include "sim/memory/store_gate.hpp"

namespace aqlet::sim {

void StoreGate::close(uint64_t meant) {
  const std::lock_guard lock(mutex_);
  if (is_closed()) return;
  meant_ = meant;
  is_closed_.store(true, std::memory_order_release);
}

void StoreGate::admit(uint64_t buffer) {
  const std::lock_guard lock(mutex_);
  if (!is_crowded_.load(std::memory_order_relaxed)) admitted_.insert(buffer);
  if (admitted_.contains(buffer)) return;
  waiting_.insert(buffer);
  has_waiting_ = true;
  throw Postponed{};
}

void StoreGate::admit_waiting() {
  const std::lock_guard lock(mutex_);
  admitted_.merge(waiting_);
  waiting_.clear();
  has_waiting_ = false;
}

}  // namespace aqlet::sim
