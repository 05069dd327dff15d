// What a usual launch needs to know of its kernel and its queue. The library owns both; they are here because the
// launch is compiled into its caller, where most of a launch's fields are constants.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "aqlet/detail/arg_view.hpp"

namespace aqlet::detail {

class QueueCore;

// Enough to accept and store a right argument.
struct ArgRow {
  bool takes(const ArgView& arg) const { return (((arg.type.bits & mask) ^ size) | (arg.bits & low_bits)) == 0; }
  // For an argument whose type it is known to take.
  uint64_t broken_promises(const ArgView& arg) const {
    return (arg.bits & low_bits) | (arg.type.bits & ArgType::kLargeBuffer & mask);
  }

  uint64_t mask, size;
  // The bits that a divisibility promise needs to be zero.
  uint64_t low_bits;
  uint64_t offset;
};

// Any thread may read it. Its bounds accept only what the planner would, and leave every refusal to that.
struct QuickKernel {
  // Added to a layout whose values must also keep the promises of their rows.
  static constexpr uint64_t kWithPromises = 4;

  // The hashes of the ArgLayouts that have passed the rows, each at its own value modulo 4.
  mutable std::array<std::atomic<uint64_t>, 4> layouts{};
  const void* device = nullptr;
  uint64_t tag = 0, kernel_object = 0;

  // A block may have up to so many items, or else must have these three 16-bit sizes. Both are 0 if none will do.
  struct Blocks {
    uint64_t most_items = 0, required = 0;
  };
  // For a launch that gives a size of dynamic LDS, and for one that does not.
  Blocks with_lds, without_lds;
  uint64_t most_groups = 0;
  // Dynamic LDS may be lds_choices sizes from least_lds on.
  uint32_t least_lds = 0, lds_choices = 0, static_lds = 0;
  // The private size, and above it all the LDS with the least of dynamic.
  uint64_t least_segments = 0;

  uint64_t block_bytes = 0;
  // Of the hidden sizes of the grid and the block, and of dynamic LDS; -1 for none. A kernel with both has the first
  // inverted, so that the usual one needs a single test.
  int64_t sizes_offset = -1, lds_offset = -1;
  const ArgRow* rows = nullptr;
  // SIZE_MAX if no list of arguments can go by the rows.
  size_t row_count = SIZE_MAX;
};

// A place at a queue's lock. src/runtime/queue/lock.hpp says how it works.
struct Seat {
  std::atomic<void*> thread = nullptr;
  std::atomic<bool> is_inside = false;
};

// False unless the calling thread is the favoured one, which then has the lock.
[[gnu::always_inline]] inline bool take_seat(const std::atomic<Seat*>& favoured, Seat*& seat) noexcept {
  seat = favoured.load(std::memory_order_relaxed);
  if (seat->thread.load(std::memory_order_relaxed) != __builtin_thread_pointer()) [[unlikely]]
    return false;
  seat->is_inside.store(true, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (favoured.load(std::memory_order_relaxed) == seat) [[likely]]
    return true;
  seat->is_inside.store(false, std::memory_order_release);
  return false;
}
[[gnu::always_inline]] inline void leave_seat(Seat& seat) noexcept {
  seat.is_inside.store(false, std::memory_order_release);
}

// The queue's lock covers all but the atomics. Positions only ever grow, and are masked where memory is touched.
struct QuickQueue {
  // No GPU's cache line is shorter, and each of these in the kernarg ring has a tag.
  static constexpr uint64_t kLine = 128;

  std::atomic<Seat*> favoured = nullptr;
  const void* device = nullptr;
  const std::atomic<bool>* has_failed = nullptr;

  // A launch that would pass either limit must ask for room.
  uint64_t write = 0, packet_limit = 0, slot_mask = 0;
  std::byte* slots = nullptr;
  // For each slot, its kernel; null for a packet that is no launch.
  const QuickKernel** kernels = nullptr;
  uint64_t head = 0, kernarg_limit = 0, kernarg_mask = 0;
  std::byte* kernargs = nullptr;
  uint64_t* tags = nullptr;
  uint64_t completion_signal = 0;

  // The high half counts the host's writes, and the low half untracked writers. What has been seen omits the low half,
  // so it never matches while one exists.
  const std::atomic<uint64_t>* host_writes = nullptr;
  uint64_t seen_host_writes = 0;

  // Neither ring is in device memory, whose stores need more than a release.
  bool is_plain = false;
  uint64_t* write_index = nullptr;
  void (*ring)(uint64_t handle, uint64_t packet_index) noexcept = nullptr;
  uint64_t doorbell = 0, rung = 0;

  QueueCore* core = nullptr;
};

}  // namespace aqlet::detail
