// What stands behind an Event. Immutable.
#pragma once

#include <memory>

#include "runtime/signal.hpp"

namespace aqlet::detail {

class QueueCore;

struct EventState {
  // It shares the ownership of the queue's handle.
  std::shared_ptr<QueueCore> queue;
  // 1 until the event's packet has completed.
  runtime::SharedSignal signal;
  // The index after that packet.
  uint64_t end;
};

}  // namespace aqlet::detail
