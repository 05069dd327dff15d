// The metadata's names for argument kinds, and the sizes that the ABI gives the hidden ones.
#pragma once

#include <cstdint>
#include <string_view>

#include "aqlet/kernel_info.hpp"

namespace aqlet::abi {

// ArgKind::unknown for a name that this release does not know.
ArgKind parse_arg_kind(std::string_view name) noexcept;

// 0 where the size varies.
uint32_t fixed_size(ArgKind kind) noexcept;

}  // namespace aqlet::abi
