// The two rings of a queue. Neither is thread-safe: the queue's lock keeps packet order and kernarg order the same.
// Positions only ever grow, and are reduced to the ring's size where memory is touched.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "abi/amd_queue.hpp"
#include "abi/packet.hpp"
#include "plan/kernel_plan.hpp"
#include "runtime/driver.hpp"
#include "support/bits.hpp"
#include "support/cpu.hpp"

namespace aqlet::runtime {

struct RingPositions {
  uint64_t packet = 0, kernarg = 0;
};

// Slots are reserved, filled, and then published one by one. A reserved slot cannot be given back.
class PacketRing {
 public:
  // `kernels` has a place for each slot.
  PacketRing(HardwareQueue& queue, const plan::KernelPlan** kernels)
      : record_(&queue.record()),
        slots_(pointer_to<abi::PacketSlot>(record_->ring)),
        kernels_(kernels),
        mask_(record_->slots - 1),
        port_(queue.port()) {}

  uint64_t size() const { return mask_ + 1; }
  uint64_t write_index() const { return write_; }
  // Says only that slots are reusable. The device may move it while the kernel has yet to read its arguments.
  uint64_t read_index() const { return std::atomic_ref(record_->read_index).load(std::memory_order_acquire); }
  const abi::AmdQueue& record() const { return *record_; }
  // Null for a packet that is no launch. Its module lasts until the queue knows that the packet has finished.
  const plan::KernelPlan* kernel_at(uint64_t index) const { return kernels_[index & mask_]; }

  // Returns the first of `count` slots, which the caller has proved free. There is one producer, so no atomic add.
  uint64_t reserve(uint64_t count) {
    const uint64_t first = write_;
    write_ = first + count;
    std::atomic_ref(*port_.write_index).store(first + count, std::memory_order_relaxed);
    return first;
  }

  // The caller writes everything but the first word.
  template <class Packet>
  Packet& slot(uint64_t index) const {
    return reinterpret_cast<Packet&>(slots_[index & mask_]);
  }

  // Release: pairs with the packet processor's acquire of this word. It may start on a valid header before any
  // doorbell, so the body and the kernargs must be visible first.
  template <class Packet>
  void publish(Packet& packet, uint64_t index, uint32_t header_and_setup, const plan::KernelPlan* kernel) const {
    kernels_[index & mask_] = kernel;
    if (port_.combines_writes) [[unlikely]]
      drain_stores();
    std::atomic_ref(reinterpret_cast<abi::PacketSlot&>(packet).header_and_setup)
        .store(header_and_setup, std::memory_order_release);
  }

  // Doorbell values must increase, which is why this too is under the lock.
  void ring() {
    rung_ = write_;
    port_.ring(port_.handle, write_ - 1);
  }
  void ring_if_owed() {
    if (rung_ != write_) ring();
  }

 private:
  abi::AmdQueue* record_;
  abi::PacketSlot* slots_;
  const plan::KernelPlan** kernels_;
  uint64_t mask_;
  HardwareQueue::Port port_;
  uint64_t write_ = 0, rung_ = 0;
};

class KernargRing {
 public:
  KernargRing(std::shared_ptr<std::byte> memory, uint64_t size) : memory_(std::move(memory)), mask_(size - 1) {}

  uint64_t size() const { return mask_ + 1; }
  std::byte* at(uint64_t position) const { return memory_.get() + (position & mask_); }
  uint64_t lap_end(uint64_t position) const { return (position | mask_) + 1; }

  // Where a block would start: it never straddles the end of the ring.
  uint64_t place(uint64_t bytes, uint64_t alignment) const {
    const uint64_t start = align_up(head, alignment);
    return start + bytes > lap_end(start) ? lap_end(start) : start;
  }

  uint64_t head = 0;

 private:
  std::shared_ptr<std::byte> memory_;
  uint64_t mask_;
};

}  // namespace aqlet::runtime
