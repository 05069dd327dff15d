// Reads a kernel's parameter types from its mangled name.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "object/source_type.hpp"

namespace aqlet::object {

// `sizes` has the size of each argument. Gives nothing unless the name is that of a function with as many parameters.
std::vector<Parameter> mangled_parameters(std::string_view name, std::span<const uint32_t> sizes);

}  // namespace aqlet::object
