// Conversions for the float formats, most of which C++20 hosts lack. `type` is one of the float types.
#pragma once

#include <cstdint>

#include "aqlet/kernel_info.hpp"

namespace aqlet {

// Rounds to nearest, ties to even, whatever the thread's rounding mode. A value that is too large becomes infinity,
// or NaN in a format that has no infinity.
uint64_t encode_float(ValueType type, double value) noexcept;
double decode_float(ValueType type, uint64_t bits) noexcept;

}  // namespace aqlet
