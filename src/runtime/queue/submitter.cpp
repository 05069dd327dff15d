#include "runtime/queue/submitter.hpp"

#include <cstring>

namespace aqlet::runtime {

Submitter::Submitter(QuickQueue& quick, const std::shared_ptr<Context>& context, const QueueOptions& options,
                     HardwareQueue& hardware, Services& services)
    : has_device_kernargs_(options.device_kernargs.value_or(context->driver->facts().prefers_device_kernargs)),
      state(quick),
      checkpoints(*context, state.completion_signal),
      kernargs(state,
               allocate(context, has_device_kernargs_ ? MemoryKind::device_kernarg : MemoryKind::kernarg,
                        options.kernarg_bytes, Contents::overwritten),
               options.kernarg_bytes),
      packets(state, hardware, has_device_kernargs_ ? context->driver.get() : nullptr),
      context_(*context),
      services_(services),
      fence_signal_(context->take_signal(kCounterStart, Wakes::yes)),
      last_fence_{{*fence_signal_, kCounterStart}} {
  state.host_writes = &context->gpu->host_writes.word();
  assume_host_writes();
}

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

void Submitter::dispatch(const detail::KernelState& kernel, const Launch& config, const detail::ArgSource& args,
                         plan::Shape shape) {
  std::byte* const block = kernargs.block();
  kernargs.forget(kernel.plan.padded_bytes);
  plan::pack(kernel.plan, config, args, shape, block);
  if (kernel.plan.needs_queue) write_queue_values(kernel, block);

  write_dispatch(state, kernel, shape, shape.segments(), block);
  const bool widens = config.acquire == Scope::automatic && host_has_written(state);
  publish_last_dispatch(dispatch_header(config) + (widens ? kWidenAcquire : 0));
}

void Submitter::barrier(SignalHandle dependency, SignalHandle completion) {
  const uint64_t index = packets.reserve(1);
  auto& packet = packets.slot<abi::BarrierPacket>(index);
  std::memset(&packet.reserved1, 0, sizeof packet - offsetof(abi::BarrierPacket, reserved1));
  packet.dependencies[0] = dependency;
  packet.completion_signal = completion;
  *packets.kernels_from(index) = nullptr;
  packets.publish(
      index, abi::make_header(abi::PacketType::barrier_and, true, abi::FenceScope::system, abi::FenceScope::system));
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
  *packets.kernels_from(index) = nullptr;
  packets.publish(index, packet.header_and_setup);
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
