// With rdc_callee.hip: its own array holds data across a call into the other unit's LDS.
#include "portable/portable.h"

__device__ u32 reverse(u32 value);

KERNEL(across_units) {
  __shared__ u32 kept[128];
  kept[TX] = in[TX];
  const u32 reversed = reverse(in[TX] * 3);
  out[TX] = reversed + kept[(TX + 70) % 128];
}
