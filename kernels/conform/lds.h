// Kernels that report where their LDS is and whether it keeps what is written to it.
//
// A report is: the packet's LDS size, a count of the work-items that finished, the number of regions, and then the
// address, size and alignment of each region. Words 28 and 29 have the first byte that read back wrong: its group, its
// offset in LDS, what was written and what was read.
#pragma once

#include "observe.h"

struct Region {
  volatile u8* bytes;
  u32 size, align;
};

template <class T>
DEVICE_INLINE Region region(T& variable, u32 align = alignof(T)) {
  return {(volatile u8*)&variable, sizeof variable, align};
}

DEVICE_INLINE u8 pattern(u32 region, u32 index) { return index * 7 + (index >> 8) + region * 31 + group_id() * 13; }

// Every region is written whole before any is read, and each byte is read by another work-item than wrote it.
static __device__ __noinline__ void exercise(u32* out, const Region* regions, u32 count) {
  for (u32 r = 0; r < count; ++r)
    for (u32 i = item_id(); i < regions[r].size; i += group_width()) regions[r].bytes[i] = pattern(r, i);
  sync_group();
  dawdle(4);
  u64 wrong = ~0ULL;
  for (u32 r = 0; r < count; ++r) {
    for (u32 i = group_width() - 1 - item_id(); i < regions[r].size; i += group_width()) {
      const u8 value = regions[r].bytes[i];
      const u64 key = u64{group_id()} << 48 | u64{(u32)(u64)&regions[r].bytes[i]} << 16 | pattern(r, i) << 8 | value;
      if (value != pattern(r, i) && key < wrong) wrong = key;
    }
  }
  if (wrong != ~0ULL) note_least(&out[28], wrong);
  atomic_add(&out[1], 1U);
  if ((group_id() | item_id()) != 0) return;
  out[0] = packet_word(7);
  out[2] = count;
  for (u32 r = 0; r < count; ++r) {
    // The low half of a flat LDS address is the offset.
    out[3 + 3 * r] = (u32)(u64)regions[r].bytes;
    out[4 + 3 * r] = regions[r].size;
    out[5 + 3 * r] = regions[r].align;
  }
}

template <class... Regions>
DEVICE_INLINE void report(u32* out, Regions... list) {
  const Region regions[] = {list...};
  exercise(out, regions, sizeof...(list));
}

#define DYNAMIC_LDS(name, align) extern __shared__ __attribute__((aligned(align))) u8 name[]

KERNEL static_mixed(u32* out, u32) {
  __shared__ u8 bytes[3];
  __shared__ double reals[5];
  __shared__ u16 halves[7];
  __shared__ u32 word;
  report(out, region(bytes), region(reals), region(halves), region(word));
}

KERNEL static_bytes(u32* out, u32) {
  __shared__ u8 one[1], two[2], many[1001];
  report(out, region(one), region(two), region(many));
}

KERNEL static_over_aligned(u32* out, u32) {
  __shared__ u8 small[5];
  __shared__ __attribute__((aligned(256))) u8 page[10];
  __shared__ __attribute__((aligned(64))) u8 line[70];
  report(out, region(small), region(page, 256), region(line, 64));
}

KERNEL static_large(u32* out, u32 size) {
  __shared__ u32 large[12288];
  DYNAMIC_LDS(after_large, 4);
  report(out, region(large), Region{after_large, size, 4});
}

KERNEL dynamic_only(u32* out, u32 size) {
  DYNAMIC_LDS(alone, 1);
  report(out, Region{alone, size, 1});
}

#define DYNAMIC_AFTER_STATIC(align)                                   \
  KERNEL dynamic_##align(u32* out, u32 size) {                        \
    __shared__ u8 fixed[5];                                           \
    DYNAMIC_LDS(aligned_##align, align);                              \
    report(out, region(fixed), Region{aligned_##align, size, align}); \
  }
DYNAMIC_AFTER_STATIC(1)
DYNAMIC_AFTER_STATIC(2)
DYNAMIC_AFTER_STATIC(4)
DYNAMIC_AFTER_STATIC(8)
DYNAMIC_AFTER_STATIC(16)
DYNAMIC_AFTER_STATIC(32)
DYNAMIC_AFTER_STATIC(64)
DYNAMIC_AFTER_STATIC(128)
DYNAMIC_AFTER_STATIC(256)

KERNEL dynamic_aliases(u32* out, u32 size) {
  __shared__ u8 fixed[5];
  DYNAMIC_LDS(first, 1);
  DYNAMIC_LDS(second, 32);
  DYNAMIC_LDS(third, 4);
  report(out, region(fixed), Region{first, size, 32}, Region{second, 0, 32}, Region{third, 0, 32});
}

static __device__ __noinline__ Region callee_dynamic(u32 size) {
  DYNAMIC_LDS(in_callee, 64);
  return {opaque((u8*)in_callee), size, 64};
}
static __device__ __noinline__ Region callee_static() {
  __shared__ u64 owned[9];
  return region(*opaque(&owned));
}
static __device__ __noinline__ Region callee_of_callee() {
  __shared__ u16 deep[11];
  return region(*opaque(&deep));
}
static __device__ __noinline__ Region outer_callee() {
  Region inner = callee_of_callee();
  inner.size = opaque(inner.size);
  return inner;
}
static __device__ __noinline__ Region called_indirectly() {
  __shared__ u32 hidden[6];
  return region(*opaque(&hidden));
}

KERNEL dynamic_in_callee(u32* out, u32 size) {
  __shared__ u8 fixed[5];
  report(out, region(fixed), callee_dynamic(size));
}

KERNEL static_in_callee(u32* out, u32) { report(out, callee_static()); }

// The same callee, in a kernel with another frame.
KERNEL static_in_shared_callee(u32* out, u32) {
  __shared__ __attribute__((aligned(32))) u8 own[100];
  report(out, region(own, 32), callee_static(), outer_callee());
}

KERNEL static_behind_pointer(u32* out, u32) {
  __shared__ u8 own[3];
  report(out, region(own), opaque(&called_indirectly)());
}

KERNEL lds_atomics(u32* out) {
  __shared__ u32 total;
  if (item_id() == 0) total = 0;
  sync_group();
  atomic_add(&total, item_id() + group_id());
  sync_group();
  if (item_id() == group_width() - 1) out[group_id()] = total;
}

// Two arrays that are never live together, which the plugin overlays.
KERNEL lds_phases(u32* out) {
  __shared__ u32 first[256], second[256];
  first[item_id()] = item_id() * 3;
  sync_group();
  const u32 value = first[255 - item_id()];
  sync_group();
  second[item_id()] = value + 1;
  sync_group();
  out[item_id()] = second[(item_id() + 100) % 256];
}
