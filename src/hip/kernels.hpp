// Kernels that HIP has loaded, as aqlet's. Any thread may call this.
#pragma once

#include "aqlet/hip.hpp"

namespace aqlet::hip {

// For what a graph's kernel node holds: a __global__ function, or a hipFunction_t. The result keeps a module of ours;
// the caller keeps any other.
Kernel kernel_of_node(const Device& device, const void* function);

}  // namespace aqlet::hip
