// Keeps a long overrun from damaging other buffers. One for each dispatch with exact bounds; thread-safe.
//
// A store that has passed its buffer's guard looks like any store to the next buffer. What gives it away is the stray
// access before it, so the gate closes then. On several threads the stray access may come second. So the first store
// to each buffer waits until the other resident groups have had their chance; Dispatch decides how long that is.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>

namespace aqlet::sim {

// Thrown by a store that must wait, before it has had any effect.
struct Postponed {};

// A buffer is known by its first address.
class StoreGate {
 public:
  // From now on only `meant` takes stores: the buffer that a stray store missed, or 0 for none. The first call counts.
  void close(uint64_t meant);
  // Acquire: pairs with close(), for `meant_`.
  bool is_closed() const { return is_closed_.load(std::memory_order_acquire); }
  uint64_t meant() const { return meant_; }

  // Returns if the open gate lets stores through to this buffer, and then always will. Otherwise throws Postponed.
  void admit(uint64_t buffer);
  // Whether more than one group is resident.
  void set_crowded(bool crowded) { is_crowded_.store(crowded, std::memory_order_relaxed); }
  bool has_waiting() const { return has_waiting_.load(std::memory_order_relaxed); }
  void admit_waiting();

 private:
  std::atomic<bool> is_closed_ = false, is_crowded_ = false, has_waiting_ = false;
  uint64_t meant_ = 0;
  std::mutex mutex_;
  std::set<uint64_t> admitted_, waiting_;
};

}  // namespace aqlet::sim
