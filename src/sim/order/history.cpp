#include "sim/order/history.hpp"

#include <algorithm>

#include "sim/check/launch_record.hpp"

namespace aqlet::sim {

void History::add(PacketId id, std::shared_ptr<const LaunchRecord> launch) {
  const std::lock_guard lock(mutex_);
  if (launches_.size() == kMostLaunches) launches_.pop_back();
  launches_.emplace_front(id, std::move(launch));
}

std::shared_ptr<const LaunchRecord> History::find(PacketId id) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(launches_, [&](const auto& entry) { return entry.first == id; });
  return found == launches_.end() ? nullptr : found->second;
}

void History::forget_code(uint64_t load_bias) {
  const std::lock_guard lock(mutex_);
  std::erase_if(launches_, [&](const auto& entry) {
    return entry.second->kernel && entry.second->kernel->image->load_bias() == load_bias;
  });
}

}  // namespace aqlet::sim
