// What stands behind an Event. Immutable.
#pragma once

#include <memory>

#include "runtime/context.hpp"

namespace aqlet::detail {

struct EventState {
  std::shared_ptr<QueueCore> queue;
  runtime::OneShot signal;
};

}  // namespace aqlet::detail
