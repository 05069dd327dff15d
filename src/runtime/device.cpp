#include "aqlet/device.hpp"

#include "runtime/memory.hpp"
#include "runtime/module.hpp"
#include "runtime/queue_core.hpp"
#include "support/access.hpp"

namespace aqlet {
namespace {

using detail::Access;
using detail::Allocation;
using detail::DeviceState;

// What the handles of a queue share. When they are gone, the device takes the queue over.
struct QueueOwner {
  QueueOwner(std::shared_ptr<DeviceState> owner, const QueueOptions& options)
      : device(std::move(owner)), queue(detail::make_queue(device->context, options)) {}
  ~QueueOwner() { device->adopt(std::move(queue)); }

  std::shared_ptr<DeviceState> device;
  std::shared_ptr<detail::QueueCore> queue;
};

Memory allocate_in(const std::shared_ptr<DeviceState>& device, size_t size, Allocation::Place place) {
  runtime::check_not_forked();
  const auto kind = place == Allocation::Place::host ? runtime::MemoryKind::host : runtime::MemoryKind::device;
  // An empty buffer still has an address of its own, so that a kernel that touches it is caught.
  const auto attempt = [&] {
    return runtime::make_memory(device, runtime::allocate(device->context, kind, std::max<size_t>(size, 1)), size,
                                place);
  };
  try {
    return attempt();
  } catch (const Error& error) {
    if (error.code() != Errc::out_of_memory) throw;
  }
  // Dropped buffers may still be waiting for their work.
  const runtime::Deadline deadline(device->context->options.drain_timeout);
  for (const auto& queue : runtime::all_queues()) queue->release_kept(deadline);
  return attempt();
}

}  // namespace

const DeviceInfo& Device::info() const noexcept { return state_->context->driver->info(); }

Module Device::load(const File& file) const {
  runtime::check_not_forked();
  return Access::make<Module>(runtime::make_guarded<detail::ModuleState>(state_, file));
}

Memory Device::allocate_bytes(size_t size) const { return allocate_in(state_, size, Allocation::Place::device); }
Memory Device::allocate_host_bytes(size_t size) const { return allocate_in(state_, size, Allocation::Place::host); }

Memory Device::initialised(const void* values, size_t size) const {
  Memory memory = allocate_bytes(size);
  constexpr std::byte kZero{};
  if (values)
    runtime::write_now(memory, values);
  else
    runtime::fill_now(memory, &kZero, 1);
  return memory;
}

Queue Device::queue(const QueueOptions& options) const {
  runtime::check_not_forked();
  state_->reap();
  const auto owner = runtime::make_guarded<QueueOwner>(state_, options);
  return Access::make<Queue>(std::shared_ptr<detail::QueueCore>(owner, owner->queue.get()));
}

void Device::synchronize(Timeout timeout) const {
  runtime::synchronize(*state_->context, timeout);
  state_->reap();
}

bool Device::can_access(const Device& owner) const {
  runtime::check_not_forked();
  const runtime::Driver &ours = *state_->context->driver, &theirs = *owner.state_->context->driver;
  return ours.same_system(theirs) && ours.can_access(theirs);
}

void Device::set_output(OutputSink sink) const {
  runtime::check_not_forked();
  state_->context->output.set_sink(std::move(sink));
}

std::string Device::take_output() const {
  runtime::check_not_forked();
  return state_->context->output.take();
}

}  // namespace aqlet
