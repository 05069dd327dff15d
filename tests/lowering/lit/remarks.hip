// Two kernels call one helper and two call both. LLVM 19 on its own charges all four for 36,864 bytes.
// RUN: %hip %device -O2 -fpass-plugin=%plugin -Rpass-analysis=aqlet -Rpass-missed=aqlet -fno-caret-diagnostics %s \
// RUN:   -o %t.so 2>&1 | FileCheck %s
// RUN: %frames %t.so | FileCheck %s --check-prefix=BYTES
// RUN: %hip %device -O2 -fpass-plugin=%plugin %s -o %t.so 2>&1 | count 0

// RUN: %hip %device -O2 -fpass-plugin=%plugin -foptimization-record-file=%t.yaml -S %s -o %t.s
// RUN: cat %t*.yaml | FileCheck %s --check-prefix=RECORD
// RECORD: Pass: aqlet-lower-lds
// RECORD: - StaticBytes: '4096'

// BYTES: light1: descriptor 4096
// BYTES: light2: descriptor 4096
// BYTES: heavy1: descriptor 36864
// BYTES: heavy2: descriptor 36864
#include "device.h"

NOINLINE int small(int v) {
  SHARED int table[1024];
  EXCHANGE(table, v);
  return v;
}

NOINLINE int large(int v) {
  SHARED int table[8192];
  EXCHANGE(table, v);
  return v;
}

NOINLINE int both(int v) { return large(small(v)); }

// CHECK-DAG: remark: kernel 'light1' has 4096 bytes of static LDS
// CHECK-DAG: :[[@LINE+1]]:{{.*}} 'small(int)::table', reached by light1 -> small(int): 4096 bytes at 0, aligned to 16
KERNEL light1(int* io) { *io = small(*io); }
KERNEL light2(int* io) { *io = small(*io + 1); }

// CHECK-DAG: :[[@LINE+1]]:{{.*}} 'large(int)::table', reached by heavy1 -> both(int) -> large(int): 32768 bytes at 4096
KERNEL heavy1(int* io) { *io = both(*io); }

// LLVM 20 and 21 make this call direct.
// CHECK-DAG: 'large(int)::table', reached by heavy2 -> large(int){{( \(indirect\))?}}: 32768 bytes
KERNEL heavy2(int* io, int n) {
  int (*volatile pick)(int) = n ? small : large;
  *io = pick(*io);
}

// CHECK-DAG: kernel 'phases' has 2048 bytes of static LDS for 3072 bytes of variables; dynamic LDS follows at 2048
// CHECK-DAG: 'phases::a', used by phases: 1024 bytes at 0, aligned to 16, shared with 'phases::b'
// CHECK-DAG: 'rest', used by phases: dynamic, aligned to 4
KERNEL phases(int* io, int** out) {
  SHARED int a[256], b[256], c[256];
  extern SHARED int rest[];
  int v = rest[ITEM];
  EXCHANGE(a, v);
  SYNC();
  EXCHANGE(b, v);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} 'phases::c' shares no bytes, because its address escapes
  *out = c;
  *io = v;
}

KERNEL leaves_early(int* io, int v) {
  SHARED int a[256], b[256];
  if (ITEM >= v) return;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} no bytes are shared across the barriers of 'leaves_early'
  EXCHANGE(a, v);
  SYNC();
  EXCHANGE(b, v);
  *io = v;
}
