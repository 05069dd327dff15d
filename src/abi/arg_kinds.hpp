// The metadata's names for argument kinds, and the room that arguments take.
#pragma once

#include <cstdint>
#include <string_view>

#include "aqlet/kernel_info.hpp"

namespace aqlet::abi {

// ArgKind::unknown for a name that this release does not know.
ArgKind parse_arg_kind(std::string_view name) noexcept;

// 0 where the size varies.
uint32_t fixed_size(ArgKind kind) noexcept;

// The size of a kernarg segment that holds all of the kernel's arguments, and is no smaller than the kernel states.
// Hand-written metadata often ends the segment before its padding, which neither hardware nor HIP minds.
uint64_t kernarg_extent(const KernelInfo& kernel) noexcept;

}  // namespace aqlet::abi
