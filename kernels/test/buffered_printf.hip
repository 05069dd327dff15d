// printf as -mprintf-kind=buffered compiles it, with the one function that it needs of the device libraries.
#include "../device.h"

extern "C" __device__ int printf(const char* format, ...);

// The buffer starts with the bytes in use and the capacity. Its address is the tenth word of v5's hidden arguments.
extern "C" __device__ __attribute__((used)) char __attribute__((address_space(1))) * __printf_alloc(u32 bytes) {
  using Global = char __attribute__((address_space(1)));
  Global* const buffer = ((Global* const __attribute__((address_space(4)))*)__builtin_amdgcn_implicitarg_ptr())[9];
  u32* const header = (u32*)buffer;
  const u32 start = atomic_add(header, bytes);
  return start + bytes <= header[1] ? buffer + 8 + start : nullptr;
}

KERNEL say(int number, const char* format) {
  printf("%d: %s %.1f\n", number, "text", 0.5);
  if (format) printf(format, number);
}
