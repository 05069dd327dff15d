#include "runtime/queue/submitter.hpp"

#include <cstring>

namespace aqlet::runtime {

Submitter::Submitter(const std::shared_ptr<Context>& context, const QueueOptions& options, HardwareQueue& hardware,
                     Services& services)
    : kernels_(hardware.record().slots),
      checkpoints(*context),
      kernargs(allocate(context, options.device_kernargs ? MemoryKind::device_kernarg : MemoryKind::kernarg,
                        options.kernarg_bytes, Contents::overwritten),
               options.kernarg_bytes),
      packets(hardware, kernels_.data()),
      host_writes_(context->gpu->host_writes),
      device_kernargs_(options.device_kernargs),
      context_(*context),
      services_(services),
      fence_signal_(context->take_signal(kCounterStart, Wakes::yes)),
      last_fence_{{*fence_signal_, kCounterStart}} {}

void Submitter::write_queue_values(const detail::KernelState& kernel, std::byte* block) {
  const abi::AmdQueue& record = packets.record();
  plan::write_queue_values(kernel.plan,
                           {.queue = address_of(&record),
                            .hostcall_buffer = kernel.hostcall ? services_.hostcall_buffer(*kernel.hostcall) : 0,
                            .printf_buffer = kernel.prints ? services_.printf_buffer().address() : 0,
                            .private_aperture = record.private_aperture_high,
                            .lds_aperture = record.lds_aperture_high},
                           block);
}

void Submitter::flush_kernargs(std::byte* end) {
  if (device_kernargs_) context_.driver->flush_kernargs(end);
}

void Submitter::finish_kernargs(const detail::KernelState& kernel, std::byte* block) {
  if (kernel.plan.needs_queue) write_queue_values(kernel, block);
  flush_kernargs(block + kernel.plan.block_bytes);
}

void Submitter::barrier(SignalHandle dependency, SignalHandle completion) {
  const uint64_t index = packets.reserve(1);
  auto& packet = packets.slot<abi::BarrierPacket>(index);
  std::memset(&packet.reserved1, 0, sizeof packet - offsetof(abi::BarrierPacket, reserved1));
  packet.dependencies[0] = dependency;
  packet.completion_signal = completion;
  packets.publish(
      packet, index,
      abi::make_header(abi::PacketType::barrier_and, true, abi::FenceScope::system, abi::FenceScope::system), nullptr);
  has_raw_ = false;
  // Whoever is on the other side of a signal may write memory.
  assume_host_writes();
}

Fence Submitter::new_fence() {
  barrier(0, *fence_signal_);
  last_fence_ = {{*fence_signal_, last_fence_.milestone.value - 1}, packets.write_index()};
  checkpoints.add(now(), last_fence_.milestone);
  return last_fence_;
}

Fence Submitter::fence() noexcept { return last_fence_.end == packets.write_index() ? last_fence_ : new_fence(); }

// The span ends first, so that the queue can tell when it stands at this packet.
void Submitter::wait_for(SignalHandle signal) {
  checkpoint();
  barrier(signal, checkpoints.counter());
}

void Submitter::fire(SignalHandle signal) {
  barrier(0, signal);
  checkpoints.add(now(), {signal, 0});
}

void Submitter::fire_foreign(SignalHandle signal) {
  barrier(0, signal);
  checkpoints.skip(1);
  barrier(0, checkpoints.counter());
}

SharedSignal Submitter::host_step(std::function<void()> step) {
  SharedSignal done = context_.take_signal(1, Wakes::no);
  checkpoints.reserve();
  services_.host_steps().add({{*fence_signal_, last_fence_.milestone.value - 1}, done, std::move(step)});
  new_fence();
  wait_for(*done);
  return done;
}

void Submitter::raw(const abi::PacketSlot& packet) {
  const uint64_t index = packets.reserve(1);
  auto& slot = packets.slot<abi::PacketSlot>(index);
  std::memcpy(slot.body, packet.body, sizeof slot.body);
  packets.publish(slot, index, packet.header_and_setup, nullptr);
  checkpoints.skip(1);
  has_raw_ = true;
}

void Submitter::cover_raw_packets() noexcept {
  if (has_raw_) new_fence();
}

void Submitter::checkpoint() noexcept {
  cover_raw_packets();
  checkpoints.close_span(now());
}

void Submitter::retire() noexcept {
  checkpoints.retire_closed();
  if (!has_raw_) checkpoints.retire_open(now());
}

}  // namespace aqlet::runtime
