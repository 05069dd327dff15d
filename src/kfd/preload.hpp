// What the files of the preload share. Thread-safe.
#pragma once

#include "kfd/entry.hpp"

namespace aqlet::kfd {

// Null until ROCm has asked for its driver.
const Entry* loaded_entry();

}  // namespace aqlet::kfd
