// Device variables that lie side by side. A comment that starts with @ marks a line that a finding has to name.
#include "../../device.h"

__device__ u32 before[64], middle[64], after[64];
__device__ u8 three[3];
__device__ u64 wide;

KERNEL store(u32* /*out*/, int first) {
  middle[first + static_cast<int>(global_id())] = 7;  // @store
}

KERNEL load(u32* out, int first) { out[global_id()] = middle[first + static_cast<int>(global_id())]; }

KERNEL store_byte(u32* /*out*/, int index) { three[index] = 1; }

// The constants that a compiler makes of these point into the neighbours, and one instruction reaches several arrays.
KERNEL look_alikes(u32* out, int one) {
  const int i = one + static_cast<int>(item_id());
  const u32* const either = i <= 32 ? &before[i + 31] : &middle[i - 33];
  u32 sum = middle[i - 1] + middle[64 - i] + *either + three[i % 3] + three[one + 1] + wide;
  if (i > 32) sum += after[i - 33];
  for (const u32* p = after + 64; p != after + 64 - i;) sum += *--p;
  out[i - 1] = sum;
}
