// One open device, in two layers.
//
// Context is what queues and resources hold. DeviceState is what the user's handles hold, and it owns the queues that
// were dropped while busy. Those queues keep resources, so one layer would be a cycle. All of it is thread-safe.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/deadline.hpp"
#include "runtime/driver.hpp"
#include "runtime/output.hpp"

namespace aqlet::detail {
class QueueCore;
}

namespace aqlet::runtime {

// Tells queues when a launch needs a system-scope acquire. Queues compare the whole word with what they last saw, less
// its low half, so that a writer whom aqlet cannot see makes every comparison fail.
class HostWrites {
 public:
  void note_write() { state_.fetch_add(uint64_t{1} << 32, std::memory_order_relaxed); }
  void add_unseen_writer() { state_.fetch_add(1, std::memory_order_relaxed); }
  void remove_unseen_writer() { state_.fetch_add(UINT32_MAX, std::memory_order_relaxed); }

  static constexpr uint64_t kNothingSeen = UINT64_MAX;
  // True if the host may have written since `seen` was last brought up to date, which this does.
  bool catch_up(uint64_t& seen) const {
    const uint64_t state = state_.load(std::memory_order_relaxed);
    if (state == seen) [[likely]]
      return false;
    seen = state & ~uint64_t{UINT32_MAX};
    return true;
  }

 private:
  std::atomic<uint64_t> state_ = 0;
};

// A signal that starts at 1 and fires once. It returns to its pool when the last holder lets go.
using OneShot = std::shared_ptr<const SignalHandle>;

class Context : public std::enable_shared_from_this<Context> {
 public:
  Context(std::unique_ptr<Driver> device_driver, const DeviceOptions& device_options);
  ~Context();

  OneShot take_signal();

  const std::unique_ptr<Driver> driver;
  const DeviceOptions options;
  HostWrites host_writes;
  Output output;

 private:
  // Creating a signal takes tens of microseconds.
  std::mutex mutex_;
  std::vector<SignalHandle> free_signals_;
};

// Throws invalid_argument if `what` cannot pass between the two, as between a real GPU and a simulated one.
void require_same_system(const Context& one, const Context& other, std::string_view what);

// Memory from a driver, released when the last holder lets go.
std::shared_ptr<std::byte> allocate(const std::shared_ptr<Context>& context, MemoryKind kind, size_t size);

// Every queue of the process, because a kernel on any device may be using a given resource.
void register_queue(const std::shared_ptr<detail::QueueCore>& queue);
std::vector<std::shared_ptr<detail::QueueCore>> all_queues();

// Drops `resource` once the work that has been submitted so far has finished. This is why a launch counts no
// references.
void release_after_work(std::shared_ptr<const void> resource) noexcept;

// Waits for the queues of one device. A failure that a wait has thrown before is not thrown again.
void synchronize(const Context& context, Timeout timeout = {});

}  // namespace aqlet::runtime

namespace aqlet::detail {

class DeviceState {
 public:
  explicit DeviceState(std::shared_ptr<runtime::Context> device_context) : context(std::move(device_context)) {}
  ~DeviceState();

  // Keeps a queue that has no handle any more, until it is idle and has nothing to report.
  void adopt(std::shared_ptr<QueueCore> queue);
  void reap();

  const std::shared_ptr<runtime::Context> context;

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<QueueCore>> orphans_;
};

}  // namespace aqlet::detail

namespace aqlet::runtime {
Device make_device(std::unique_ptr<Driver> driver, const DeviceOptions& options);
}
