// Finds the one kernel or variable that a name stands for among the code objects of a file. Any thread may call these.
//
// Each translation unit of a library has a code object of its own, so names repeat. Kernels with external linkage
// obey the one-definition rule, and any copy will do. Static kernels only share a name, and each copy of a variable
// has its own value, so those are refused. NAME@N looks in bundle N alone.
#pragma once

#include <span>
#include <string_view>

#include "aqlet/file.hpp"
#include "object/variables.hpp"

namespace aqlet::object {

template <class Thing>
struct Found {
  // A position in the list that was searched.
  size_t code_object = 0;
  // It lives as long as that code object.
  const Thing* thing = nullptr;
};

// `code_objects` is not empty. These throw no_such_kernel and no_such_symbol, with the names to choose from.
Found<KernelInfo> find_kernel(std::span<const CodeObject> code_objects, std::string_view name);
Found<Variable> find_variable(std::span<const CodeObject> code_objects, std::string_view name);

}  // namespace aqlet::object
