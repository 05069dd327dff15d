// The queue's lock. A thread that keeps taking it alone comes to take it with plain stores.
//
// A locked instruction waits for all earlier stores, and a launch's go to lines that the device had last, so it would
// cost as much as the rest of the launch. The favoured thread therefore only marks its seat. Any other takes the mutex,
// withdraws the favour, and has the kernel fence every thread, after which the mark can be trusted.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "aqlet/detail/quick_state.hpp"

namespace aqlet::runtime {

class QuickLock {
 public:
  explicit QuickLock(std::atomic<detail::Seat*>& favoured);

  void lock() noexcept {
    if (Seat* seat = nullptr; take_seat(favoured_, seat))
      held_ = seat;
    else
      lock_mutex();
  }
  void unlock() noexcept { held_ ? leave_seat(*held_) : unlock_mutex(); }

 private:
  using Seat = detail::Seat;
  enum State : uint32_t { kFree, kHeld, kWaitedFor };

  void lock_mutex() noexcept;
  void unlock_mutex() noexcept;
  void withdraw_favour() noexcept;

  std::atomic<Seat*>& favoured_;
  // Null while the mutex is what is held.
  Seat* held_ = nullptr;
  // Not a std::mutex, which costs some sixty instructions.
  std::atomic<State> state_ = kFree;
  // How often in a row that thread has taken the mutex, and how often it must.
  void* last_thread_ = nullptr;
  uint32_t streak_ = 0, patience_ = 16;
  Seat nobody_;
  // A seat never changes hands, because a thread that has lost the favour may still be about to mark it. They are empty
  // in a forked child, whose launches so come to the check for that. Null if nobody can be favoured.
  using Seats = std::array<Seat, 256>;
  std::unique_ptr<Seats, void (*)(Seats*)> seats_;
};

// Lets go of a held lock for one scope.
class Unlocked {
 public:
  explicit Unlocked(QuickLock& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  QuickLock& lock_;
};

}  // namespace aqlet::runtime
