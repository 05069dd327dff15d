// The other unit of rdc_caller.hip. Lowered alone, it would put `row` where that unit has `kept`.
#include "portable/portable.h"

NOINLINE u32 reverse(u32 value) {
  __shared__ u32 row[128];
  row[TX] = value;
  SYNC();
  return row[127 - TX];
}

KERNEL(within_unit) { out[TX] = reverse(in[TX]); }
