// Every instantiation of block_sum owns a separate array. Needs no headers:
// build with -nogpuinc -nogpulib. Launch with 256 work-items.
#define DEVICE __attribute__((device))

DEVICE inline void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

template <class T, bool ClosingBarrier>
DEVICE inline T block_sum(T mine) {
  __attribute__((shared)) T part[256];
  unsigned t = __builtin_amdgcn_workitem_id_x();
  part[t] = mine;
  sync();
  for (unsigned step = 128; step; step /= 2) {
    if (t < step) part[t] += part[t + step];
    sync();
  }
  T total = part[0];
  if (ClosingBarrier) sync();
  return total;
}

template <bool ClosingBarrier>
DEVICE inline void variance(float* io) {
  unsigned t = __builtin_amdgcn_workitem_id_x();
  float x = io[t];
  int n = block_sum<int, ClosingBarrier>(x != 0);
  float mean = block_sum<float, ClosingBarrier>(x) / n;
  io[t] = block_sum<double, ClosingBarrier>((x - mean) * (x - mean)) / n;
}

extern "C" int hipLaunchKernel(...);
extern "C" __attribute__((global)) void closed(float* io) { variance<true>(io); }
extern "C" __attribute__((global)) void open_ended(float* io) { variance<false>(io); }
