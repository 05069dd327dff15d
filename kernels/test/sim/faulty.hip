// Kernels with one fault each. A comment that starts with @ marks a line that a finding has to name.
#include "portable/portable.h"

#define ENTRY(name) extern "C" __global__ void name(u32* out, u32 n)
typedef unsigned char u8;

ENTRY(fill_dynamic) {
  extern __shared__ float values[];
  values[TX] = 1.0f;  // @fill
  SYNC();
  out[GID] = values[0];
}

ENTRY(two_overruns) {
  __shared__ volatile u32 fixed[4];
  extern __shared__ u32 words[];
  fixed[TX % 4] = 1;
  words[TX] = 1;
  SYNC();
  out[GID] = words[2 * TX] + 7;
}

ENTRY(below_zero) {
  extern __shared__ u32 words[];
  words[int(TX - n)] = 1;
}

NOINLINE void store_through(u32* pointer) { *pointer = 1; }
ENTRY(overrun_in_callee) {
  extern __shared__ u32 words[];
  store_through(&words[n]);
}

// The reader is the first wave if n is 0, and the last if it is 1.
ENTRY(read_races) {
  __shared__ volatile u32 words[2];
  if (TX < 2) words[TX] = 0;
  SYNC();
  if (TX == (n ? 0 : 200)) words[1] = 5;     // @write
  if (TX == (n ? 200 : 0)) *out = words[1];  // @read
}

ENTRY(one_byte_races) {
  __shared__ __attribute__((aligned(4))) volatile u8 bytes[8];
  if (TX < 8) bytes[TX] = 0;
  SYNC();
  if (TX == (n ? 0 : 200)) bytes[6] = 5;
  if (TX == (n ? 200 : 0)) *out = ((volatile u32*)bytes)[1];
}

ENTRY(race_decides_address) {
  __shared__ volatile u32 index;
  if (TX == 200) index = 0;
  if (TX == 0) out[index] = 1;
}

ENTRY(writes_race) {
  __shared__ volatile u32 last;
  last = TX;
}

ENTRY(second_barrier_missing) {
  __shared__ u32 tile[256];
  u32 sum = 0;
#pragma nounroll
  for (u32 round = 0; round < n; ++round) {
    tile[TX] = round + TX;
    SYNC();
    sum += tile[255 - TX];
  }
  out[TX] = sum;
}

ENTRY(cleared_while_counting) {
  __shared__ u32 total;
  if (TX == (n ? 0 : 200)) total = 0;
  if (TX == 100) ATOMIC_ADD(&total, 1u);
}

ENTRY(written_after_the_flag) {
  __shared__ u32 flag;
  __shared__ volatile u32 data;
  if (TX == 0) flag = data = 0;
  SYNC();
  if (TX == (n ? 0 : 200)) {
    __hip_atomic_store(&flag, 1u, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
    data = 5;
  }
  if (TX == (n ? 200 : 0)) {
    while (__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) continue;
    *out = data;
  }
}

// Only the first n words are written.
__device__ inline u32 half_written(u32 n) {
  __shared__ u32 words[128];
  if (TX < n) words[TX] = TX;
  SYNC();
  return words[TX];  // @load
}
ENTRY(stored) { out[TX] = half_written(n) * 3 + 1; }  // @store
ENTRY(stored_as_float) { out[TX] = bits<u32>(SQRT(float(half_written(n))) + 2.0f); }
ENTRY(decides_address) { out[half_written(n) % 128] = 1; }
ENTRY(decides_branch) {
  if (half_written(n) + 5 == 12345) out[TX] = 1;
}
ENTRY(copied_then_stored) {
  __shared__ u32 copy[128];
  copy[TX] = half_written(n);
  SYNC();
  out[TX] = copy[TX ^ 1];
}
ENTRY(decides_scalar_branch) {
  __shared__ volatile u32 count;
  if (n > 1000) count = 1;
  if (__builtin_amdgcn_readfirstlane(count) == 3) *out = 1;
}
ENTRY(three_bytes_of_four) {
  __shared__ __attribute__((aligned(4))) volatile u8 bytes[4];
  bytes[0] = bytes[1] = bytes[3] = 1;
  *out = *(volatile u32*)bytes;
}
ENTRY(never_cleared) {
  __shared__ u32 total;
  ATOMIC_ADD(&total, 1u);
  SYNC();
  *out = total;
}
// What the first group wrote is of no use to the second.
ENTRY(left_by_another_group) {
  __shared__ volatile u32 word;
  if (BX == 0) word = 1;
  out[BX] = word;
}

ENTRY(private_overrun) {
  volatile u32 words[8];
  words[n] = 1;  // @private
}

NOINLINE u32 descend(u32 depth) {
  volatile u32 frame[16];
  frame[depth % 16] = depth;
  return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 16];
}
ENTRY(recursion) { *out = descend(n); }

ENTRY(traps) {
  if (GID >= n) __builtin_trap();  // @trap
  out[GID] = 1;
}

ENTRY(wild_call) { ((void (*)())(u64)n)(); }
ENTRY(misaligned_atomic) { ATOMIC_ADD((u32*)((char*)out + n + TX), 1u); }
