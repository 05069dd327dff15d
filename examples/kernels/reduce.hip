// Each group of 256 sums its part of `in`. It has both static and dynamic LDS, and needs no ROCm header.
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

__attribute__((device)) static void sync_group() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

extern "C" __global__ void reduce(const float* in, float* out, unsigned count) {
  __shared__ float quarters[4];
  extern __shared__ float values[];
  const unsigned item = __builtin_amdgcn_workitem_id_x(), group = __builtin_amdgcn_workgroup_id_x();
  const unsigned size = __builtin_amdgcn_workgroup_size_x(), index = group * size + item;

  values[item] = index < count ? in[index] : 0;
  sync_group();
  if (item < 4) {
    float sum = 0;
    for (unsigned i = item; i < size; i += 4) sum += values[i];
    quarters[item] = sum;
  }
  sync_group();
  if (item == 0) out[group] = quarters[0] + quarters[1] + quarters[2] + quarters[3];
}
