// What the conformance kernels share. Outputs start poisoned, so a count is what a kernel has added to the poison.
#pragma once

#include "../device.h"

#define CONSTANT __attribute__((address_space(4)))

// Hides a value from the optimiser, which would otherwise answer from what it assumes.
template <class T>
DEVICE_INLINE T opaque(T value) {
  asm volatile("" : "+v"(value));
  return value;
}

DEVICE_INLINE u32 packet_word(u32 index) { return ((const u32 CONSTANT*)__builtin_amdgcn_dispatch_ptr())[index]; }

// From the packet, so that only the cases about hidden arguments depend on those.
DEVICE_INLINE u32 group_width() { return packet_word(1) & 0xffff; }

// Keeps the least `key` that any work-item has. Keys are below the poison, and say where something was wrong.
DEVICE_INLINE void note_least(u32* two_words, u64 key) {
  __hip_atomic_fetch_min((u64*)two_words, key, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// Long enough for other waves to run in between, and bounded, because no GPU promises that they will.
DEVICE_INLINE void dawdle(u32 naps) {
  for (u32 i = 0; i < naps; ++i) __builtin_amdgcn_s_sleep(4);
}

DEVICE_INLINE void report_wave(u32* out) {
  const u32 lane = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
  out[2 * item_id()] = lane;
  out[2 * item_id() + 1] = __builtin_popcountll(__builtin_amdgcn_ballot_w64(true));
}
