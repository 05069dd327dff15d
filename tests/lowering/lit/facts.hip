// The argument note: each argument's type, and what the kernel may do through each pointer.
// DEFINE: %{check} = %facts %t.so | FileCheck %s --match-full-lines
// RUN: %hip %device -O2 -fpass-plugin=%plugin %s -o %t.so && %{check}
// RUN: llvm-strip --strip-sections %t.so && %{check}
// RUN: %hip %device -O2 -fgpu-rdc -emit-llvm -c -fpass-plugin=%plugin %s -o %t.bc
// RUN: %link --load-pass-plugin=%plugin --gc-sections --lto-partitions=4 %t.bc -o %t.so && %{check}

// A later run sees only unused arguments, and keeps what the first one found.
// RUN: %hip %device -O2 -emit-llvm -c -fpass-plugin=%plugin %s -o %t.bc
// RUN: %link --load-pass-plugin=%plugin %t.bc -o %t.so && %{check}

// Unoptimised code keeps its pointers in memory.
// RUN: %hip %device -O0 -fpass-plugin=%plugin %s -o %t.so && %facts %t.so | FileCheck %s --check-prefix=O0
// O0: scale: 0 unknown read write escape
// O0-NEXT: scale: 8 f32 read write escape
#include "device.h"

// CHECK: scale: 0 f32 read write inferred
// CHECK-NEXT: scale: 8 f32 read write escape
// CHECK-NEXT: scale: 12 i32 read write escape
KERNEL scale(float* y, float a, int n) {
  if (ITEM < n) y[ITEM] *= a;
}

struct Pair {
  int first;
  float second;
};
struct Small {
  unsigned short bits;
};
using Floats = float __attribute__((ext_vector_type(4)));

// CHECK-NEXT: values: 0 bool read write escape
// CHECK-NEXT: values: 1 i8 read write escape
// CHECK-NEXT: values: 2 f16 read write escape
// CHECK-NEXT: values: 4 bf16 read write escape
// CHECK-NEXT: values: 6 unknown read write escape
// CHECK-NEXT: values: 8 f64 read write escape
// CHECK-NEXT: values: 16 f32 read write escape
// CHECK-NEXT: values: 32 unknown read write escape
// CHECK-NEXT: values: 40 i64 read write escape
KERNEL values(bool, char, _Float16, __bf16, Small, double, Floats, Pair, long) {}

// The optimiser loads `bits` as a float, and copies `pairs` as one integer.
// CHECK-NEXT: typed: 0 i32 read inferred
// CHECK-NEXT: typed: 8 f32 write inferred
// CHECK-NEXT: typed: 16 unknown read write
// CHECK-NEXT: typed: 24 unknown read
// CHECK-NEXT: typed: 32 unknown write
// CHECK-NEXT: typed: 40 unknown
KERNEL typed(const int* bits, float* out, Pair* pairs, const Pair* members, void* mixed, double* unused) {
  const int word = bits[ITEM];
  out[ITEM] = __builtin_bit_cast(float, word) * members[ITEM].second;
  pairs[ITEM] = pairs[ITEM + 1];
  ((int*)mixed)[ITEM] = 1;
  ((double*)mixed)[ITEM + 64] = 1;
}

NOINLINE int look(const int* from) { return from[ITEM]; }
NOINLINE void put(int* to) { to[ITEM] = 1; }
DEVICE const int* kept;

// CHECK-NEXT: ways: 0 unknown read
// CHECK-NEXT: ways: 8 unknown write
// CHECK-NEXT: ways: 16 unknown read write escape
// CHECK-NEXT: ways: 24 unknown read write escape
// CHECK-NEXT: ways: 32 unknown read write
// CHECK-NEXT: ways: 40 i32 write inferred
// CHECK-NEXT: ways: 48 i32 write inferred
// CHECK-NEXT: ways: 56 unknown
KERNEL ways(int* looked_at, int* filled, const int* stored, const int* as_number, int* counter, const int* either,
            const int* other, int* compared) {
  put(filled);
  kept = stored;
  __atomic_fetch_add(counter, (long)as_number, __ATOMIC_RELAXED);
  const_cast<int*>((long)compared % 16 == 0 && compared ? either : other)[ITEM] = look(looked_at);
}

// CHECK-NEXT: own_segment: 0 unknown read write escape
KERNEL own_segment(int*) { **(int* const*)__builtin_amdgcn_kernarg_segment_ptr() = 1; }

#define LOCAL __attribute__((address_space(3)))
DEVICE void copy(const __attribute__((address_space(1))) void*, LOCAL void*, int, int,
                 int) __asm("llvm.amdgcn.global.load.lds");

// CHECK-NEXT: copied: 0 unknown read
// CHECK-NEXT: copied: 8 unknown write
KERNEL copied(const int* in, LOCAL int* tile) {
  copy((const __attribute__((address_space(1))) void*)in, tile, 4, 0, 0);
}

// A mangled name has the declarations, which count for more than the accesses.
// CHECK-NEXT: {{.*}}declared{{.*}}: 0 i8 write
// CHECK-NEXT: {{.*}}: 8 f64
// CHECK-NEXT: {{.*}}: 16 unknown write
// CHECK-NEXT: {{.*}}: 24 pointer
// CHECK-NEXT: {{.*}}: 32 unknown
// CHECK-NEXT: {{.*}}: 40 i64
template <class A, class B>
struct Both {};
template <class T>
__attribute__((global)) void declared(unsigned char* bytes, const T* __restrict__, void* any, float**, Both<int*, T>*,
                                      volatile unsigned long long*) {
  *(int*)bytes = 1;
  *(float*)any = 1;
}
template __attribute__((global)) void declared(unsigned char*, const double*, void*, float**, Both<int*, double>*,
                                               volatile unsigned long long*);
