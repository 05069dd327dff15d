// Copies that a host makes on a queue's behalf, as a copy engine would.
#pragma once

#include <optional>

#include "sim/order/conflicts.hpp"

namespace aqlet::sim {

// Enters the copy in the shadow, and returns the first access that nothing orders it with. Thread-safe.
std::optional<Conflict> enter_copy(const QueuedCopy& copy, const PacketPlace& place);

}  // namespace aqlet::sim
