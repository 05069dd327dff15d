#include "aqlet/queue.hpp"

#include "runtime/event.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue_core.hpp"
#include "runtime/replay.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace {

using detail::Access;
using detail::QueueCore;

QueueCore& usable(const std::shared_ptr<QueueCore>& queue) {
  runtime::check_not_forked();
  return *queue;
}

}  // namespace

bool QueueCore::launch_any(const KernelState& kernel, const Launch& config, const Args& args, Mode mode) {
  return launch(kernel, config, plan::source_of(args), mode);
}

void Queue::launch_usual(const Kernel& kernel, const detail::UsualLaunch& config, const detail::ArgView* args,
                         size_t count, uint64_t signature) const {
  state_->launch(*Access::state(kernel), config, plan::TypedArgs{{args, count}, signature}, QueueCore::Mode::ring);
}

void Queue::launch(const Kernel& kernel, const Launch& config, const Args& args) const {
  state_->launch_any(*Access::state(kernel), config, args, QueueCore::Mode::ring);
}

bool Queue::try_launch(const Kernel& kernel, const Launch& config, const Args& args) const {
  return state_->launch_any(*Access::state(kernel), config, args, QueueCore::Mode::no_wait);
}

void Batch::launch(const Kernel& kernel, const Launch& config, const Args& args) {
  Access::state(queue_)->launch_any(*Access::state(kernel), config, args, QueueCore::Mode::defer_doorbell);
}

void Batch::submit() noexcept {
  if (!runtime::g_forked) Access::state(queue_)->ring_doorbell();
}

void Queue::submit(const Recording& recording, std::span<const Setting> settings) const {
  usable(state_).replay({*Access::state(recording), settings}, QueueCore::Mode::ring);
}

bool Queue::try_submit(const Recording& recording, std::span<const Setting> settings) const {
  return usable(state_).replay({*Access::state(recording), settings}, QueueCore::Mode::no_wait);
}

void Queue::copy(const Memory& destination, const Memory& source) const {
  QueueCore& queue = usable(state_);
  runtime::check_copy(queue.context(), destination, source);
  if (source.size_bytes() != 0) queue.copy(runtime::end_of(destination), runtime::end_of(source), source.size_bytes());
}

Event Queue::mark() const {
  runtime::SharedSignal signal = usable(state_).context().take_signal(1, runtime::Wakes::yes);
  const uint64_t end = state_->mark(signal);
  return Access::make<Event>(
      std::make_shared<const detail::EventState>(detail::EventState{state_, std::move(signal), end}));
}

void Queue::after(const Event& event) const {
  const detail::EventState& other = *Access::state(event);
  runtime::require_same_system(usable(state_).context(), other.queue->context(), "an event");
  state_->after(other);
}

void Queue::wait(Timeout timeout) const { usable(state_).wait(timeout, QueueCore::OnTimeout::fail); }
bool Queue::wait_for(Duration limit) const { return usable(state_).wait(limit, QueueCore::OnTimeout::give_up); }
bool Queue::idle() const { return usable(state_).idle(); }
Progress Queue::progress() const { return usable(state_).progress(); }

void Queue::abort() const {
  usable(state_).abort();
  state_->context().gpu->reclaimer.collect();
}

}  // namespace aqlet
