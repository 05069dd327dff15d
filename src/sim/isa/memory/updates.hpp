// What each atomic operation leaves in memory.
#pragma once

#include <string_view>

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Takes "add" and "u32", or "pk_add" and "f16". Null if there is no such operation.
// A compare-and-swap takes the new value as its first datum, and the expected one as its second.
Update find_update(std::string_view operation, std::string_view type);

}  // namespace aqlet::sim
