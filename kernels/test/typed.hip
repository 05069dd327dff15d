// Kernels whose mangled names state their types, and the same ones with no types.
#include "../device.h"

using float4 = float __attribute__((ext_vector_type(4)));

__global__ void scale(float* y, float factor, int n) {
  if (static_cast<int>(global_id()) < n) y[global_id()] *= factor;
}
KERNEL bare_scale(float* y, float factor, int n) {
  if (static_cast<int>(global_id()) < n) y[global_id()] *= factor;
}
__global__ void widths(double* out, u8 small, long long wide, u32 natural, bool flag, _Float16 half, double real) {
  out[0] = small, out[1] = static_cast<double>(wide), out[2] = natural, out[3] = flag, out[4] = half, out[5] = real;
}
__global__ void pointers(float4* vectors, _Float16* halves, const u32* words, void* anything, char* bytes) {}

// The kernels of whole steps.
KERNEL put(u32* out, u32 value) { out[global_id()] = value; }
KERNEL sum(u32* out, const u32* a, const u32* b) { out[global_id()] = a[global_id()] + b[global_id()]; }
KERNEL blend(u32* out, const u32* a, const u32* b, u32 salt) {
  out[global_id()] = out[global_id()] * 3 + a[global_id()] * 5 + (b[global_id()] ^ salt);
}
KERNEL put_wide(u64* out, u64 value) { *out = value; }
