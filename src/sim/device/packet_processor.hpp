// The firmware of one queue. It has no thread of its own: the GPU's threads take turns to serve it.
//
// It is as unkind as the specification allows. A packet's slot is given back before its kernel runs, arguments are read
// when the kernel gets to them, and dispatches without the barrier bit overlap, the newest first.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/device/dispatch.hpp"
#include "sim/device/kernarg.hpp"
#include "sim/order/order.hpp"

namespace aqlet::sim {

// What serving a queue came to.
struct Activity {
  // A packet was taken from the ring.
  bool advanced = false;
  // Waves ran; some of them did more than sleep; and their dispatch has more to do.
  bool ran = false, worked = false, continues = false;
  // Something may change without a call of wake().
  bool needs_polling = false;
  // Instructions.
  uint32_t executed = 0;
};

class PacketProcessor {
 public:
  // `recruit` asks for one more thread.
  PacketProcessor(Hardware& hardware, const QueueOptions& options, std::function<void()> recruit);

  // Takes what packets it can, and runs one time slice. Several threads may be in here at once.
  Activity serve(Core& core);

  void suspend(bool suspended) { suspended_ = suspended; }
  Progress progress() const;
  bool is_idle();
  void note_copy(const QueuedCopy& copy);
  // Returns once the queue's memory and its listener will not be touched again.
  void close();

 private:
  // Of trying to take the packet at the read index.
  enum class Outcome : uint8_t { taken, blocked, refused };

  bool has_stopped();
  void fetch(Core& core, Activity& activity);
  Outcome take(const abi::PacketSlot& slot, Core& core);
  Outcome take_dispatch(const abi::PacketSlot& slot, Core& core);
  Outcome take_barrier(const abi::PacketSlot& slot, Core& core);
  Outcome take_vendor(const abi::PacketSlot& slot, Core& core);
  Outcome retire(const abi::PacketSlot& slot, Core& core);
  Outcome refuse(abi::QueueStatus status, const std::optional<Error>& finding = std::nullopt);
  void free_slot();
  bool stands_at_copy() const { return !copies_.empty() && copies_.front().index == read_index_; }
  void check_copy(const PacketPlace* place, Core& core);
  const std::shared_ptr<const LoadedKernel>& kernel_at(uint64_t address);

  void run_turn(std::unique_lock<std::mutex>& lock, Core& core, Activity& activity);
  void settle(Core& core);
  void publish_progress();
  void deliver_findings(const Dispatch& dispatch, Core& core);
  void complete(const Launch& launch, std::chrono::nanoseconds start_time, Core& core);
  void signal(uint64_t address, std::chrono::nanoseconds start_time, Core& core, int64_t decrement = 1);
  std::optional<int64_t> value_of_signal(uint64_t address, Core& core);
  void stop(const Halt& cause);
  void abandon();

  Hardware& hardware_;
  const QueueOptions options_;
  QueueListener& listener_;
  abi::PacketSlot* const ring_;
  const uint32_t slots_;
  const std::function<void()> recruit_;
  std::atomic<bool> suspended_ = false;

  // Guards all that follows, and is held while the listener is called.
  std::mutex mutex_;
  std::condition_variable turns_ended_;
  bool stopped_ = false, failing_ = false;
  unsigned turns_ = 0;

  uint64_t read_index_;
  // One past the highest index that the doorbell has had.
  uint64_t rung_until_ = 0;
  // Between a doorbell and running dry, packets are taken as soon as their headers are valid.
  bool is_awake_ = false;
  // The dependencies of the present barrier packet that have been seen at zero.
  unsigned satisfied_ = 0;
  Timeline timeline_;
  std::deque<QueuedCopy> copies_;

  // In the order in which they are offered a turn.
  std::vector<std::unique_ptr<Dispatch>> running_;
  GroupPool pool_;
  KernargTamperer tamperer_;
  struct {
    uint64_t address = 0, generation = 0;
    std::shared_ptr<const LoadedKernel> kernel;
  } last_kernel_;

  mutable std::mutex progress_mutex_;
  Progress progress_;
};

}  // namespace aqlet::sim
