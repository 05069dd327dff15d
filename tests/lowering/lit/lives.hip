// Where an overlaid variable takes over bytes, a mark precedes its first access, and a note lists the marks.
// RUN: %hip %device -O2 -fpass-plugin=%plugin -S %s -o - | FileCheck %s
// DEFINE: %{check} = %lives %t.so | FileCheck %s --check-prefix=NOTE --match-full-lines
// RUN: %hip %device -O2 -fpass-plugin=%plugin %s -o %t.so && %{check}
// RUN: %hip %device -O2 -fpass-plugin=%plugin -mllvm -global-isel %s -o %t.so && %{check}
// RUN: %hip %device -O2 -fgpu-rdc -emit-llvm -c %s -o %t.bc
// RUN: %link --load-pass-plugin=%plugin --gc-sections %t.bc -o %t.so && %{check}
// RUN: env AQLET_LOWER=no-overlay %hip %device -O2 -fpass-plugin=%plugin -S %s -o - | not grep aqlet.lives
#include "device.h"

// The first variable needs none, and the load behind a mark stays scalar.
// CHECK-LABEL: {{^}}phases:
// CHECK-NOT: aqlet.lives
// CHECK-COUNT-2: s_barrier
// CHECK-NOT: ds_
// CHECK: 0: s_nop 0
// CHECK-NOT: global_load
// CHECK: ds_write
// NOTE: phases: s_nop 0 begins phases::b
// NOTE-NEXT: phases: s_nop 0 begins phases::c
KERNEL phases(int* out, const int* in) {
  SHARED int a[256], b[256], c[256];
  int v = ITEM;
  EXCHANGE(a, v);
  SYNC();
  v += *in;
  EXCHANGE(b, v);
  SYNC();
  EXCHANGE(c, v);
  out[ITEM] = v;
}

// Either access may be the first.
// NOTE-NEXT: either: s_nop 0 begins either::b
// NOTE-NEXT: either: s_nop 0 begins either::b
KERNEL either(int* io, int n) {
  SHARED int a[256], b[256];
  int v = io[ITEM];
  EXCHANGE(a, v);
  SYNC();
  if (n) b[ITEM + 128] = v;
  EXCHANGE(b, v);
  io[ITEM] = v;
}

// Neither arm follows the other.
// NOTE-NEXT: 4 marks
KERNEL arms(int* io, int n) {
  SHARED int a[256], b[256];
  int v = io[ITEM];
  if (n)
    EXCHANGE(a, v);
  else
    EXCHANGE(b, v);
  io[ITEM] = v;
}
