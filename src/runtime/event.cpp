#include "runtime/event.hpp"

#include "runtime/queue_core.hpp"

namespace aqlet {

using detail::QueueCore;

bool Event::ready() const { return wait_for(Duration()); }

void Event::wait(Timeout timeout) const {
  runtime::check_not_forked();
  state_->queue->wait(*state_, timeout, QueueCore::OnTimeout::fail);
}

bool Event::wait_for(Duration limit) const {
  runtime::check_not_forked();
  return state_->queue->wait(*state_, limit, QueueCore::OnTimeout::give_up);
}

std::chrono::nanoseconds Event::since(const Event& start) const {
  runtime::require_same_system(state_->queue->context(), start.state_->queue->context(), "an event");
  const auto time_of = [](const Event& event) {
    event.wait();
    return event.state_->queue->context().driver->completion_time(*event.state_->signal);
  };
  const std::chrono::nanoseconds begun = time_of(start);
  return time_of(*this) - begun;
}

}  // namespace aqlet
