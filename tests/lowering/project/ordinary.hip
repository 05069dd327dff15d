// Needs HIP's headers, and ocml and ockl of the device libraries.
#include <hip/hip_runtime.h>

extern "C" __global__ void reversed_roots(float* values) {
  __shared__ float roots[4];
  roots[threadIdx.x] = cbrtf(values[threadIdx.x]);
  __syncthreads();
  values[threadIdx.x] = roots[blockDim.x - 1 - threadIdx.x];
}
