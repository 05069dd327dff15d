// Small kernels for the tests that write packets themselves.
#include "portable/portable.h"

#define ENTRY extern "C" __global__ void
#define LOAD(p) __hip_atomic_load(p, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM)
#define STORE(p, v) __hip_atomic_store(p, v, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM)

ENTRY nothing() {}
ENTRY put(u32* out, u32 value) { STORE(&out[GID], value); }
ENTRY copy(u32* out, const u32* in) { out[GID] = in[GID]; }
ENTRY count(u32* total) { ATOMIC_ADD(total, 1u); }
// Gives the digits of `log` in the order in which the dispatches ran.
ENTRY append(u32* log, u32 digit) { *log = *log * 10 + digit; }
ENTRY abort_kernel() { __builtin_trap(); }

// words[1] says that the kernel has started.
ENTRY wait_for(u32* words) {
  STORE(&words[1], 1u);
  while (LOAD(&words[0]) == 0) __builtin_amdgcn_s_sleep(1);
}
ENTRY spin_for(u32* words) {
  STORE(&words[1], 1u);
  while (LOAD(&words[0]) == 0) continue;
}

// Reads its packet and its queue only once it is told to go on.
ENTRY describe_self(u32* words, u64* out) {
  STORE(&words[1], 1u);
  while (LOAD(&words[0]) == 0) __builtin_amdgcn_s_sleep(1);
  out[0] = ((const volatile u32*)__builtin_amdgcn_dispatch_ptr())[3];
  out[1] = ((const volatile u64*)__builtin_amdgcn_queue_ptr())[4];
}

// As hostcall does.
ENTRY call_host(u32* words) {
  STORE(&words[1], 1u);
  __builtin_amdgcn_s_sendmsg(1, 0);
  while (LOAD(&words[0]) == 0) __builtin_amdgcn_s_sleep(1);
}

// Every group waits until all have arrived.
ENTRY meet(u32* arrived) {
  if (TX == 0) ATOMIC_ADD(arrived, 1u);
  while (LOAD(arrived) != NBX) continue;
}

// One store for each work-item, `stride` words apart. Group `slow` first goes `rounds` times round a loop.
ENTRY scatter(u32* out, int stride, u32 slow, u32 rounds) {
  for (u32 i = 0; BX == slow && i < rounds; ++i) asm volatile("");
  out[long(GID) * stride] = 1;
}
ENTRY count_each(u32** counters) { ATOMIC_ADD(counters[GID], 1u); }

ENTRY group_ids(u32* out) { ATOMIC_ADD(&out[BY * 4 + BX], 1u); }

ENTRY through_lds(u32* out) {
  extern __shared__ u32 words[];
  words[TX] = GID;
  SYNC();
  out[GID] = words[TX ^ 1];
}

ENTRY through_scratch(u32* out, u32 index) {
  volatile u32 words[8];
  words[index] = GID;
  SYNC();
  out[GID] = words[index];
}

struct Large {
  u32 words[100];
};
ENTRY pick_word(u32* out, Large large, u32 index) { *out = large.words[index]; }
ENTRY last_word(u32* out, Large large) { *out = large.words[99]; }
