// Small kernels for the tests of the runtime, the drivers and the command.
#include "../device.h"

KERNEL store(u32* out, u32 value) { out[global_id()] = value; }
KERNEL add(u32* out, u32 amount) { out[global_id()] += amount; }
KERNEL scale(float* values, float factor) { values[global_id()] *= factor; }
KERNEL nothing() {}

// log[0] counts the entries that follow it. Launches that overlap or swap show in the order.
KERNEL append(u32* log, u32 value) { log[++log[0]] = value; }

// tally[thread] counts a thread's steps, and tally[8] those that come out of turn. tally[9] is the last thread to have
// made one, so that a step in the middle of a replay can tell whether another thread's came between.
KERNEL count_step(u32* tally, u32 thread, u32 first, u32 offset) {
  if (tally[thread] != first + offset || (offset != 0 && tally[9] != thread)) ++tally[8];
  tally[9] = thread;
  ++tally[thread];
}

// Holds its queue until the host sets the flag.
KERNEL wait_then_store(const u32* flag, u32* out, u32 value) {
  while (atomic_load(flag) == 0) __builtin_amdgcn_s_sleep(8);
  *out = value;
}

// Tells the host that it waits, and reads the message once the host has set the flag.
KERNEL wait_then_read(const u32* flag, u32* waiting, const u32* message, u32* out) {
  while (atomic_load(flag) == 0) atomic_store(waiting, 1U);
  *out = *message;
}

KERNEL group_size(u32* out, int) { out[global_id()] = block_size(); }

// What the last work-item sees of the launch.
KERNEL geometry(u32* out) {
  if (global_id(0) + 1 != grid_size(0) || global_id(1) + 1 != grid_size(1)) return;
  const auto* hidden = (const u32 __attribute__((address_space(4)))*)__builtin_amdgcn_implicitarg_ptr();
  const auto* packet = (const u32 __attribute__((address_space(4)))*)__builtin_amdgcn_dispatch_ptr();
  out[0] = hidden[0];
  out[1] = hidden[1];
  out[2] = packet[7];
}

KERNEL reverse(u32* values) {
  __shared__ volatile char tag[5];
  extern __shared__ u32 dynamic[];
  if (item_id() == 0) tag[0] = 1;
  dynamic[item_id()] = values[global_id()];
  sync_group();
  values[global_id()] = dynamic[block_size() - 1 - item_id()] * tag[0];
}

struct Mixed {
  char letter;
  double real;
  short numbers[5];
};
KERNEL mixed(double* out, bool flag, Mixed value, long long wide, _Float16 half) {
  *out = flag + value.letter + value.real + value.numbers[4] + wide + static_cast<double>(half);
}

__device__ __noinline__ u32 depth(u32 levels) {
  volatile u32 frame[8] = {levels};
  return levels == 0 ? 0 : depth(levels - 1) + frame[0];
}
KERNEL recurse(u32* out, u32 levels) { *out = depth(levels); }

KERNEL trap() { __builtin_trap(); }

__device__ u32 counter = 5;
namespace tables {
__constant__ float weights[4] = {1, 2, 3, 4};
}
KERNEL use_globals(float* out) { *out = tables::weights[++counter % 4]; }

template <class T>
__global__ void fill(T* out, T value) {
  out[global_id()] = value;
}
template __global__ void fill<float>(float*, float);
template __global__ void fill<int>(int*, int);
