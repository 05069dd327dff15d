// The layout note, through each way of making a code object and after each way of making it smaller.
// DEFINE: %{check} = %frames %t.so | FileCheck %s
// RUN: %hip %device -O2 -fpass-plugin=%plugin %s -o %t.so && %{check}
// RUN: %hip %device -O0 -g -fpass-plugin=%plugin %s -o %t.so && %{check}
// RUN: %hip %device -O2 -fpass-plugin=%plugin -mllvm -global-isel %s -o %t.so && %{check}

// RUN: %hip %device -O2 -fgpu-rdc -emit-llvm -c %s -o %t.bc
// DEFINE: %{lto} = %link --load-pass-plugin=%plugin -mllvm -amdgpu-internalize-symbols %t.bc -o %t.so
// RUN: %{lto} --lto-O0 && %{check}
// RUN: %{lto} --lto-partitions=4 && %{check}
// RUN: %{lto} --gc-sections && %{check}
// RUN: llvm-strip --strip-all %t.so && %{check}
// RUN: llvm-strip --strip-sections %t.so && %{check}

// Link-time optimisation of a module that has its note already.
// RUN: %hip %device -O2 -fpass-plugin=%plugin -emit-llvm -c %s -o %t.bc
// RUN: %link -mllvm -amdgpu-internalize-symbols --gc-sections %t.bc -o %t.so && %{check}
// RUN: %{lto} --gc-sections && %{check}

// CHECK-DAG: tiled: descriptor 1088
// CHECK-DAG: plain: descriptor 0
// CHECK: 1 layout notes
// CHECK-NEXT: tiled: note 1027, dynamic 64
// CHECK-NEXT: tiled: int flip<int>(int)::tile at 0, size 1024, align 16
// CHECK-NEXT: tiled: tiled::tag at 1024, size 3, align 4
// CHECK-NEXT: plain: note 0, dynamic 0
#include "device.h"

template <class T>
NOINLINE T flip(T v) {
  SHARED T tile[256];
  EXCHANGE(tile, v);
  return v;
}

KERNEL tiled(int* io) {
  SHARED volatile char tag[3];
  extern SHARED __attribute__((aligned(64))) char rest[];
  tag[ITEM] = rest[ITEM];
  io[ITEM] = flip(io[ITEM]);
}

// At -O0 it stays in the module, and no kernel calls it.
#ifndef __OPTIMIZE__
DEVICE float spare(float v) { return flip(v); }
#endif

KERNEL plain(int* io) { *io = 1; }
