// The latest launches, so that a finding can name the one whose access the shadow remembers. Thread-safe.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "sim/order/past.hpp"

namespace aqlet::sim {

struct LaunchRecord;

class History {
 public:
  static constexpr size_t kMostLaunches = 2048;

  void add(PacketId id, std::shared_ptr<const LaunchRecord> launch);
  // Null if the launch has been forgotten.
  std::shared_ptr<const LaunchRecord> find(PacketId id);
  // A launch keeps its code object, which may be large.
  void forget_code(uint64_t load_bias);

 private:
  std::mutex mutex_;
  std::deque<std::pair<PacketId, std::shared_ptr<const LaunchRecord>>> launches_;
};

}  // namespace aqlet::sim
