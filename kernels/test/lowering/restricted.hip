// The portable kernels with `restrict` pointers, which they do not have otherwise.
#include "portable/portable.h"

#undef KERNEL
#define KERNEL(name) extern "C" __global__ void name(u32* __restrict__ out, const u32* __restrict__ in, u32 n)

#include "portable/results.hip"
