// One lane's printf through the hostcall buffer that has phases in place of stacks.
#include "../device.h"

// The device library's variable by which the host knows this layout.
__device__ __attribute__((used)) u64 last_signal_time;

struct Header {
  u64 active_lanes;
  u32 service;
};
struct Control {
  u32 *device_phases, *host_phases, *claimed;
  Header* headers;
  u64 (*payloads)[64][8];
  u64 doorbell, count;
};

// It rings no doorbell, as a wave may not, and uses the last packet.
KERNEL say(u64 number) {
  constexpr u32 kPrintf = 2;
  constexpr u64 kBegin = 1, kEnd = 2, kWords = 3, kFormat = '%' | 'd' << 8 | '\n' << 16;
  const Control& buffer = *((Control* const __attribute__((address_space(4)))*)__builtin_amdgcn_implicitarg_ptr())[10];
  const u64 index = buffer.count - 1;
  if (buffer.claimed[index / 32] != 0) __builtin_trap();
  buffer.headers[index] = {1, kPrintf};
  u64* const words = buffer.payloads[index][0];
  words[0] = kBegin | kEnd | kWords << 5, words[1] = 0, words[2] = kFormat, words[3] = number;
  const u32 phase = buffer.device_phases[index] ^ 1;
  atomic_store(&buffer.device_phases[index], phase);
  while (atomic_load(&buffer.host_phases[index]) != phase) __builtin_amdgcn_s_sleep(1);
}
