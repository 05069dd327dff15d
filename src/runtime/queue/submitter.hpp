// Writes the packets of one queue. Not thread-safe: the caller holds the queue's lock, and has made room.
#pragma once

#include <vector>

#include "plan/kernarg.hpp"
#include "runtime/kernel_state.hpp"
#include "runtime/queue/checkpoints.hpp"
#include "runtime/queue/rings.hpp"
#include "runtime/services/services.hpp"

namespace aqlet::runtime {

constexpr abi::FenceScope fence_for(Scope scope) {
  return scope == Scope::none     ? abi::FenceScope::none
         : scope == Scope::system ? abi::FenceScope::system
                                  : abi::FenceScope::agent;
}

// The first word of a dispatch packet, with `automatic` as agent scope.
constexpr uint32_t dispatch_header(const Launch& config) {
  return abi::make_header(abi::PacketType::dispatch, config.barrier, fence_for(config.acquire),
                          fence_for(config.release)) |
         uint32_t{config.dimensions} << 16;
}
// Adding this turns an agent-scope acquire into a system-scope one.
using detail::kWidenAcquire;
static_assert(kWidenAcquire == 1 << abi::kAcquireShift &&
              dispatch_header({}) == detail::kUsualHeader + detail::kBarrierBit &&
              dispatch_header({.barrier = false}) == detail::kUsualHeader &&
              detail::kSlotBytes == sizeof(abi::PacketSlot));

// A barrier packet after which all earlier work has finished, with its results visible to the host.
struct Fence {
  Milestone milestone;
  // The index after the packet.
  uint64_t end = 0;
};

class Submitter {
  const bool has_device_kernargs_;

 public:
  Submitter(QuickQueue& quick, const std::shared_ptr<Context>& context, const QueueOptions& options,
            HardwareQueue& hardware, Services& services);

  RingPositions now() const { return {packets.write_index(), kernargs.head()}; }

  // None of these rings the doorbell. The first takes any launch. The other two are parts of write_launch().
  void dispatch(const detail::KernelState& kernel, const Launch& config, const detail::ArgSource& args,
                plan::Shape shape);
  void prepare_block(const detail::KernelState& kernel) {
    std::byte* const block = kernargs.block();
    kernargs.forget(kernel.plan.padded_bytes);
    plan::write_blank(kernel.plan, block);
    if (kernel.plan.needs_queue) write_queue_values(kernel, block);
    kernargs.set_tag(kernel.tag);
  }
  void publish_last_dispatch(uint32_t header) {
    packets.publish_unflushed(packets.write_index() - 1, header, kernargs.end_of_last_block());
  }
  // The last fence, if nothing has followed it. It may take the slot that always stays free.
  Fence fence() noexcept;
  // What all fences count on. It never changes, so this needs no lock.
  SignalHandle fence_signal() const noexcept { return *fence_signal_; }
  // These need Checkpoints::reserve(). The first holds the queue until `signal` is 0, and the second takes 1 from it.
  void wait_for(SignalHandle signal);
  void fire(SignalHandle signal);
  // Fires a signal that its owner may reset at any time, so that it cannot serve as a checkpoint. Two packets.
  void fire_foreign(SignalHandle signal);
  // Has the host run `step` while the queue stands still, and returns the signal to keep meanwhile. Two packets.
  SharedSignal host_step(std::function<void()> step);
  // Any 64 bytes, as they are.
  void raw(const abi::PacketSlot& packet);
  // Raw packets count nowhere, so only a barrier after them can tell that they have finished.
  void cover_raw_packets() noexcept;

  // Ends the open span, without changing which launches may overlap.
  void checkpoint() noexcept;
  void retire() noexcept;

  void assume_host_writes() { state.seen_host_writes = HostWrites::kNothingSeen; }
  // Fills in what a kernel's block needs of the queue.
  void write_queue_values(const detail::KernelState& kernel, std::byte* block);

  QuickQueue& state;
  Checkpoints checkpoints;
  KernargRing kernargs;
  PacketRing packets;

 private:
  void barrier(SignalHandle dependency, SignalHandle completion);
  Fence new_fence();

  bool has_raw_ = false;
  Context& context_;
  Services& services_;
  const SharedSignal fence_signal_;
  Fence last_fence_;
};

}  // namespace aqlet::runtime
