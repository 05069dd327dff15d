// Writes a usual launch into a queue's rings. Every language and shape of call uses this, or its parts.
#pragma once

#include <cstring>

#include "aqlet/detail/quick_state.hpp"
#include "aqlet/detail/usual_launch.hpp"
#include "aqlet/export.h"

namespace aqlet::detail {

enum class LaunchMode : uint8_t { ring, defer_doorbell, no_wait };

// The first word of a three-dimensional dispatch with agent-scope fences, and what can be added to it.
constexpr uint32_t kUsualHeader = 0x00030a02, kBarrierBit = 1 << 8, kWidenAcquire = 1 << 9;
constexpr size_t kSlotBytes = 64;

// What a launch's packet and hidden arguments say of its grid.
struct Grid {
  // Three 16-bit sizes, x lowest.
  uint64_t block;
  uint32_t items[3], full_groups[3];
};

constexpr uint64_t pack_block(uint64_t x, uint64_t y, uint64_t z) { return x | y << 16 | z << 32; }

struct UsualSizes : Grid {
  // Beyond the kernel's least.
  uint32_t more_lds;
};

// False if the planner must look at the launch. Subtracting one makes zero huge, so one comparison checks both ends.
[[gnu::always_inline]] inline bool find_sizes(const QuickKernel& kernel, const UsualLaunch& launch, UsualSizes& sizes) {
  const QuickKernel::Blocks& blocks = launch.lds.given() ? kernel.with_lds : kernel.without_lds;
  uint64_t x = launch.block.x, y = launch.block.y, z = launch.block.z;
  if ((x | y | z) == 0) x = blocks.required & 0xffff, y = blocks.required >> 16 & 0xffff, z = blocks.required >> 32;
  sizes.block = pack_block(x, y, z);
  const bool are_small = ((x - 1) | (y - 1) | (z - 1)) < 1024;
  if (y == 1 && z == 1 ? x - 1 >= blocks.most_items : !are_small || x * y * z > blocks.most_items) [[unlikely]]
    if (!are_small || sizes.block != blocks.required) return false;

  const Dim3& groups = launch.groups;
  x *= groups.x, y *= groups.y, z *= groups.z;
  if (((groups.x - 1) | (groups.y - 1) | (groups.z - 1)) >= kernel.most_groups || (x | y | z) > UINT32_MAX) [[unlikely]]
    return false;
  const auto low = [](uint64_t value) { return static_cast<uint32_t>(value); };
  sizes.items[0] = low(x), sizes.items[1] = low(y), sizes.items[2] = low(z);
  sizes.full_groups[0] = low(groups.x), sizes.full_groups[1] = low(groups.y), sizes.full_groups[2] = low(groups.z);

  sizes.more_lds = 0;
  if (!launch.lds.given()) return launch.lds.bytes == 0;
  const uint64_t more = launch.lds.bytes - kernel.least_lds;
  sizes.more_lds = low(more);
  return more < kernel.lds_choices && ((launch.lds.align | kernel.static_lds) & (launch.lds.align - 1)) == 0;
}

template <class Word>
[[gnu::always_inline]] inline void put(std::byte* place, Word value) {
  // Volatile, because gathering words into a vector takes more instructions than storing them.
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Word word;
  };
  reinterpret_cast<volatile Unaligned*>(place)->word = value;
}

// All of a dispatch packet but its first word. `segments` has the private size, and above it the LDS.
[[gnu::always_inline]] inline void write_packet_body(std::byte* packet, const Grid& grid, uint64_t segments,
                                                     uint64_t kernel_object, uint64_t kernargs,
                                                     uint64_t completion_signal) {
  put(packet + 4, grid.block);
  put(packet + 12, grid.items[0]);
  put(packet + 16, grid.items[1] | uint64_t{grid.items[2]} << 32);
  put(packet + 24, segments), put(packet + 32, kernel_object), put(packet + 40, kernargs);
  put(packet + 48, uint64_t{0}), put(packet + 56, completion_signal);
}

[[gnu::always_inline]] inline void write_hidden_sizes(std::byte* place, const Grid& grid) {
  const uint64_t others = grid.full_groups[1] | uint64_t{grid.full_groups[2]} << 32;
  std::memcpy(place, grid.full_groups, 4), std::memcpy(place + 4, &others, 8), std::memcpy(place + 12, &grid.block, 8);
}

// For lines that the device had last. Any address will do, also one past the end of a ring.
template <size_t Distance>
[[gnu::always_inline]] inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__) && !defined(__HIP_DEVICE_COMPILE__)
  // Compilers use this instruction only when told that the processor has it, but older ones just ignore it.
  asm volatile("prefetchw %c1(%0)" : : "r"(address), "i"(Distance));
#else
  __builtin_prefetch(static_cast<const char*>(address) + Distance, 1);
#endif
}

// The caller of all that follows holds the queue's lock.

