// Kernels whose arrays share bytes. Each reads a cell that it never wrote, if `n` is not 0.
#include "portable/portable.h"

#define FIRST_PHASE                         \
  __shared__ u32 earlier[256];              \
  earlier[TX] = earlier[TX + 128] = in[TX]; \
  SYNC();                                   \
  u32 value = earlier[TX ^ 129];            \
  SYNC()

// The padding of a tile.
KERNEL(padding) {
  FIRST_PHASE;
  __shared__ u32 tile[2][65];
  tile[TX / 64][TX % 64] = value;
  SYNC();
  out[TX] = tile[TX / 64][TX % 64 + (n != 0)];
}

// What one trip writes, the next may read.
KERNEL(carried) {
  FIRST_PHASE;
  __shared__ u32 cells[129];
  for (u32 trip = 0; trip < 3 + n; ++trip) {
    if (trip != 0) value += cells[(TX ^ 64) + (n != 0)];
    SYNC();
    cells[TX] = value;
    SYNC();
  }
  out[TX] = value;
}

// One wave comes to the array well after the other has written it.
KERNEL(late_wave) {
  FIRST_PHASE;
  __shared__ u32 cells[129];
  if (TX < 64) cells[TX] = value;
  if (TX >= 64 && in[TX] != 0) cells[TX] = value + 1;
  SYNC();
  out[TX] = cells[(TX ^ 64) + (n != 0)];
}

// The array that comes first is the one that is misread.
KERNEL(first) {
  __shared__ u32 cells[129], later[256];
  cells[TX] = in[TX];
  SYNC();
  const u32 value = cells[(TX ^ 64) + (n != 0)];
  SYNC();
  later[TX] = value;
  SYNC();
  out[TX] = later[TX ^ 64];
}
