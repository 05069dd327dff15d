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
template <class Config>
constexpr uint32_t dispatch_header(const Config& config) {
  return abi::make_header(abi::PacketType::dispatch, config.barrier, fence_for(config.acquire),
                          fence_for(config.release)) |
         uint32_t{config.dimensions} << 16;
}
// Adding this turns an agent-scope acquire into a system-scope one.
constexpr uint32_t kWidenAcquire = 1 << abi::kAcquireShift;

// A barrier packet after which all earlier work has finished, with its results visible to the host.
struct Fence {
  Milestone milestone;
  // The index after the packet.
  uint64_t end = 0;
};

class Submitter {
  std::vector<const plan::KernelPlan*> kernels_;

 public:
  Submitter(const std::shared_ptr<Context>& context, const QueueOptions& options, HardwareQueue& hardware,
            Services& services);

  RingPositions now() const { return {packets.write_index(), kernargs.head}; }

  // None of these rings the doorbell.
  template <class Config, class Arguments>
  [[gnu::always_inline]] inline void dispatch(const detail::KernelState& kernel, const Config& config,
                                              const Arguments& args, plan::Shape& shape);
  // The last fence, if nothing has followed it. It may take the slot that always stays free.
  Fence fence() noexcept;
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

  // True if the next automatic acquire must have system scope, which then catches up with the host.
  bool host_has_written() { return host_writes_.catch_up(seen_host_writes_); }
  void assume_host_writes() { seen_host_writes_ = HostWrites::kNothingSeen; }
  // Fills in what a kernel's block needs of the queue.
  void write_queue_values(const detail::KernelState& kernel, std::byte* block);
  // For blocks that end just before `end`, and whose packets are not yet published.
  void flush_kernargs(std::byte* end);

  Checkpoints checkpoints;
  KernargRing kernargs;
  PacketRing packets;

 private:
  void barrier(SignalHandle dependency, SignalHandle completion);
  Fence new_fence();
  void finish_kernargs(const detail::KernelState& kernel, std::byte* block);

  const HostWrites& host_writes_;
  uint64_t seen_host_writes_ = HostWrites::kNothingSeen;
  const bool device_kernargs_;
  bool has_raw_ = false;
  Context& context_;
  Services& services_;
  const SharedSignal fence_signal_;
  Fence last_fence_;
};

template <class Config, class Arguments>
void Submitter::dispatch(const detail::KernelState& kernel, const Config& config, const Arguments& args,
                         plan::Shape& shape) {
  const plan::KernelPlan& plan = kernel.plan;
  std::byte* const block = kernargs.at(kernargs.head);
  plan::pack(plan, config, args, shape, block);
  if (plan.needs_queue || device_kernargs_) [[unlikely]]
    finish_kernargs(kernel, block);
  kernargs.head += plan.padded_bytes;

  const uint64_t index = packets.reserve(1);
  auto& packet = packets.slot<abi::DispatchPacket>(index);
  prefetch_to_write<8 * sizeof packet>(&packet);
  plan::write_packet_body(packet, shape, kernel.kernel_object, address_of(block), checkpoints.counter());
  const bool widens = config.acquire == Scope::automatic && host_has_written();
  packets.publish(packet, index, dispatch_header(config) + (widens ? kWidenAcquire : 0), &plan);
}

}  // namespace aqlet::runtime
