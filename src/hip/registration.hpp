// Works out which code object HIP has registered for a __global__ function, when several have a kernel of its name.
// HIP has no call that says so. Thread-safe.
//
// Each translation unit registers its kernels as its library starts, under the addresses that stand for them on the
// host. HIP keeps the first registration of an address.
#pragma once

#include <string_view>
#include <vector>

#include "aqlet/file.hpp"

namespace aqlet::hip {

struct Registration {
  std::filesystem::path file;
  // Those that have the kernel, in the file's order. Empty if the rule gives no answer.
  std::vector<CodeObject> code_objects = {};
  size_t chosen = 0;
};

// Call it inside on_device(). It makes HIP load each of the code objects that it might be mistaken for.
Registration registration_of(const void* function, std::string_view name, const Target& device);

// Call it inside on_device(). Makes HIP load the function's code object, and returns HIP's status.
int load_function(const void* function);

}  // namespace aqlet::hip
