// The queue's lock. Uncontended, it is two inline atomic instructions; std::mutex costs some sixty.
#pragma once

#include <atomic>
#include <cstdint>

namespace aqlet::runtime {

class QuickLock {
 public:
  void lock() noexcept {
    uint32_t expected = kFree;
    if (!state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) [[unlikely]]
      lock_contended();
  }

  void unlock() noexcept {
    if (state_.exchange(kFree, std::memory_order_release) == kWaitedFor) [[unlikely]]
      wake();
  }

 private:
  static constexpr uint32_t kFree = 0, kHeld = 1, kWaitedFor = 2;

  [[gnu::noinline]] void lock_contended() noexcept {
    while (state_.exchange(kWaitedFor, std::memory_order_acquire) != kFree) state_.wait(kWaitedFor);
  }
  [[gnu::noinline]] void wake() noexcept { state_.notify_one(); }

  std::atomic<uint32_t> state_ = kFree;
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
