// Static LDS variables side by side, for the plugin to lay out and describe.
#include "portable/portable.h"

#define ENTRY(name) extern "C" __global__ void name(u32* out, u32 n)

ENTRY(neighbours) {
  __shared__ volatile u32 left[10], right[10];
  if (TX < 10) left[TX] = right[TX] = 1;
  SYNC();
  if (TX == 0) left[n] = 2;
  SYNC();
  if (TX < 10) out[TX] = right[TX];
}

// The back end moves `own` into LDS, after the plugin has described the frame.
extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(1, 128))) void promoted(u32* out, u32 n) {
  __shared__ volatile u32 first;
  struct {
    u32 whole;
    float part;
  } own[3];
  for (u32 i = 0; i < 3; ++i) own[(n + i) % 3].whole = TX + i, own[i].part = 2;
  if (TX == 0) first = 100;
  SYNC();
  if (TX < 10) out[TX] = first + own[TX % 3].whole + u32(own[n].part);
}

ENTRY(named_race) {
  __shared__ volatile u32 winner;
  winner = TX;
}

ENTRY(named_overrun) {
  __shared__ volatile u32 only[4];
  only[n] = 1;
}

// As a compiler may, this reads 8 bytes for 6.
ENTRY(into_padding) {
  __shared__ __attribute__((aligned(8))) volatile short three[3];
  __shared__ volatile u64 wide;
  wide = three[0] = three[1] = three[2] = 1;
  u64 loaded;
  asm volatile("ds_read_b64 %0, %1\n s_waitcnt 0" : "=v"(loaded) : "v"((u32)(u64)three));
  *out = short(loaded >> 32);
}
