// The two rings of a queue, whose state lies in its QuickQueue. Neither is thread-safe: the queue's lock keeps packet
// order and kernarg order the same.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "abi/amd_queue.hpp"
#include "abi/packet.hpp"
#include "aqlet/detail/quick_launch.hpp"
#include "runtime/driver.hpp"
#include "runtime/kernel_state.hpp"
#include "runtime/queue/block_tag.hpp"
#include "support/bits.hpp"
#include "support/cpu.hpp"

namespace aqlet::runtime {

using detail::QuickQueue;

struct RingPositions {
  uint64_t packet = 0, kernarg = 0;
};

// Slots are reserved, filled, and then published one by one. A reserved slot cannot be given back.
class PacketRing {
 public:
  // `flusher` is null unless the kernargs are in device memory.
  PacketRing(QuickQueue& state, HardwareQueue& queue, Driver* flusher)
      : state_(state), record_(queue.record()), kernels_(record_.slots), flusher_(flusher) {
    const HardwareQueue::Port port = queue.port();
    combines_writes_ = port.combines_writes;
    state.slots = pointer_to<std::byte>(record_.ring), state.slot_mask = record_.slots - 1,
    state.kernels = kernels_.data();
    state.write_index = port.write_index, state.ring = port.ring, state.doorbell = port.handle;
    state.is_plain = !flusher && !combines_writes_;
  }

  uint64_t size() const { return state_.slot_mask + 1; }
  uint64_t write_index() const { return state_.write; }
  // Says only that slots are reusable. The device may move it while the kernel has yet to read its arguments.
  uint64_t read_index() const { return std::atomic_ref(record_.read_index).load(std::memory_order_acquire); }
  const abi::AmdQueue& record() const { return record_; }
  // Null for a packet that is no launch. Its module lasts until the queue knows that the packet has finished.
  const plan::KernelPlan* kernel_at(uint64_t index) const {
    const auto* const kernel = static_cast<const detail::KernelState*>(kernels_[index & state_.slot_mask]);
    return kernel ? &kernel->plan : nullptr;
  }
  const detail::QuickKernel** kernels_from(uint64_t index) { return &kernels_[index & state_.slot_mask]; }
  bool combines_writes() const { return combines_writes_; }

  uint64_t reserve(uint64_t count) { return reserve_slots(state_, count); }

  // The caller writes everything but the first word.
  template <class Packet>
  Packet& slot(uint64_t index) const {
    return reinterpret_cast<Packet&>(state_.slots[(index & state_.slot_mask) * sizeof(abi::PacketSlot)]);
  }

  void publish(uint64_t index, uint32_t header_and_setup) const {
    if (combines_writes_) drain_stores();
    detail::store_header(&slot<std::byte>(index), header_and_setup);
  }
  // For a launch whose kernargs, which end at `end`, are not yet flushed. The first such packet keeps its invalid
  // header until the doorbell, and so holds back all behind it. One flush then serves them all.
  void publish_unflushed(uint64_t index, uint32_t header_and_setup, std::byte* end) {
    if (flusher_ && !std::exchange(unflushed_end_, end))
      held_ = {index, header_and_setup};
    else
      publish(index, header_and_setup);
  }
  // For kernargs that end at `end`, and whose packets are not yet published.
  void flush(std::byte* end) const {
    if (flusher_) flusher_->flush_kernargs(end);
  }

  void ring() {
    if (unflushed_end_) {
      flush(std::exchange(unflushed_end_, nullptr));
      publish(held_.first, held_.second);
    }
    ring_doorbell(state_);
  }
  void ring_if_owed() {
    if (state_.rung != state_.write) ring();
  }

 private:
  QuickQueue& state_;
  abi::AmdQueue& record_;
  std::vector<const detail::QuickKernel*> kernels_;
  Driver* const flusher_;
  bool combines_writes_;
  std::byte* unflushed_end_ = nullptr;
  std::pair<uint64_t, uint32_t> held_;
};

// The ring remembers what each block holds. A program's loop finds its blocks where it left them, on the next lap or
// after the ring was idle, and then writes only the bytes that change. Whoever passes a place takes its tag away.
class KernargRing {
 public:
  KernargRing(QuickQueue& state, std::shared_ptr<std::byte> memory, uint64_t size)
      : state_(state),
        tags_(size / kLine),
        notes_(std::make_unique_for_overwrite<uint64_t[]>(size / kLine)),
        memory_(std::move(memory)) {
    state.kernargs = memory_.get(), state.kernarg_mask = size - 1, state.tags = tags_.data();
  }

  uint64_t size() const { return state_.kernarg_mask + 1; }
  uint64_t head() const { return state_.head; }
  uint64_t lap_end(uint64_t position) const { return (position | state_.kernarg_mask) + 1; }

  // Where a block would start: it never straddles the end of the ring.
  uint64_t place(uint64_t bytes, uint64_t alignment) const {
    const uint64_t start = align_up(head(), alignment);
    return start + bytes > lap_end(start) ? lap_end(start) : start;
  }
  void skip_to(uint64_t position) {
    if (position < lap_end(head())) forget(position - head());
    state_.head = position;
  }

  // These are for the block at the head, whose size is a number of whole lines.
  std::byte* block() const { return state_.kernargs + (head() & state_.kernarg_mask); }
  bool holds(BlockTag tag) const { return tags_[line()] == tag; }
  // Call it before writing anything that the block's tag does not allow for.
  void forget(uint64_t bytes) {
    // Most blocks have few tags, so a call to memset would cost more than the stores.
    for (volatile BlockTag& tag : std::span(&tags_[line()], bytes / kLine)) tag = 0;
  }
  void set_tag(BlockTag tag) { tags_[line()] = tag; }
  // Words in host memory that last as long as the block's tag.
  std::span<uint64_t> notes(uint64_t bytes) const { return {&notes_[line()], bytes / kLine}; }
  void advance(uint64_t bytes) { state_.head += bytes; }
  std::byte* end_of_last_block() const { return state_.kernargs + ((head() - 1) & state_.kernarg_mask) + 1; }

 private:
  static constexpr uint64_t kLine = QuickQueue::kLine;
  size_t line() const { return (head() & state_.kernarg_mask) / kLine; }

  QuickQueue& state_;
  std::vector<BlockTag> tags_;
  std::unique_ptr<uint64_t[]> notes_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace aqlet::runtime
