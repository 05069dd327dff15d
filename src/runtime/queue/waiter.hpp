// The one loop in which a thread waits for a queue. The caller holds the queue's lock, which is let go while it sleeps.
#pragma once

#include "runtime/queue/queue_errors.hpp"

namespace aqlet::runtime {

enum class WaitEnd : uint8_t { done, timed_out, failed };

class Waiter {
 public:
  Waiter(QuickLock& lock, Driver& driver, Submitter& submitter, QueueErrors& errors)
      : lock_(lock), driver_(driver), submitter_(submitter), errors_(errors) {}

  // Waits until `is_done()`, which wins over a failure. `next()` gives the milestone that is worth waking for.
  template <class IsDone, class Next>
  WaitEnd wait(const Deadline& deadline, IsDone&& is_done, Next&& next) {
    for (;;) {
      errors_.update();
      if (is_done()) return WaitEnd::done;
      if (errors_.failed()) return WaitEnd::failed;
      // The wait would never end if the device had not been told of a batch's packets.
      submitter_.packets.ring_if_owed();
      if (deadline.passed()) return WaitEnd::timed_out;
      const Milestone milestone = next();
      // With nothing left to finish, the wait is for the read index or for another thread, and those have no signal.
      const bool is_reached = milestone.reached();
      const Unlocked unlocked(lock_);
      is_reached ? nap(deadline) : sleep_until(driver_, milestone, deadline);
    }
  }

  // Waits for a packet with the barrier bit.
  WaitEnd wait(const Deadline& deadline, const Fence& fence) {
    const auto is_done = [&] { return fence.milestone.reached(); };
    const WaitEnd end = wait(deadline, is_done, [&] { return fence.milestone; });
    if (end != WaitEnd::done) return end;
    driver_.note_waited(fence.milestone.signal, Watcher::program);
    errors_.retire();
    submitter_.checkpoints.retire_up_to(fence.end);
    // The host may now use the results, and write memory.
    submitter_.assume_host_writes();
    return end;
  }

  // Throws the error for a wait that has timed out, with the findings so far.
  [[noreturn]] void time_out(const Deadline& deadline, std::string_view what, Asker asker) {
    given_up_at_ = submitter_.checkpoints.retired().packet;
    errors_.throw_timeout(deadline, what, asker);
  }
  // True if a timeout has been thrown, and nothing has finished since.
  bool is_stuck() const { return given_up_at_ == submitter_.checkpoints.retired().packet; }

 private:
  QuickLock& lock_;
  Driver& driver_;
  Submitter& submitter_;
  QueueErrors& errors_;
  std::optional<uint64_t> given_up_at_;
};

}  // namespace aqlet::runtime
