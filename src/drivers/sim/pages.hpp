// The pages in which the software GPU's memory is mapped.
#pragma once

#include <cstddef>

namespace aqlet::sim {

constexpr size_t kPageBytes = 4096;

}  // namespace aqlet::sim
