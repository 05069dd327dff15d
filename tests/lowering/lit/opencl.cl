// From 21 on, clang gives each kernel an exported twin that names the same variables. At -O0 the twin does the work.
// RUN: %opencl -O2 -fpass-plugin=%plugin %s -o %t.so 2>&1 | count 0
// RUN: %frames %t.so | FileCheck %s -DBYTES=1024
// RUN: %opencl -O2 -fpass-plugin=%plugin -mllvm -global-isel %s -o %t.so && %frames %t.so | FileCheck %s -DBYTES=1024
// RUN: %opencl -O0 -fpass-plugin=%plugin %s -o %t.so
// RUN: %frames %t.so | FileCheck %s -DBYTES=%if from-llvm21 %{2048%} %else %{1024%}

// With -flto the compile step waits for the linker.
// RUN: %opencl -O2 -flto -fpass-plugin=%plugin -c %s -o %t.bc
// RUN: llvm-dis %t.bc -o - | not grep -E 'absolute_symbol|kernarg.segment'
// RUN: %link --load-pass-plugin=%plugin %t.bc -o %t.so && %frames %t.so | FileCheck %s -DBYTES=1024

// CHECK: k: descriptor [[BYTES]]
// CHECK: k: note [[BYTES]], dynamic 0
// CHECK-NEXT: k: k.a at 0, size 1024
#include "Inputs/device.h"

kernel void k(global int* io, local int* extra) {
  local int a[256], b[256];
  int v = io[ITEM];
  EXCHANGE(a, v);
  SYNC();
  EXCHANGE(b, v);
  EXCHANGE(extra, v);
  io[ITEM] = v;
}
