// The last work-item writes one word past `front`, which is where `back` begins unless there is a red zone.
#include "portable/portable.h"

KERNEL(overrun) {
  __shared__ u32 front[128], back[64];
  back[TX] = in[TX];
  SYNC();
  front[TX + 65] = TX;
  SYNC();
  out[TX] = front[TX | 65] + back[63 - TX];
}
