// Gives a run of packets on our queue one place in a HIP stream, without writing into HIP's own queues.
//
// The stream opens a gate, for which a barrier packet of ours waits, and then waits for a word that our last packet
// clears. HIP's signal memory is the value field of an HSA signal, so each side can use the other's directly. That is a
// fact of layout and not a promise, so it is checked first. Otherwise a stream callback opens the gate and a signal
// handler clears the word. Neither may block: ROCr runs both on the thread that also grows a queue's scratch.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "aqlet/hip.hpp"
#include "driver.hpp"
#include "runtime/queue_core.hpp"

namespace aqlet::hip {

// For one stream. Thread-safe.
class BridgeState {
 public:
  // A thread inside hipStreamSynchronize, which a guard would make fail.
  class Waiter {
   public:
    explicit Waiter(BridgeState& bridge) : bridge_(bridge) {
      const std::lock_guard turn(bridge);
      ++bridge.waiters_;
    }
    ~Waiter() { --bridge_.waiters_; }

   private:
    BridgeState& bridge_;
  };

  BridgeState(Driver& driver, StreamHandle stream) : driver_(driver), stream_(stream) {}

  // The stream's turn, which a batch has for as long as it is open. Throws invalid_argument if this thread has it.
  void lock();
  void unlock();
  bool has_waiters() const { return waiters_ != 0; }

  Bridge choose(Bridge preferred);
  // These need the turn. The second returns the index after the section's work.
  void begin(detail::QueueCore& queue, Bridge bridge);
  uint64_t end(detail::QueueCore& queue);

  // These call nothing of HIP's. The second lets the stream go on past the sections of a queue that will never end
  // them.
  bool waits_for(const runtime::Health& queue) noexcept;
  void release_sections(const runtime::Health& failed) noexcept;
  // Call it inside on_device(), when our queues have stopped.
  void free_signals() noexcept;

 private:
  struct Section {
    Bridge bridge;
    runtime::SignalHandle gate = 0, done = 0;
    // What the stream writes, for `signals` only, and what it waits for.
    int64_t *gate_word = nullptr, *done_word = nullptr;
    const runtime::Health* queue = nullptr;
  };

  void forget_words_after_reset();
  Section make_section(Bridge bridge);
  Section next_section(Bridge bridge);
  void open_gate_from_stream(const Section& section) const;

  Driver& driver_;
  const StreamHandle stream_;

  std::mutex turn_;
  std::atomic<std::thread::id> turn_owner_;
  std::atomic<unsigned> waiters_ = 0;
  // Everything that was ever allocated, and the sections that can be used again, by bridge.
  std::vector<int64_t*> words_;
  // What HIP calls the allocation of the first word.
  uint64_t first_word_id_ = 0;
  std::vector<runtime::SignalHandle> signals_;
  std::vector<Section> free_[2];

  std::once_flag checked_;
  bool signals_work_ = false;
  // Freeing it at once would wait for the whole device.
  int64_t* probe_ = nullptr;
  uint64_t probe_id_ = 0;

  // In stream order. It has its own lock, because release_sections() runs on ROCr's thread.
  std::mutex sections_mutex_;
  std::deque<Section> sections_;
};

}  // namespace aqlet::hip
