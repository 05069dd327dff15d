// Finds a kernel by any name that a person would use for it.
#pragma once

#include <span>
#include <string_view>

#include "aqlet/file.hpp"

namespace aqlet::object {

struct FoundKernel {
  size_t code_object = 0;
  const KernelInfo* kernel = nullptr;
};

// `code_objects` is not empty. Throws no_such_kernel, with the nearest names or with the overloads to choose from.
FoundKernel find_kernel(std::span<const CodeObject> code_objects, std::string_view name);

}  // namespace aqlet::object
