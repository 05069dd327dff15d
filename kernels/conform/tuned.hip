// Built with kernarg preload and waves of 64, each of which applies only to the targets that have it.
#include "observe.h"

// The first argument, from memory. A device that fails to preload it can then still say what it did.
template <class T>
DEVICE_INLINE T* output() {
  return *opaque((T* const*)__builtin_amdgcn_kernarg_segment_ptr());
}

KERNEL wave_shape(u32*) { report_wave(output<u32>()); }

// These report the first argument last.
KERNEL preload_mixed(u64* first, u8 a, u16 b, u32 c, u64 d) {
  u64* const out = output<u64>();
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = (u64)first;
}

// More than the registers hold, so the last are loaded as usual.
KERNEL preload_overflow(u64* first, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i) {
  u64* const out = output<u64>();
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g, out[7] = h, out[8] = i;
  out[9] = (u64)first;
}

// The group's ID follows the preloaded registers.
KERNEL preload_with_ids(u32*, u32 base) {
  if (group_id(0) < 3 && group_id(1) < 2) output<u32>()[group_id(1) * 3 + group_id(0)] = base;
}
