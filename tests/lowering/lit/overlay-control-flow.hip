// Which branches, loops and calls let two arrays share: 1024 bytes if they do, 2048 if not.
// RUN: %hip %device -O2 -fpass-plugin=%plugin -S %s -o - | FileCheck %s
// RUN: %hip %device -O2 -fpass-plugin=%plugin -S %s -o - -mllvm -global-isel | FileCheck %s
#include "device.h"

#define CASE(name, ...)                                                  \
  KERNEL name(int* io, int n, const int* __restrict__ fixed, int* any) { \
    SHARED int a[256], b[256];                                           \
    int v = io[ITEM];                                                    \
    __VA_ARGS__;                                                         \
    io[ITEM] = v;                                                        \
  }
#define PHASE(array)  \
  EXCHANGE(array, v); \
  SYNC()

// CHECK: .amdhsa_kernel by_group
// CHECK-NEXT: fixed_size 1024
CASE(by_group, if (GROUP & 1) { PHASE(a); } PHASE(b))

// CHECK: .amdhsa_kernel by_constant_memory
// CHECK-NEXT: fixed_size 1024
CASE(by_constant_memory, for (int i = 0; i < fixed[GROUP]; ++i) { PHASE(a); } PHASE(b))

// CHECK: .amdhsa_kernel by_writable_memory
// CHECK-NEXT: fixed_size 2048
CASE(by_writable_memory, if (*any) { PHASE(a); } PHASE(b))

// CHECK: .amdhsa_kernel by_item_in_constant_memory
// CHECK-NEXT: fixed_size 2048
CASE(by_item_in_constant_memory, if (fixed[ITEM / 64]) { PHASE(a); } PHASE(b))

// The count is built from constants alone, but work-items leave the loop at different trips.
// CHECK: .amdhsa_kernel by_trip_count
// CHECK-NEXT: fixed_size 2048
CASE(by_trip_count, int trips = 1; while (any[trips] != v) trips *= 3; if (trips > 9) { PHASE(a); } PHASE(b))

// CHECK: .amdhsa_kernel early_return
// CHECK-NEXT: fixed_size 2048
CASE(early_return, if (ITEM >= n) return; PHASE(a); PHASE(b))

// Every trip takes one arm, but the other arm's data waits for a later trip.
// CHECK: .amdhsa_kernel alternating
// CHECK-NEXT: fixed_size 2048
CASE(
    alternating, for (int i = 0; i < n; ++i) {
      if (i & 1) {
        v += a[ITEM];
        PHASE(a);
      } else {
        v ^= b[ITEM];
        PHASE(b);
      }
    })

// No barrier is needed between arms of which the whole work-group takes one.
// CHECK: .amdhsa_kernel exclusive_arms
// CHECK-NEXT: fixed_size 1024
CASE(exclusive_arms, if (n) v = __atomic_fetch_add(&a[v], 1, 0); else v = __atomic_fetch_or(&b[v], 2, 0))

// CHECK: .amdhsa_kernel concurrent_arms
// CHECK-NEXT: fixed_size 2048
CASE(concurrent_arms, if (ITEM & 64) v = __atomic_fetch_add(&a[v], 1, 0); else v = __atomic_fetch_or(&b[v], 2, 0))

NOINLINE void all_wait() { SYNC(); }
NOINLINE void some_wait(int v) {
  if (v) SYNC();
}
NOINLINE void passes_on(int v) {
  some_wait(v);
  SYNC();
}

// CHECK: .amdhsa_kernel aligned_callee
// CHECK-NEXT: fixed_size 1024
CASE(aligned_callee, all_wait(); PHASE(a); PHASE(b))

// CHECK: .amdhsa_kernel called_by_some
// CHECK-NEXT: fixed_size 2048
CASE(called_by_some, if (ITEM < 64) all_wait(); PHASE(a); PHASE(b))

// CHECK: .amdhsa_kernel unaligned_callee
// CHECK-NEXT: fixed_size 2048
CASE(unaligned_callee, passes_on(v); PHASE(a); PHASE(b))

// CHECK: .amdhsa_kernel copied
// CHECK-NEXT: fixed_size 2048
CASE(copied, PHASE(a); __builtin_memcpy(&b[ITEM * 4], &a[ITEM * 4], n); SYNC(); v = b[v])
