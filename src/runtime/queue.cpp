#include "aqlet/queue.hpp"

#include "runtime/event.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue_core.hpp"
#include "runtime/recording/replay.hpp"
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

Queue::Queue(std::shared_ptr<QueueCore> state) : state_(std::move(state)), quick_(&state_->quick) {}

void Batch::submit() noexcept {
  if (!runtime::g_forked) Access::state(state_)->ring_doorbell();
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
