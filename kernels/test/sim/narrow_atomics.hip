// Atomic operations on 8 and 16 bits, which are compiled to operations on a whole word. Work-item i takes element i
// % 3.
#include "../../device.h"

#define FETCH(operation, p, v) __hip_atomic_fetch_##operation(p, v, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

KERNEL add_halves(u16* out) { FETCH(add, &out[item_id() % 3], 1); }
KERNEL add_to_last_half(u16* out) { FETCH(add, &out[2], 1); }
KERNEL set_bits(u8* out) { FETCH(or, &out[4 + item_id() % 3], 1 << item_id() % 8); }
KERNEL add_word(u32* out) { FETCH(add, &out[1], 1); }
KERNEL multiply_word(u32* out, u32 factor) {
  u32* const word = &out[item_id() + 1];
  for (u32 old = *word; !__atomic_compare_exchange_n(word, &old, old * factor, true, 0, 0);) continue;
}

__device__ u16 counts[3], lone_count;
KERNEL in_variables(u16* out) {
  FETCH(add, &counts[item_id() % 3], 1);
  FETCH(add, &lone_count, 1);
  sync_group();
  if (item_id() < 3) out[item_id()] = counts[item_id()] + lone_count;
}

// Only the first `cleared` elements are written first.
KERNEL in_lds(u16* out, u32 cleared) {
  __shared__ u16 sums[3];
  if (item_id() < cleared) sums[item_id()] = 0;
  sync_group();
  FETCH(add, &sums[item_id() % 3], 1);
  sync_group();
  if (item_id() < cleared) out[item_id()] = sums[item_id()];
}
