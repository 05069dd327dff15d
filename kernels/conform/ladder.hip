// The ladder's kernels, in a code object of their own, which needs nothing else of the loader or the device.
#include "../device.h"

KERNEL empty() {}
KERNEL store(u32* out, u32, u32 value) { *out = value; }
