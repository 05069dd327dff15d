// Signals, and how the host waits for them. Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "abi/amd_queue.hpp"
#include "runtime/deadline.hpp"
#include "support/bits.hpp"

namespace aqlet::runtime {

class Driver;

// The address of an abi::AmdSignal, as packets hold it.
using SignalHandle = uint64_t;

// Acquire: pairs with the release of the packet or the thread that changed the value.
inline int64_t value_of(SignalHandle signal) {
  return std::atomic_ref(pointer_to<abi::AmdSignal>(signal)->value).load(std::memory_order_acquire);
}

// Whether a change of the signal interrupts the host. An interrupt costs the GPU time, and a process has only 4,096.
enum class Wakes : bool { no, yes };

// ROCr hands out signals with no interrupt when it has none left, and would spin on them.
inline bool interrupts(SignalHandle signal) { return pointer_to<abi::AmdSignal>(signal)->event_mailbox != 0; }

// A signal's value from which on some work has finished. Signals count down.
struct Milestone {
  bool reached() const { return value_of(signal) <= value; }

  SignalHandle signal = 0;
  int64_t value = 0;
};

// Sleeps for at most a slice of the deadline, and may return before the milestone is reached.
void sleep_until(Driver& driver, Milestone milestone, const Deadline& deadline) noexcept;
// Sleeps where nothing will wake the thread: the longer a wait has lasted, the longer the nap.
void nap(const Deadline& deadline) noexcept;

// A signal that returns to its pool when the last holder lets go.
using SharedSignal = std::shared_ptr<const SignalHandle>;

// Creating a signal takes tens of microseconds, so some are kept for reuse.
class SignalPool {
 public:
  explicit SignalPool(Driver& driver) : driver_(driver) {}
  SignalPool(const SignalPool&) = delete;
  SignalPool& operator=(const SignalPool&) = delete;
  ~SignalPool();

  // The signal holds `owner`, which keeps the pool. Past a device's share of the interrupts, it does not wake.
  SharedSignal take(std::shared_ptr<const void> owner, int64_t value, Wakes wakes);

 private:
  struct Loan;
  struct Kind {
    std::vector<SignalHandle> spare;
    size_t lent = 0;
  };

  Driver& driver_;
  std::mutex mutex_;
  Kind waking_, quiet_;
};

}  // namespace aqlet::runtime
