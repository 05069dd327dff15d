// The two rings of a queue. Neither is thread-safe: the queue's lock keeps packet order and kernarg order the same.
// Positions only ever grow, and are reduced to the ring's size where memory is touched.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "abi/amd_queue.hpp"
#include "abi/packet.hpp"
#include "runtime/driver.hpp"
#include "support/bits.hpp"

namespace aqlet::runtime {

// The device had these lines last. Asking early keeps the wait for them out of the locked instructions that follow.
// Any address will do, also one past the end of a ring.
template <size_t Distance>
inline void prefetch_to_write(const void* address) {
#ifdef __x86_64__
  // Compilers use this instruction only when told that the processor has it, but older ones just ignore it.
  asm volatile("prefetchw %c1(%0)" : : "r"(address), "i"(Distance));
#else
  __builtin_prefetch(static_cast<const char*>(address) + Distance, 1);
#endif
}

class PacketRing {
 public:
  explicit PacketRing(const HardwareQueue& queue)
      : record_(&queue.record()),
        slots_(pointer_to<abi::PacketSlot>(record_->ring)),
        mask_(record_->slots - 1),
        doorbell_(queue.doorbell()) {}

  uint64_t size() const { return mask_ + 1; }
  uint64_t mask() const { return mask_; }
  uint64_t write_index() const { return write_; }
  // Says only that slots are reusable. The device may move it while the kernel has yet to read its arguments.
  uint64_t read_index() const { return std::atomic_ref(record_->read_index).load(std::memory_order_acquire); }
  const abi::AmdQueue& record() const { return *record_; }

  // The caller has proved that the slot is free, and writes everything but its first word.
  template <class Packet>
  Packet& slot(uint64_t index) const {
    return reinterpret_cast<Packet&>(slots_[index & mask_]);
  }

  // Release: pairs with the packet processor's acquire of this word. It may start on a valid header before any
  // doorbell, so the body and the kernargs must be visible first.
  template <class Packet>
  static void publish(Packet& packet, uint32_t header_and_setup) {
    std::atomic_ref(reinterpret_cast<abi::PacketSlot&>(packet).header_and_setup)
        .store(header_and_setup, std::memory_order_release);
  }

  // Takes the slots below `end`, before their headers are published. There is one producer, so no atomic add.
  void reserve_up_to(uint64_t end) {
    write_ = end;
    std::atomic_ref(record_->write_index).store(end, std::memory_order_relaxed);
  }

  // Doorbell values must increase, which is why this too is under the lock.
  void ring() {
    rung_ = write_;
    doorbell_.ring(doorbell_.handle, write_ - 1);
  }
  void ring_if_owed() {
    if (rung_ != write_) ring();
  }

 private:
  abi::AmdQueue* record_;
  abi::PacketSlot* slots_;
  uint64_t mask_;
  HardwareQueue::Doorbell doorbell_;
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
