// Kernels that read device memory of which a part may be unwritten. Each takes `out`, `in` and a number. A line that a
// finding must name ends with a mark.
#include "../../device.h"

KERNEL doubles(float* out, const float* in, u32) {
  const float value = in[global_id()];  // @load
  out[global_id()] = value * 2;         // @store
}
KERNEL branches(u32* out, const u32* in, u32) {
  if (in[global_id()] == 7) atomic_add(out, 1U);
}
KERNEL indexes(u32* out, const u32* in, u32) { out[in[global_id()] % 4] = 1; }
KERNEL adds_one_word(u32* out, const u32* __restrict in, u32 index) { out[global_id()] = in[index] + 1; }
KERNEL adds_bytes(u32* out, const u8* in, u32) { out[global_id()] = in[global_id()] + 1; }
KERNEL accumulates(u32*, u32* in, u32) { atomic_add(in + global_id(), 1U); }

KERNEL sums_through_lds(u32* out, const u32* in, u32) {
  __shared__ u32 tile[64];
  tile[item_id()] = in[global_id()];
  sync_group();
  out[global_id()] = tile[item_id()] + tile[63 - item_id()];
}

// The rest use nothing that is unwritten.

// All ones are what unwritten memory holds on a sim: device.
KERNEL fills(u32*, u8* in, u32 bytes) {
  for (u32 i = global_id(); i < bytes; i += grid_size()) in[i] = 0xff;
}
KERNEL exchanges(u32*, u32* in, u32) {
  __hip_atomic_exchange(in + global_id(), ~0U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
KERNEL adds_to_half(u32*, u16* in, u32 index) {
  if (global_id() == 0) atomic_add<u16>(in + index, 1);
}
KERNEL copies(u32* out, const u32* in, u32) { out[global_id()] = in[global_id()]; }
KERNEL repacks(u32* out, const u16* in, u32) {
  __shared__ u16 tile[128];
  for (u32 i = item_id(); i < 128; i += 64) tile[i] = in[i];
  sync_group();
  out[item_id()] = tile[item_id()] | tile[item_id() + 64] << 16;
}
KERNEL discards(u32* out, const u32* in, u32 written) {
  u32 value = in[global_id()] + 5;
  asm volatile("" : "+v"(value));
  out[global_id()] = global_id() < written ? value : 0;
}
