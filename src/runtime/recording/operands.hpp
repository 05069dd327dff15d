// What a recorder finds out about the memory behind a launch's arguments. Any thread may call these.
#pragma once

#include "runtime/recording/operation.hpp"

namespace aqlet::detail {

// Checks what a single launch has no time to, and fills in the accesses and the extents of bare pointers.
void examine_operands(Operation& operation, const ParameterTable& parameters);

}  // namespace aqlet::detail
