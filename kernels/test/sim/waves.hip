// Kernels whose waves differ in their waits and barriers. Each takes `out` and `in`, of 1,024 words, and a number, and
// runs as 256 work-items. A line that a finding must name ends with a mark.
#include "../../device.h"

// All the waves of 64 work-items are one team, at either wave size.
DEVICE_INLINE u32 team() { return __builtin_amdgcn_readfirstlane(item_id()) / 64; }

// So that barriers are not merged, as they are when nothing stands between them.
#define STEP(value) asm volatile("v_xor_b32 %0, " #value ", %0" : "+v"(sum))

// Where the barrier is in a function of its own, the calls tell two of them apart.
__device__ __noinline__ void meet() { sync_group(); }

#if defined(__GFX9__) || defined(__GFX10__)
#define LOAD_WORD "global_load_dword"
#else
#define LOAD_WORD "global_load_b32"
#endif

// The compiler does not know that this is a load.
KERNEL use_before_wait(u32* out, const u32* in, u32) {
  u32 value;
  asm volatile(LOAD_WORD " %0, %1, off" : "=v"(value) : "v"(in + item_id()) : "memory");  // @load
  u32 result = value * 2 + 1;                                                             // @use
  asm volatile("s_waitcnt 0" : "+v"(result) : : "memory");
  out[item_id()] = result;
}

KERNEL one_team_skips(u32* out, const u32*, u32 rounds) {
  u32 sum = 0;
  for (u32 round = 0; round < rounds; ++round) {
    meet();
    STEP(1);
    if (team() != 1) meet();  // @skipped
    STEP(2);
    meet();  // @common
  }
  out[item_id()] = sum;
}

KERNEL uneven_loops(u32* out, const u32*, u32) {
  u32 sum = 0;
  for (u32 round = team(); round < 4; ++round) {
    STEP(1);
    sync_group();  // @inside
  }
  STEP(2);
  sync_group();  // @after
  out[item_id()] = sum;
}

KERNEL returns_early(u32* out, const u32*, u32 rounds) {
  u32 sum = 0;
  for (u32 round = 0; round < rounds; ++round) {
    if (team() == round) return;
    STEP(1);
    sync_group();
  }
  out[item_id()] = sum;
}

// Half of the waves run one barrier behind, and the others make up for it. Then some return.
KERNEL ping_pong(u32* out, const u32*, u32 rounds) {
  u32 sum = 0;
  if (team() >= 2) sync_group();
  for (u32 round = 0; round < rounds; ++round) {
    STEP(1);
    sync_group();
    if (team() == 3 && round == 1) return;
    STEP(2);
    sync_group();
  }
  STEP(3);
  if (team() < 2) sync_group();
  STEP(4);
  sync_group();
  if (team() >= 2) return;
  STEP(5);
  sync_group();
  out[item_id()] = sum;
}

KERNEL producer_and_consumers(u32* out, const u32* in, u32 rounds) {
  __shared__ u32 stage[2][64];
  u32 sum = 0;
  if (team() == 0) {
    for (u32 round = 0; round < rounds; ++round) {
      stage[round % 2][item_id()] = in[round * 64 + item_id()];
      sync_group();
    }
    return;
  }
  for (u32 round = 0; round < rounds; ++round) {
    sync_group();
    sum += stage[round % 2][item_id() % 64];
  }
  out[item_id()] = sum;
}

#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
// Only the team `copier` copies, and the others read what it has copied.
template <bool Waits>
DEVICE_INLINE void share_copy(u32* out, const u32* in, u32 copier) {
  __shared__ u32 copied[64];
  if (team() == copier) {
    auto* const to = (__attribute__((address_space(3))) void*)copied;
    __builtin_amdgcn_global_load_lds(const_cast<u32*>(in) + item_id(), to, 4, 0, 0);  // @copy
    if (Waits) asm volatile("s_waitcnt vmcnt(0)" : : : "memory");
  }
  asm volatile("s_barrier\n s_waitcnt vmcnt(0)" : : : "memory");
  out[item_id()] = copied[item_id() % 64];  // @read
}
KERNEL waits_after_barrier(u32* out, const u32* in, u32 copier) { share_copy<false>(out, in, copier); }
KERNEL waits_before_barrier(u32* out, const u32* in, u32 copier) { share_copy<true>(out, in, copier); }

// No barrier keeps the copy from the other waves' reads.
KERNEL copies_over_what_is_read(u32* out, const u32* in, u32 copier) {
  __shared__ u32 tile[64];
  if (team() == 0) tile[item_id()] = 7;
  sync_group();
  out[global_id()] = ((volatile u32*)tile)[item_id() % 64];
  if (team() != copier) return;
  __builtin_amdgcn_global_load_lds(const_cast<u32*>(in), (__attribute__((address_space(3))) void*)tile, 4, 0, 0);
}
#endif

// What compilers must keep apart: a product and its uses, and moves between lanes.
KERNEL products_and_lanes(u32* out, const u32* in, u32 rounds) {
  using Halves4 = _Float16 __attribute__((ext_vector_type(4)));
  using Halves8 = _Float16 __attribute__((ext_vector_type(8)));
  using Halves16 = _Float16 __attribute__((ext_vector_type(16)));
  using Floats4 = float __attribute__((ext_vector_type(4)));
  using Floats16 = float __attribute__((ext_vector_type(16)));
  u32 value = in[item_id()];
  for (u32 round = 0; round < rounds; ++round) {
    const auto factor = static_cast<_Float16>(value % 7);
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
    const Floats4 small = __builtin_amdgcn_mfma_f32_4x4x4f16(Halves4(factor), Halves4(factor), Floats4(1), 0, 0, 0);
    const Floats4 middle = __builtin_amdgcn_mfma_f32_16x16x4f32(small.x, small.w, small, 0, 0, 0);
    const Floats16 large =
        __builtin_amdgcn_mfma_f32_32x32x8f16(Halves4(middle.y), Halves4(factor), Floats16(0), 0, 0, 0);
    value += u32(__builtin_amdgcn_mfma_f64_4x4x4f64(large[9], 2.0, 0.0, 0, 0, 0));
    value = __builtin_amdgcn_udot4(value, value, 1, false) ^ round;
#elif defined(__GFX11__)
    const Halves16 first =
        __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(Halves16(factor), Halves16(factor), Halves16(0), false);
    value += u32(__builtin_amdgcn_wmma_f16_16x16x16_f16_w32(first, first, first, false)[0]);
#elif defined(__GFX12__)
    const Halves8 first =
        __builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(Halves8(factor), Halves8(factor), Halves8(0));
    value += u32(__builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(first, first, first)[0]);
#endif
    value += __builtin_amdgcn_update_dpp(0, value, 0x111, 15, 15, true);
    value += __builtin_amdgcn_update_dpp(0, value, 0x112, 15, 15, true);
    value += __builtin_amdgcn_readlane(value, __builtin_amdgcn_readfirstlane(value * 3));
    out[__builtin_amdgcn_readfirstlane(value % 2) * 256 + item_id()] = u32(1000 / float(value | 1));
  }
}
