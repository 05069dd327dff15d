// OpenCL's metadata has the declared types, with typedefs resolved.
// RUN: %opencl -O2 -fpass-plugin=%plugin %s -o %t.so && %facts %t.so | FileCheck %s --match-full-lines

// CHECK: k: 0 f32 write
// CHECK-NEXT: k: 8 i8 read
// CHECK-NEXT: k: 16 i32 read
// CHECK-NEXT: k: 24 unknown
// CHECK-NEXT: k: 32 i16 read write escape
typedef uint count;
kernel void k(global float4* out, constant uchar* table, local count* counts, global void* unused, short index) {
  *out = table[index] + counts[index];
}
