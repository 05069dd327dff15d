// Kernels that report their arguments.
#pragma once

#include "observe.h"

// One group of 64 runs these. The report is: the two bytes around the value, the segment's address, the value as the
// compiler reads it from byte 16, and from byte 8192 the raw segment.
static __device__ __noinline__ void copy_bytes(u8* to, const u8* from, u32 count) {
  for (u32 i = item_id(); i < count; i += 64) to[i] = from[i];
}

DEVICE_INLINE void report_segment(u8* out, u8 before, u8 after, u32 segment_size) {
  const auto* segment = (const u8*)__builtin_amdgcn_kernarg_segment_ptr();
  out[0] = before;
  out[1] = after;
  ((u64*)out)[1] = opaque((u64)segment);
  copy_bytes(out + 8192, segment, segment_size);
}

#define ECHO(name, Type)                                                   \
  KERNEL echo_##name(u8* out, u8 before, Type value, u8 after, u32 size) { \
    report_segment(out, before, after, size);                              \
    copy_bytes(out + 16, (const u8*)&value, sizeof value);                 \
  }
#define ECHO_VECTOR(name, Element, count)                                \
  using Vector_##name = Element __attribute__((ext_vector_type(count))); \
  ECHO(name, Vector_##name)
#define ECHO_STRUCT(name, align, members) \
  struct alignas(align) Struct_##name {   \
    members;                              \
  };                                      \
  ECHO(name, Struct_##name)

ECHO(bool, bool)
ECHO(i8, signed char)
ECHO(u16, u16)
ECHO(i32, int)
ECHO(u64, u64)
ECHO(f16, _Float16)
ECHO(f32, float)
ECHO(f64, double)
ECHO(pointer, void*)

ECHO_VECTOR(char2, char, 2)
ECHO_VECTOR(char4, char, 4)
ECHO_VECTOR(short3, short, 3)
ECHO_VECTOR(half4, _Float16, 4)
ECHO_VECTOR(int2, int, 2)
ECHO_VECTOR(float3, float, 3)
ECHO_VECTOR(float4, float, 4)
ECHO_VECTOR(double2, double, 2)
ECHO_VECTOR(int8, int, 8)
ECHO_VECTOR(float16, float, 16)

ECHO_STRUCT(three_bytes, 1, u8 bytes[3])
ECHO_STRUCT(odd_halves, 2, u16 halves[13])
ECHO_STRUCT(padded, 8, u8 first; double second; u16 third)
ECHO_STRUCT(with_pointer, 8, void* pointer; u32 count)
ECHO_STRUCT(nested, 8, u8 tag; Struct_padded inner[2])
ECHO_STRUCT(aligned_32, 32, u32 word)
ECHO_STRUCT(aligned_64, 64, u32 word)
ECHO_STRUCT(aligned_256, 256, u32 word)
ECHO_STRUCT(bytes_1024, 4, u32 words[256])
ECHO_STRUCT(bytes_3600, 4, u32 words[900])

#define FIVE(n) u8 a##n, u64 b##n, u16 c##n, u32 d##n, u8 e##n
#define STORE_FIVE(n) \
  out[5 * n] = a##n, out[5 * n + 1] = b##n, out[5 * n + 2] = c##n, out[5 * n + 3] = d##n, out[5 * n + 4] = e##n
KERNEL forty_arguments(u64* out, FIVE(0), FIVE(1), FIVE(2), FIVE(3), FIVE(4), FIVE(5), FIVE(6), FIVE(7)) {
  STORE_FIVE(0), STORE_FIVE(1), STORE_FIVE(2), STORE_FIVE(3), STORE_FIVE(4), STORE_FIVE(5), STORE_FIVE(6),
      STORE_FIVE(7);
}

// Reports the hidden block, then at word 64 the LDS aperture as the wave sees it, and at 66 the two in its queue. A
// pointer that escapes keeps every entry declared. Following a wrong queue pointer would fault, so that is optional.
KERNEL hidden_block(u32* out, u32 size, u32 follows) {
  extern __shared__ u8 declares_its_size[];
  const auto* hidden = opaque((const u32*)__builtin_amdgcn_implicitarg_ptr());
  if ((item_id(0) | item_id(1) | item_id(2) | group_id(0) | group_id(1) | group_id(2)) != 0) return;
  for (u32 i = 0; i < size / 4; ++i) out[i] = hidden[i];
  // From v5 on, LLVM 19 declares the hidden argument for this builtin, but does not read it.
  const u32* queue = opaque((const u32*)__builtin_amdgcn_queue_ptr());
  if (size > 200) queue = ((const u32* const*)hidden)[25];
  out[64] = (u64)opaque(declares_its_size + 0) >> 32;
  out[66] = follows ? queue[17] : 0;
  out[67] = follows ? queue[16] : 0;
}
