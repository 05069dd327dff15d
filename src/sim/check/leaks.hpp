// The findings of the `leak` check. The hosts know which allocations are the program's, and when it ends.
#pragma once

#include <span>
#include <vector>

#include "aqlet/error.hpp"
#include "sim/memory/address_space.hpp"

namespace aqlet::sim {

// One for each line of the host's source that allocated some of these buffers.
std::vector<Error> describe_leaks(const AddressSpace& memory, std::span<const uint64_t> buffers);

}  // namespace aqlet::sim
