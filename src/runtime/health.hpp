// What has gone wrong on one queue. Drivers write it from their own threads, and launches and waits read it.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "abi/amd_queue.hpp"
#include "aqlet/error.hpp"

namespace aqlet::runtime {

class Health {
 public:
  // The queue is dead, and its signals will never fire. The first failure sticks.
  void fail(const Error& error);
  // Called once, by whichever thread fails the queue. It must not block.
  void on_failure(std::function<void()> action);
  // Something that the queue survives. The next wait takes it.
  void add_finding(const Error& finding);

  bool failed() const { return failed_.load(std::memory_order_acquire); }
  std::optional<Error> failure() const;
  // Replaces each new finding that names no kernel by what `name` makes of it.
  template <class Name>
  void name_findings(Name&& name) {
    const std::lock_guard lock(mutex_);
    for (; named_ < findings_.size(); ++named_)
      if (findings_[named_].text("kernel").empty()) findings_[named_] = name(findings_[named_]);
  }
  bool has_findings() const;
  std::vector<Error> take_findings();

  // Whether the queue may have work in flight: a memory fault is claimed only then.
  std::atomic<uint64_t> retired_index = 0;
  bool busy(abi::AmdQueue& queue) const {
    return std::atomic_ref(queue.write_index).load(std::memory_order_relaxed) != retired_index;
  }

 private:
  std::atomic<bool> failed_ = false;
  mutable std::mutex mutex_;
  std::optional<Error> failure_;
  std::function<void()> on_failure_;
  std::vector<Error> findings_;
  size_t named_ = 0;
};

// The errors that both drivers report for a stopped queue.
Error queue_status_error(abi::QueueStatus status);
Error memory_fault_error(uint64_t address);

}  // namespace aqlet::runtime
