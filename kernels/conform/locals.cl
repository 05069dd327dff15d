// Reports where the runtime put its __local arguments, in the form that lds.h describes.

__attribute__((noinline)) static void report(__global uint* out, volatile __local uchar** regions, const uint* sizes,
                                             const uint* aligns, uint count) {
  for (uint r = 0; r < count; ++r)
    for (uint i = 0; i < sizes[r]; ++i) regions[r][i] = i * 7 + r * 31;
  for (uint r = 0; r < count; ++r) {
    for (uint i = 0; i < sizes[r]; ++i) {
      const uchar written = i * 7 + r * 31, value = regions[r][i];
      if (value == written) continue;
      const ulong key = (ulong)(uint)(size_t)&regions[r][i] << 16 | written << 8 | value;
      if (key < ((__global ulong*)out)[14]) ((__global ulong*)out)[14] = key;
    }
    out[3 + 3 * r] = (uint)(size_t)regions[r];
    out[4 + 3 * r] = sizes[r];
    out[5 + 3 * r] = aligns[r];
  }
  out[0] = ((__constant uint*)__builtin_amdgcn_dispatch_ptr())[7];
  out[1] += 1;
  out[2] = count;
}

#define TWO_LOCALS(Type)                                                                                      \
  __kernel void local_##Type(__global uint* out, __local uchar* first, __local Type* second, uint first_size, \
                             uint second_size) {                                                              \
    __local uchar fixed[5];                                                                                   \
    volatile __local uchar* regions[] = {fixed, first, (__local uchar*)second};                               \
    const uint sizes[] = {5, first_size, second_size}, aligns[] = {1, 1, sizeof(Type)};                       \
    report(out, regions, sizes, aligns, 3);                                                                   \
  }
TWO_LOCALS(uchar)
TWO_LOCALS(ushort)
TWO_LOCALS(uint)
TWO_LOCALS(float4)
TWO_LOCALS(double16)
