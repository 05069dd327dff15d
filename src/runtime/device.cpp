#include "aqlet/device.hpp"

#include "runtime/memory.hpp"
#include "runtime/module.hpp"
#include "runtime/queue_core.hpp"
#include "support/access.hpp"

namespace aqlet {
namespace {

using detail::Access;
using detail::DeviceState;
using runtime::Contents;

// What the handles of a queue share. When they are gone, the GPU takes the queue over.
struct QueueOwner {
  QueueOwner(std::shared_ptr<DeviceState> owner, const QueueOptions& options)
      : device(std::move(owner)), queue(runtime::make_guarded<detail::QueueCore>(device->context, options)) {
    device->context->gpu->add_queue(queue);
  }
  ~QueueOwner() { device->context->gpu->adopt(std::move(queue)); }

  std::shared_ptr<DeviceState> device;
  std::shared_ptr<detail::QueueCore> queue;
};

}  // namespace

const DeviceInfo& Device::info() const noexcept { return state_->context->driver->info(); }

Module Device::load(const File& file) const {
  runtime::check_not_forked();
  return Access::make<Module>(runtime::make_guarded<detail::ModuleState>(state_, file));
}

Memory Device::allocate_bytes(size_t size) const {
  return runtime::allocate_buffer(state_, size, false, Contents::zeros);
}

Memory Device::allocate_host_bytes(size_t size) const {
  return runtime::allocate_buffer(state_, size, true, Contents::zeros);
}

Memory Device::uninitialised_bytes(size_t size) const {
  return runtime::allocate_buffer(state_, size, false, Contents::undefined);
}

Memory Device::upload_bytes(const void* values, size_t size) const {
  Memory memory = runtime::allocate_buffer(state_, size, false, Contents::overwritten);
  runtime::write_now(memory, values);
  return memory;
}

Memory Device::borrow(void* address, size_t size, std::shared_ptr<const void> owner) const {
  return size == 0 ? allocate_bytes(0) : runtime::borrow_buffer(state_, address, size, std::move(owner));
}

Queue Device::queue(const QueueOptions& options) const {
  runtime::check_not_forked();
  state_->context->gpu->reclaimer.collect();
  const auto owner = runtime::make_guarded<QueueOwner>(state_, options);
  return Access::make<Queue>(std::shared_ptr<detail::QueueCore>(owner, owner->queue.get()));
}

void Device::synchronize(Timeout timeout) const {
  state_->context->gpu->synchronize(timeout);
  state_->context->driver->wait_for_others();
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

void Device::collect_output() const {
  runtime::check_not_forked();
  state_->context->output.collect();
}

std::string Device::take_output() const {
  runtime::check_not_forked();
  return state_->context->output.take();
}

}  // namespace aqlet
