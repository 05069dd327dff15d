// Kernels that report how they were dispatched, and small ones for the queue's cases.
#pragma once

#include "observe.h"

// Each work-item adds to its own two words, so one that is missing or that runs twice shows. One that is outside the
// grid notes its group in the first two.
KERNEL identify(u32* out, u32 block_x, u32 block_y, u32 block_z, u32 items_x, u32 items_y, u32 items_z) {
  const u32 x = group_id(0) * block_x + item_id(0), y = group_id(1) * block_y + item_id(1),
            z = group_id(2) * block_z + item_id(2);
  if (x >= items_x || y >= items_y || z >= items_z) {
    const auto part = [](int axis) { return u64{group_id(axis) < 0xfffff ? group_id(axis) : 0xfffff} << 20 * axis; };
    return note_least(out, part(0) | part(1) | part(2));
  }
  u32* const own = out + 2 + 2 * ((z * items_y + y) * items_x + x);
  atomic_add(own, 1 << 30 | item_id(2) << 20 | item_id(1) << 10 | item_id(0));
  atomic_add(own + 1, group_id(0) + 3 * group_id(1) + 7 * group_id(2));
}

KERNEL own_packet(u32* out) {
  for (u32 i = 0; i < 8; ++i) out[i] = packet_word(i);
}

KERNEL wave_shape(u32* out) { report_wave(out); }

// Reports the first wrong word, as its work-item, its index and its value, and then counts the work-items.
template <u32 Words>
DEVICE_INLINE void check_private(u32* out, u32 step) {
  volatile u32 own[Words];
  const u32 id = group_id() * group_width() + item_id();
  for (u32 i = 0; i < Words; i += step) own[i] = id * 4099 + i;
  sync_group();
  for (u32 i = 0; i < Words; i += step) {
    const u32 value = own[i];
    if (value == id * 4099 + i) continue;
    note_least(out, u64{id} << 48 | u64{i} << 32 | value);
    break;
  }
  atomic_add(&out[2], 1U);
}
KERNEL private_small(u32* out, u32 step) { check_private<40>(out, step); }
KERNEL private_large(u32* out, u32 step) { check_private<3000>(out, step); }

static __device__ __noinline__ u32 sum_down(u32 level) {
  const volatile u32 kept = level + item_id();
  return level == 0 ? 0 : sum_down(level - 1) + kept;
}
KERNEL recurse(u32* out, u32 levels) { out[item_id()] = sum_down(levels); }

// These need no hidden argument, so that a packet and its kernargs can be written by hand.
KERNEL slow_store(u32* out, u32 naps, u32 value) {
  dawdle(naps);
  *out = value;
}
KERNEL copy_word(u32* to, const u32* from) { *to = *from; }
KERNEL count(u32* total) { atomic_add(total, 1U); }

__device__ u64 packet_index() __asm("llvm.amdgcn.dispatch.id");

// The log has a count that starts at `first`, and then `room` entries: a value, and the index of the packet.
KERNEL append(u32* log, u32 value, u32 first, u32 room) {
  const u32 at = atomic_add(log, 1U) - first;
  if (at >= room) return;
  log[1 + 2 * at] = value;
  log[2 + 2 * at] = packet_index();
}
