// Kernels that need the host. They are compiled with HIP's headers and the device libraries.
#include <hip/hip_runtime.h>

extern "C" {

__global__ void greet(int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id < count)
    printf("item %d of %u: %s %.2f %#llx\n", id, count, "a string that is longer than one fragment of seven words is",
           id * 0.5, 1ULL << 40);
}

__global__ void hostile(int* count) { printf("%s%n|%99999999d|%s %s %s\n", "x", count, 1); }

__global__ void check_positive(int value) { assert(value > 0); }

// What device malloc calls when its heap needs to grow.
__device__ unsigned long __ockl_devmem_request(unsigned long address, unsigned long size);
__global__ void ask_for_memory(unsigned long* out) { *out = __ockl_devmem_request(0, 4096) + 1; }
}
