#include "runtime/context.hpp"

#include <map>

#include "abi/processors.hpp"
#include "plan/kernel_plan.hpp"
#include "runtime/queue_core.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace runtime {
namespace {

bool needs_system_acquire(const Target& target) {
  const abi::Processor* const processor = abi::find_processor(target.processor);
  return processor && processor->has(abi::kNeedsSystemAcquire);
}

}  // namespace

Context::Context(std::unique_ptr<Driver> device_driver, const DeviceOptions& device_options)
    : driver(std::move(device_driver)),
      options(device_options),
      gpu(Gpu::of(driver->facts().id)),
      kernarg_line(std::max(driver->facts().cache_line, plan::kLeastKernargLine)),
      always_acquires_system(needs_system_acquire(driver->info().target)),
      signals_(*driver) {
  if (always_acquires_system) gpu->host_writes.add_unseen_writer();
}

Context::~Context() {
  if (always_acquires_system) gpu->host_writes.remove_unseen_writer();
}

void require_same_system(const Context& one, const Context& other, std::string_view what) {
  if (!one.driver->same_system(*other.driver))
    throw make_error(Errc::invalid_argument, "{device} and {other} have different drivers, so they cannot share {what}",
                     {{"device", one.driver->info().name}, {"other", other.driver->info().name}, {"what", what}});
}

std::shared_ptr<std::byte> allocate(const std::shared_ptr<Context>& context, MemoryKind kind, size_t size,
                                    Contents contents) {
  return {static_cast<std::byte*>(context->driver->allocate(kind, size, contents)), [context](std::byte* memory) {
            if (may_clean_up()) context->driver->release(memory);
          }};
}

Device make_device(std::unique_ptr<Driver> driver, const DeviceOptions& options) {
  return detail::Access::make<Device>(
      make_guarded<detail::DeviceState>(make_guarded<Context>(std::move(driver), options)));
}

Device open_once(const std::string& key, const std::function<Device()>& open) {
  static std::mutex mutex;
  static auto* const devices = new std::map<std::string, std::weak_ptr<detail::DeviceState>>;
  const InUse in_use;
  const std::lock_guard lock(mutex);
  if (auto state = (*devices)[key].lock()) return detail::Access::make<Device>(std::move(state));
  Device device = open();
  (*devices)[key] = detail::Access::state(device);
  return device;
}

}  // namespace runtime

detail::DeviceState::~DeviceState() {
  const auto tell = [this](const std::string& text) {
    runtime::Output::complain("closing " + context->driver->info().name + ": " + text);
  };
  std::vector<std::shared_ptr<QueueCore>> queues = context->gpu->queues();
  std::erase_if(queues, [this](const auto& queue) { return &queue->context() != context.get(); });
  const runtime::Deadline deadline(context->options.drain_timeout);
  for (const auto& queue : queues)
    if (const std::optional<Error> abandoned = queue->drain(deadline)) tell(abandoned->what());
  for (const Error& error : context->gpu->take_orphans_errors(context->driver.get()))
    tell("nobody waited for error[" + std::string(to_string(error.code())) + "]: " + error.what());

  // All stop before anything is collected, or a module's fini kernels would queue up behind abandoned work.
  for (const auto& queue : queues) queue->abort();
  queues.clear();
  context->gpu->reclaimer.settle();
}

}  // namespace aqlet
