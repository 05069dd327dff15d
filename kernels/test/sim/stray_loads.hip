// Loads from just past the end of LDS, as a compiler makes them when it hoists one above the test of its index.
#include "../../device.h"

#define ENTRY(name) KERNEL name(u32* out, u32 n)

extern __shared__ __attribute__((aligned(16))) u32 words[];

// The next work-item's number, or 7 if that is not below `n`. The load is made either way.
DEVICE_INLINE u32 next_number(u32 n) {
  words[item_id()] = item_id();
  sync_group();
  const u32 next = ((volatile u32*)words)[item_id() + 1];
  const u32 wanted = 0U - (item_id() + 1 < n);
  return (next & wanted) | (7 & ~wanted);
}

ENTRY(neighbour) { out[global_id()] = next_number(n); }

ENTRY(copied_within_lds) {
  const u32 next = next_number(n);
  sync_group();
  words[item_id()] = next;
}

ENTRY(as_an_index) { out[global_id()] = ((volatile u32*)words)[next_number(n)]; }

ENTRY(as_a_condition) {
  if (next_number(n) == 5) out[global_id()] = 1;
}

// There are 61 words.
ENTRY(last_quad) {
  using Quad = u32 __attribute__((ext_vector_type(4)));
  words[item_id()] = item_id();
  sync_group();
  const Quad last = ((volatile Quad*)words)[15];
  const u32 second = 0U - n;
  if (item_id() == 0) *out = (last.x & ~second) | (last.y & second);
}

ENTRY(zeros_from_nowhere) {
  u32 address;
  asm("v_mov_b32 %0, 0xf00000" : "=v"(address));
  auto* const nowhere = (volatile __attribute__((address_space(3))) u32*)(u64)address;
  nowhere[item_id()] = 5;
  out[global_id()] = nowhere[item_id()] + 1;
}

ENTRY(wild_index) { out[global_id()] = words[n]; }