// True if the next automatic acquire must have system scope, which then catches up with the host.
[[gnu::always_inline]] inline bool host_has_written(QuickQueue& queue) {
  const uint64_t writes = queue.host_writes->load(std::memory_order_relaxed);
  if (writes == queue.seen_host_writes) [[likely]]
    return false;
  queue.seen_host_writes = writes >> 32 << 32;
  return true;
}

// Release: pairs with the packet processor's acquire of this word. It may start on a valid header before any doorbell,
// so the body and the kernargs must be visible first.
[[gnu::always_inline]] inline void store_header(std::byte* packet, uint32_t header) {
  __atomic_store_n(reinterpret_cast<uint32_t*>(packet), header, __ATOMIC_RELEASE);
}

// Returns the first of `count` slots, which the caller has proved free. There is one producer, so no atomic add.
[[gnu::always_inline]] inline uint64_t reserve_slots(QuickQueue& queue, uint64_t count) {
  const uint64_t first = queue.write;
  queue.write = first + count;
  __atomic_store_n(queue.write_index, first + count, __ATOMIC_RELAXED);
  return first;
}

// Doorbell values must increase, which is why this too is under the lock.
[[gnu::always_inline]] inline void ring_doorbell(QuickQueue& queue) {
  queue.rung = queue.write;
  queue.ring(queue.doorbell, queue.write - 1);
}

// Makes the block at the head one that needs only what a usual launch writes. False if that takes what it cannot get.
AQLET_API bool prepare_block(QuickQueue& queue, const QuickKernel& kernel) noexcept;
// Ends the launch below for a queue that is not plain.
AQLET_API void publish_carefully(QuickQueue& queue, uint32_t header, LaunchMode mode) noexcept;

// Gives the block at the head a packet and a slot, and returns the packet.
[[gnu::always_inline]] inline std::byte* write_dispatch(QuickQueue& queue, const QuickKernel& kernel, const Grid& grid,
                                                        uint64_t segments, std::byte* block) {
  const uint64_t slot = reserve_slots(queue, 1) & queue.slot_mask;
  std::byte* const packet = queue.slots + slot * kSlotBytes;
  prefetch_to_write<8 * kSlotBytes>(packet);
  queue.head += kernel.block_bytes;
  queue.kernels[slot] = &kernel;
  write_packet_body(packet, grid, segments, kernel.kernel_object, reinterpret_cast<uintptr_t>(block),
                    queue.completion_signal);
  return packet;
}

// `fill` stores the arguments in a block. False, with nothing submitted, if it does or anything else needs a closer
// look.
template <class Fill>
[[gnu::always_inline]] inline bool write_launch(QuickQueue& queue, const QuickKernel& kernel, const UsualSizes& sizes,
                                                bool has_barrier, LaunchMode mode, Fill fill) {
  if (queue.write >= queue.packet_limit || queue.head + kernel.block_bytes > queue.kernarg_limit ||
      queue.has_failed->load(std::memory_order_relaxed)) [[unlikely]]
    return false;
  // A tag also shows that the kernel is this device's.
  if (queue.tags[(queue.head & queue.kernarg_mask) / QuickQueue::kLine] != kernel.tag) [[unlikely]]
    if (!prepare_block(queue, kernel)) return false;
  std::byte* const block = queue.kernargs + (queue.head & queue.kernarg_mask);
  if (!fill(block)) [[unlikely]]
    return false;
  if (kernel.sizes_offset >= 0) [[likely]] {
    write_hidden_sizes(block + kernel.sizes_offset, sizes);
  } else if (kernel.lds_offset >= 0) {
    write_hidden_sizes(block + ~kernel.sizes_offset, sizes);
    put(block + kernel.lds_offset, kernel.least_lds + sizes.more_lds);
  }

  std::byte* const packet =
      write_dispatch(queue, kernel, sizes, kernel.least_segments + (uint64_t{sizes.more_lds} << 32), block);
  const uint32_t header =
      kUsualHeader + (has_barrier ? kBarrierBit : 0) + (host_has_written(queue) ? kWidenAcquire : 0);
  if (!queue.is_plain) [[unlikely]] {
    publish_carefully(queue, header, mode);
    return true;
  }
  store_header(packet, header);
  if (mode != LaunchMode::defer_doorbell) ring_doorbell(queue);
  return true;
}

// The same, for the favoured thread, which does not hold the lock yet. `fill` must not throw.
template <class Fill>
[[gnu::always_inline]] inline bool launch_from_seat(QuickQueue& queue, const QuickKernel& kernel,
                                                    const UsualLaunch& launch, LaunchMode mode, Fill fill) {
  UsualSizes sizes;
  Seat* seat = nullptr;
  if (!find_sizes(kernel, launch, sizes) || !take_seat(queue.favoured, seat)) [[unlikely]]
    return false;
  const bool is_written = write_launch(queue, kernel, sizes, launch.barrier, mode, fill);
  leave_seat(*seat);
  return is_written;
}

}  // namespace aqlet::detail
