#include "runtime/gpu.hpp"

#include <map>

#include "runtime/process.hpp"
#include "runtime/queue_core.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

struct OpenGpus {
  std::mutex mutex;
  std::map<GpuId, std::weak_ptr<Gpu>> by_id;
};

// Never destroyed: handles in static storage may be dropped at any time.
OpenGpus& open_gpus() {
  static auto* const instance = new OpenGpus;
  return *instance;
}

}  // namespace

std::shared_ptr<Gpu> Gpu::of(GpuId id) {
  const std::lock_guard lock(open_gpus().mutex);
  std::erase_if(open_gpus().by_id, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Gpu>& known = open_gpus().by_id[id];
  std::shared_ptr<Gpu> gpu = known.lock();
  if (!gpu) known = gpu = make_guarded<Gpu>();
  return gpu;
}

std::shared_ptr<Gpu> Gpu::find(GpuId id) {
  const std::lock_guard lock(open_gpus().mutex);
  const auto found = open_gpus().by_id.find(id);
  return found == open_gpus().by_id.end() ? nullptr : found->second.lock();
}

void Gpu::add_queue(const std::shared_ptr<detail::QueueCore>& queue) {
  const std::lock_guard lock(mutex_);
  std::erase_if(queues_, [](const auto& weak) { return weak.expired(); });
  std::erase_if(orphans_, [](const Orphan& orphan) { return orphan.queue.expired() && !orphan.health->has_unheard(); });
  // Here, where it may throw, so that adopt() need not.
  orphans_.reserve(orphans_.size() + queues_.size() + 1);
  queues_.push_back(queue);
}

std::vector<std::shared_ptr<detail::QueueCore>> Gpu::queues() {
  std::vector<std::shared_ptr<detail::QueueCore>> alive;
  const std::lock_guard lock(mutex_);
  alive.reserve(queues_.size());
  for (const auto& weak : queues_)
    if (auto queue = weak.lock()) alive.push_back(std::move(queue));
  return alive;
}

void Gpu::adopt(std::shared_ptr<detail::QueueCore> queue) noexcept {
  {
    const std::lock_guard lock(mutex_);
    orphans_.push_back({queue, queue->health(), queue->context().driver.get()});
    queue->health()->lose_owner();
  }
  // The fence is for a later transfer, which may no longer find the queue to ask for one.
  if (const std::optional<uint64_t> end = queue->fence_unfinished_work()) reclaimer.keep(queue, *end, nullptr);
  queue.reset();
  reclaimer.collect();
}

std::vector<Error> Gpu::take_orphans_errors(const Driver* opened_by) {
  std::vector<Error> errors;
  const std::lock_guard lock(mutex_);
  for (const Orphan& orphan : orphans_)
    if (!opened_by || orphan.opened_by == opened_by)
      for (const Error& error : orphan.health->take_unheard()) errors.push_back(error);
  return errors;
}

void Gpu::synchronize(Timeout timeout) {
  check_not_forked();
  const std::optional<Deadline> deadline = timeout ? std::optional(Deadline(timeout)) : std::nullopt;
  std::vector<Error> errors;
  for (const auto& queue : queues())
    for (const Error& error : queue->wait_as_bystander(deadline)) errors.push_back(error);
  // The fini kernels of a dropped module are part of the work.
  reclaimer.settle();
  for (const Error& error : take_orphans_errors()) errors.push_back(error);
  if (!errors.empty()) throw combine(std::move(errors));
}

void release_after_work(std::span<const std::shared_ptr<Gpu>> gpus, Resource resource) noexcept try {
  for (const auto& gpu : gpus)
    for (const auto& queue : gpu->queues())
      if (const std::optional<uint64_t> end = queue->unfinished_work()) gpu->reclaimer.keep(queue, *end, resource);
  resource.reset();
  for (const auto& gpu : gpus) gpu->reclaimer.collect();
} catch (const std::bad_alloc&) {
  keep_for_ever(new (std::nothrow) Resource(std::move(resource)));
}

}  // namespace aqlet::runtime
