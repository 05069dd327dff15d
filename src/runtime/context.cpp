#include "runtime/context.hpp"

#include "runtime/process.hpp"
#include "runtime/queue_core.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace runtime {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<std::weak_ptr<detail::QueueCore>> queues;
};

// Never destroyed: handles in static storage may be dropped at any time.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

Context::Context(std::unique_ptr<Driver> device_driver, const DeviceOptions& device_options)
    : driver(std::move(device_driver)), options(device_options) {
  if (driver->is_shared()) host_writes.add_unseen_writer();
}

Context::~Context() {
  for (const SignalHandle signal : free_signals_) driver->destroy_signal(signal);
}

OneShot Context::take_signal() {
  struct Loan {
    Loan(std::shared_ptr<Context> lender, SignalHandle lent) : context(std::move(lender)), signal(lent) {}
    ~Loan() {
      const std::lock_guard lock(context->mutex_);
      context->free_signals_.push_back(signal);
    }
    std::shared_ptr<Context> context;
    SignalHandle signal;
  };

  const std::lock_guard lock(mutex_);
  if (free_signals_.empty()) free_signals_.push_back(driver->create_signal(1));
  const auto loan = make_guarded<Loan>(shared_from_this(), free_signals_.back());
  free_signals_.pop_back();
  driver->store_signal(loan->signal, 1);
  return {loan, &loan->signal};
}

void require_same_system(const Context& one, const Context& other, std::string_view what) {
  if (!one.driver->same_system(*other.driver))
    throw make_error(Errc::invalid_argument, "{device} and {other} have different drivers, so they cannot share {what}",
                     {{"device", one.driver->info().name}, {"other", other.driver->info().name}, {"what", what}});
}

std::shared_ptr<std::byte> allocate(const std::shared_ptr<Context>& context, MemoryKind kind, size_t size) {
  return {static_cast<std::byte*>(context->driver->allocate(kind, size)), [context](std::byte* memory) {
            if (may_clean_up()) context->driver->release(memory);
          }};
}

void register_queue(const std::shared_ptr<detail::QueueCore>& queue) {
  const std::lock_guard lock(registry().mutex);
  std::erase_if(registry().queues, [](const auto& weak) { return weak.expired(); });
  registry().queues.push_back(queue);
}

std::vector<std::shared_ptr<detail::QueueCore>> all_queues() {
  std::vector<std::shared_ptr<detail::QueueCore>> queues;
  const std::lock_guard lock(registry().mutex);
  for (const auto& weak : registry().queues)
    if (auto queue = weak.lock()) queues.push_back(std::move(queue));
  return queues;
}

void release_after_work(std::shared_ptr<const void> resource) noexcept {
  for (const auto& queue : all_queues()) queue->keep_while_busy(resource);
  resource.reset();
}

void synchronize(const Context& context, Timeout timeout) {
  check_not_forked();
  for (const auto& queue : all_queues())
    if (&queue->context() == &context && !queue->failure_was_thrown()) queue->wait(timeout);
  context.driver->wait_for_others();
}

Device make_device(std::unique_ptr<Driver> driver, const DeviceOptions& options) {
  return detail::Access::make<Device>(
      make_guarded<detail::DeviceState>(make_guarded<Context>(std::move(driver), options)));
}

}  // namespace runtime

namespace detail {

DeviceState::~DeviceState() {
  const runtime::Deadline deadline(context->options.drain_timeout);
  for (const auto& queue : orphans_) queue->drain(deadline);
  // All stop before any lets go of its resources, whose fini kernels would otherwise queue up behind abandoned work.
  for (const auto& queue : orphans_) queue->stop();
}

void DeviceState::adopt(std::shared_ptr<QueueCore> queue) {
  queue->ring_doorbell();
  {
    const std::lock_guard lock(mutex_);
    orphans_.push_back(std::move(queue));
  }
  reap();
}

void DeviceState::reap() {
  std::vector<std::shared_ptr<QueueCore>> queues;
  {
    const std::lock_guard lock(mutex_);
    queues.swap(orphans_);
  }
  // Outside the lock: retiring work runs the destructors of modules and buffers.
  std::erase_if(queues, [](const auto& queue) { return queue->is_spent(); });
  const std::lock_guard lock(mutex_);
  orphans_.insert(orphans_.end(), queues.begin(), queues.end());
}

}  // namespace detail
}  // namespace aqlet
