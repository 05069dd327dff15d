// A HIP program that knows nothing of aqlet, and has a bug that hardware hides: it asks for too little LDS.
//   hipcc -g --offload-arch=gfx90a plain_hip.hip -o plain_hip
//   aqlet exec -- ./plain_hip            names the line, and the size that would do
//   aqlet exec -- ./plain_hip fixed
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void reverse(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = threadIdx.x;
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

int main(int argc, char**) {
  constexpr int kCount = 100;
  int *values = nullptr, first = 0;
  if (hipMalloc(&values, kCount * sizeof(int))) return 1;
  const size_t shared_bytes = argc == 1 ? kCount : kCount * sizeof(int);
  reverse<<<1, kCount, shared_bytes>>>(values);
  if (hipMemcpy(&first, values, sizeof first, hipMemcpyDeviceToHost)) return 1;
  std::printf("The first value is %d\n", first);
}
