// A point in a queue. A shared handle that any thread may use, and that may outlive its queue.
#pragma once

#include <chrono>
#include <memory>

#include "aqlet/duration.hpp"
#include "aqlet/export.h"

namespace aqlet {

namespace detail {
struct Access;
struct EventState;
}  // namespace detail

class AQLET_API Event {
 public:
  // Whether all the work before the event has finished, with its results visible to the host and to other devices.
  // These throw a failure that keeps that work from finishing, and the queue's findings, which they leave for its wait.
  bool ready() const;
  void wait(Timeout timeout = {}) const;
  // Returns false where wait() would throw `timeout`.
  [[nodiscard]] bool wait_for(Duration limit) const;

  // From the device's own timestamps. Waits for both events.
  std::chrono::nanoseconds since(const Event& start) const;

 private:
  friend struct detail::Access;
  explicit Event(std::shared_ptr<const detail::EventState> state) : state_(std::move(state)) {}
  std::shared_ptr<const detail::EventState> state_;
};

}  // namespace aqlet
