// Built with kernarg preload and waves of 64, each of which applies only to the targets that have it.
#include "observe.h"

KERNEL wave_shape(u32* out) { report_wave(out); }

KERNEL preload_mixed(u64* out, u8 a, u16 b, u32 c, u64 d) { out[0] = a, out[1] = b, out[2] = c, out[3] = d; }

// More than the registers hold, so the last are loaded as usual.
KERNEL preload_overflow(u64* out, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i) {
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g, out[7] = h, out[8] = i;
}

// The group's ID follows the preloaded registers.
KERNEL preload_with_ids(u32* out, u32 base) {
  out[group_id(1) * 3 + group_id(0)] = base + group_id(1) * 3 + group_id(0);
}
