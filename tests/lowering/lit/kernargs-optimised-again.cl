// Lowered arguments mean the same to every later pass.
// DEFINE: %{args} = sed -nE '/^amdhsa.kernels/,$ { /^      /p }'
// RUN: %opencl -O3 -S %s -o - | %{args} > %t.stock
// RUN: grep -q 'actual_access: *write_only' %t.stock
// RUN: env AQLET_LOWER=lower-noalias %opencl -O3 -fpass-plugin=%plugin -c -emit-llvm %s -o %t.bc
// RUN: %opencl -O3 -Qunused-arguments -S %t.bc -o - | %{args} | diff - %t.stock
// RUN: %opt -passes='lto<O3>' %t.bc -o %t.ll && FileCheck %s < %t.ll
// RUN: %dag %t.ll -o - | %{args} | diff - %t.stock
// RUN: env AQLET_LOWER=lower-noalias %opt -passes='aqlet-lower-kernargs,default<O3>' %t.ll | FileCheck %s
#include "Inputs/device.h"

// CHECK-LABEL: @copy(
// CHECK: @llvm.amdgcn.kernarg.segment.ptr()
// CHECK-NOT: @llvm.amdgcn.kernarg.segment.ptr()
// CHECK: ret void
kernel void copy(global int* restrict out, global const int* restrict in) { out[ITEM] = in[ITEM]; }

__attribute__((noinline)) static void put(int* cell, int value) { *cell = value; }

// Alias analysis would take a pointer that is loaded from the segment for a global one, and forward the 1.
// CHECK-LABEL: @through_generic(
// CHECK: call {{.*}}@put(
// CHECK-NEXT: [[CELL:%.*]] = load i32, ptr addrspace(3)
// CHECK: store i32 [[CELL]], ptr addrspace(1)
kernel void through_generic(global int* out, local int* cells, int value) {
  cells[ITEM] = 1;
  put(cells + ITEM, value);
  out[ITEM] = cells[ITEM];
}
