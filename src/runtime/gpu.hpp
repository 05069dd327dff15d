// What all the Devices of one GPU share: Device::open() and hip::device() each give their own, on the same memory.
// Thread-safe.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/driver.hpp"
#include "runtime/reclaimer.hpp"

namespace aqlet::runtime {

// Tells queues when a launch needs a system-scope acquire, through QuickQueue::host_writes.
class HostWrites {
 public:
  void note_write() { state_.fetch_add(uint64_t{1} << 32, std::memory_order_relaxed); }
  void add_unseen_writer() { state_.fetch_add(1, std::memory_order_relaxed); }
  // The writer's last writes count as one more.
  void remove_unseen_writer() { state_.fetch_add(UINT32_MAX, std::memory_order_relaxed); }

  static constexpr uint64_t kNothingSeen = UINT64_MAX;
  const std::atomic<uint64_t>& word() const { return state_; }

 private:
  std::atomic<uint64_t> state_ = 0;
};

class Gpu {
 public:
  static std::shared_ptr<Gpu> of(GpuId id);
  // Null if no Device has that GPU open.
  static std::shared_ptr<Gpu> find(GpuId id);

  void add_queue(const std::shared_ptr<detail::QueueCore>& queue);
  std::vector<std::shared_ptr<detail::QueueCore>> queues();

  // Takes over a queue that has lost its last handle. Its work goes on, and its errors wait for somebody to ask.
  void adopt(std::shared_ptr<detail::QueueCore> queue) noexcept;
  // The errors of such queues that nobody has heard of. With `opened_by`, only those of that Device's queues.
  std::vector<Error> take_orphans_errors(const Driver* opened_by = nullptr);

  // Waits for every queue as a bystander, with the queue's own timeout if none is given.
  void synchronize(Timeout timeout = {});

  HostWrites host_writes;
  Reclaimer reclaimer;
  // The bytes of this GPU's buffers that have been dropped and wait for work.
  std::atomic<uint64_t> dropped_device_bytes = 0, dropped_host_bytes = 0;
  // What that count was when an allocation last gave up waiting for them.
  std::atomic<uint64_t> awaited_in_vain = 0;

 private:
  struct Orphan {
    std::weak_ptr<detail::QueueCore> queue;
    std::shared_ptr<Health> health;
    const Driver* opened_by;
  };

  std::mutex mutex_;
  std::vector<std::weak_ptr<detail::QueueCore>> queues_;
  std::vector<Orphan> orphans_;
};

// Drops `resource` once the work that has been submitted to these GPUs so far has finished.
void release_after_work(std::span<const std::shared_ptr<Gpu>> gpus, Resource resource) noexcept;

}  // namespace aqlet::runtime
