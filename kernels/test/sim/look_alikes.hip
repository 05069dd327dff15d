// Correct kernels that look wrong in machine code. Each leaves 1 in `out` if it computed what it should.
// They run as one group of 256, with n = 0 and with n = 1, which swaps the waves that play each part.
#include "portable/portable.h"

#define ENTRY(name) extern "C" __global__ void name(u32* out, u32 n)
#define LOAD(p) __hip_atomic_load(p, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP)
#define STORE(p, v) __hip_atomic_store(p, v, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP)
#define ADD(p, v) __hip_atomic_fetch_add(p, v, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP)
#define EXCHANGE(p, v) __hip_atomic_exchange(p, v, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP)
typedef unsigned char u8;

// Which of four work-items, each in another wave, this is; or -1.
__device__ inline int part(u32 n) { return TX % 64 != 0 ? -1 : n ? 3 - TX / 64 : TX / 64; }

// The compiler reads both words, and then selects.
ENTRY(hoisted_read) {
  __shared__ u32 words[8];
  if (TX == 0) words[5] = 1;
  if (TX == 0 && n > 1) words[6] = 2;
  SYNC();
  u32 value = words[5];
  if (TX + n > 1000) value = words[6];
  *out = value;
}

ENTRY(masked_and_shifted_out) {
  __shared__ __attribute__((aligned(4))) volatile u8 bytes[4];
  bytes[1] = 1;
  const u32 word = *(volatile u32*)bytes;
  *out = (word >> (8 + n / 2) & 0xff) * (TX > 1000 && word == 3 ? 0 : 1);
}

// Partial tiles carry rubbish along, which never comes out.
ENTRY(unused_rubbish) {
  __shared__ u32 first[256], second[256];
  if (TX < 100 + n) first[TX] = TX;
  SYNC();
  second[255 - TX] = first[TX] * 2;
  SYNC();
  const u32 value = second[TX];
  if (TX == 250) *out = value == 10;
}

ENTRY(neighbouring_bytes) {
  __shared__ volatile u8 bytes[256];
  bytes[TX % 64 * 4 + TX / 64] = TX;
  if (bytes[TX % 64 * 4 + TX / 64] == 77) *out = 1;
}

ENTRY(everyone_writes_the_same) {
  __shared__ volatile u32 word;
  word = n + 7;
  *out = word == n + 7;
}

ENTRY(flag_and_fences) {
  __shared__ u32 flag, data;
  if (TX == 0) flag = 0;
  SYNC();
  if (part(n) == 0) {
    data = 41 + n;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __hip_atomic_store(&flag, 1u, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  } else if (part(n) == 3) {
    while (__hip_atomic_load(&flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) __builtin_amdgcn_s_sleep(1);
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    *out = data == 41 + n;
  }
}

// The last wave reads what the first wrote, and is ordered after it only through the two between.
ENTRY(relay) {
  __shared__ u32 turn, data[4];
  if (TX == 0) turn = 0;
  SYNC();
  if (part(n) < 0) return;
  while (LOAD(&turn) != u32(part(n))) continue;
  data[part(n)] = part(n) + 1;
  if (part(n) == 3) *out = data[0] + data[1] + data[2] == 6;
  STORE(&turn, part(n) + 1);
}

ENTRY(flag_in_global_memory) {
  __shared__ u32 data;
  if (part(n) == 0) {
    data = 41 + n;
    STORE(&out[1], 1u);
  } else if (part(n) == 3) {
    while (LOAD(&out[1]) == 0) continue;
    *out = data == 41 + n;
  }
}

ENTRY(last_one_sums) {
  __shared__ u32 arrived, data[4];
  if (TX == 0) arrived = 0;
  SYNC();
  if (part(n) < 0) return;
  data[part(n)] = part(n);
  if (ADD(&arrived, 1u) == 3) *out = data[0] + data[1] + data[2] + data[3] == 6;
}

ENTRY(spin_lock) {
  __shared__ u32 lock, total;
  if (TX == 0) lock = total = 0;
  SYNC();
  if (part(n) >= 0) {
    while (EXCHANGE(&lock, 1u) != 0) continue;
    const u32 before = total;
    __builtin_amdgcn_s_sleep(1);
    total = before + 1;
    STORE(&lock, 0u);
  }
  SYNC();
  *out = total == 4;
}

// No instruction multiplies atomically, so this starts with a load that other waves' updates overlap.
ENTRY(compare_and_swap_loop) {
  __shared__ u32 product;
  if (TX == 0) product = 1;
  SYNC();
  if (part(n) >= 0) {
    u32 seen = __hip_atomic_load(&product, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    while (!__hip_atomic_compare_exchange_strong(&product, &seen, seen * 3, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                                 __HIP_MEMORY_SCOPE_WORKGROUP))
      continue;
  }
  SYNC();
  *out = product == 81;
}

ENTRY(waves_that_end_early) {
  __shared__ u32 data[4];
  if (part(n) >= 0) data[part(n)] = 1;
  if (TX / 64 != 2) return;
  SYNC();
  *out = data[0] & data[1] & data[2] & data[3];
}

// One flat instruction reaches three memories.
NOINLINE u32 load_through(const u32* pointer) { return *pointer; }
NOINLINE u32 twice(u32 value) { return 2 * value; }
NOINLINE u32 thrice(u32 value) { return 3 * value; }
ENTRY(flat_and_indirect) {
  __shared__ u32 shared, right;
  u32 own = 2;
  shared = 1;
  right = 0;
  SYNC();
  const u32 value = load_through(TX % 3 == 0 ? &out[2] : TX % 3 == 1 ? &shared : &own);
  u32 (*volatile call)(u32) = TX % 2 ? thrice : twice;
  if (call(value) == TX % 3 * (2 + TX % 2)) ADD(&right, 1u);
  SYNC();
  *out = right == 256;
}

// Compilers read 16 bytes of this segment of 12, and 32 of the next one of 28.
extern "C" __global__ void twelve_bytes(u32* out, u32 a) { *out = a; }
extern "C" __global__ void twenty_eight_bytes(u32* out, u32 a, u32 b, u32 c, u32 d, u32 e) { *out = a + b + c + d + e; }

// And 8 bytes for these 6, in global memory and in LDS.
ENTRY(widened_loads) {
  __shared__ __attribute__((aligned(8))) volatile short shared[3];
  u64 global, local;
  if (TX >= 32) return;
  for (int i = 0; i < 3; ++i) shared[i] = 1;
#if defined(__GFX9__) || defined(__GFX10__)
  asm volatile("global_load_dwordx2 %0, %1, off\n s_waitcnt 0" : "=v"(global) : "v"(out));
  asm volatile("ds_read_b64 %0, %1\n s_waitcnt 0" : "=v"(local) : "v"((u32)(u64)shared));
#else
  asm volatile("global_load_b64 %0, %1, off\n s_waitcnt 0" : "=v"(global) : "v"(out));
  asm volatile("ds_load_b64 %0, %1\n s_waitcnt 0" : "=v"(local) : "v"((u32)(u64)shared));
#endif
  *out = short(local >> 32) + short(global >> 32);
}
