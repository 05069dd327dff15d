// Findings as errors, with names, source lines and advice.
#pragma once

#include <chrono>
#include <vector>

#include "aqlet/error.hpp"
#include "sim/check/findings.hpp"
#include "sim/check/loaded_code.hpp"

namespace aqlet::sim {

// `memory` is pinned, and is where the instructions are read from.
std::vector<Error> describe(const std::vector<Finding>& findings, const Launch& launch, LoadedCode& code,
                            const MemoryView& memory, std::chrono::nanoseconds deadline);

}  // namespace aqlet::sim
