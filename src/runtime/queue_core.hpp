// One queue: the owner of its lock, and of the parts that work under it. Thread-safe.
//
// Packet order, kernarg order and checkpoint order must agree, so one short lock covers a whole submission, and more
// queues are the way to scale. Everything that can fail comes before a slot is reserved.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "aqlet/detail/launch_on.hpp"
#include "runtime/event.hpp"
#include "runtime/queue/replayer.hpp"

namespace aqlet::detail {

class QueueCore : public std::enable_shared_from_this<QueueCore> {
 public:
  using Mode = LaunchMode;
  enum class OnTimeout : bool { fail, give_up };

  QueueCore(std::shared_ptr<runtime::Context> context, const QueueOptions& options);
  ~QueueCore();

  runtime::Context& context() const { return *context_; }
  const std::shared_ptr<runtime::Health>& health() const { return health_; }

  // write_launch(), for any thread. If it returns false, launch_slowly() is next.
  template <class Fill>
  [[gnu::always_inline]] bool launch_quickly(const KernelState& kernel, const UsualLaunch& config, Mode mode,
                                             Fill fill) {
    UsualSizes sizes;
    if (!find_sizes(kernel, config, sizes) || runtime::g_forked.load(std::memory_order_relaxed)) return false;
    const std::lock_guard lock(lock_);
    return write_launch(quick, kernel, sizes, config.barrier, mode, fill);
  }
  // For a caller that holds the lock.
  runtime::Submitter& submitter() { return submitter_; }
  // Any launch. False only in no_wait mode, for a full ring.
  bool launch_slowly(const KernelState& kernel, const Launch& config, const ArgSource& args, Mode mode);
  bool replay(const Replay& replay, Mode mode);
  void ring_doorbell() noexcept;

  void copy(runtime::CopyEnd destination, runtime::CopyEnd source, size_t size);
  // Returns the index after the packet that fires `signal`.
  uint64_t mark(const runtime::SharedSignal& signal);
  void after(const EventState& event);
  // For signals that the caller keeps alive. The second returns the index of the packet that fires it.
  void wait_for_foreign(runtime::SignalHandle signal);
  uint64_t fire_foreign(runtime::SignalHandle signal);
  // Publishes any 64 bytes as they are. Only the conformance suite does.
  void submit_raw(const abi::PacketSlot& packet);
  uint64_t record_address();
  // Calls `look` with the PacketRing, under the lock, unless the queue has stopped. For the conformance suite.
  template <class Look>
  void look_at_ring(Look&& look) {
    const Lock lock(lock_);
    if (hardware_) look(submitter_.packets);
  }

  // These throw the queue's errors. False if they give up.
  bool wait(Timeout timeout, OnTimeout on_timeout);
  bool wait(const EventState& event, Timeout timeout, OnTimeout on_timeout);
  bool idle();
  // Returns the queue's errors, and throws only a timeout.
  std::vector<Error> wait_as_bystander(const std::optional<runtime::Deadline>& deadline);
  Progress progress();
  // Learns of a failure that the queue has inherited through an event.
  void update();
  void throw_if_failed();

  // The index up to which a resource that is dropped now must be kept; empty if all work has finished.
  std::optional<uint64_t> unfinished_work() noexcept;
  // The same, after a fence.
  std::optional<uint64_t> fence_unfinished_work() noexcept;
  // For a host that goes on to rely on the fences that have finished, without having waited for them.
  void note_fences_seen() noexcept;
  // Packets before this index no longer touch memory. It stops a queue that has failed.
  uint64_t finished_up_to() noexcept;
  // For closing: waits, and returns a timeout error if the work is to be abandoned unbeknown to anybody.
  std::optional<Error> drain(const runtime::Deadline& deadline) noexcept;
  void abort() noexcept;

  QuickQueue quick;

 private:
  using Lock = std::unique_lock<runtime::QuickLock>;

  // Runs `write` with room for that many barrier packets, and rings the doorbell.
  template <class Write>
  void submit_barriers(uint64_t count, Write&& write);
  runtime::WaitEnd wait_for_all(const runtime::Deadline& deadline);
  bool end_wait(runtime::WaitEnd end, const runtime::Deadline& deadline, runtime::Asker asker, OnTimeout on_timeout);
  bool is_finished() const;
  // Ends a failed queue's work on the device and on the host. The caller does not hold the lock.
  void stop() noexcept;

  const std::shared_ptr<runtime::Context> context_;
  const Timeout timeout_;
  const std::shared_ptr<runtime::Health> health_;
  runtime::Services services_;
  // Null once stopped, and the ring is gone with it. Nothing touches the ring of a queue that has failed.
  std::unique_ptr<runtime::HardwareQueue> hardware_;
  std::once_flag stopped_;
  bool is_stopped_ = false;

  runtime::QuickLock lock_{quick.favoured};
  runtime::Submitter submitter_;
  runtime::QueueErrors errors_;
  runtime::Waiter waiter_;
  runtime::RingSpace space_;
  runtime::Replayer replayer_;
};

}  // namespace aqlet::detail
