// Each direct copy is waited for before its bytes are read, and no sooner where the back end can be trusted with that.
// DEFINE: %{form} = BUFFER_FORM
// DEFINE: %{cpu} = gfx90a
// DEFINE: %{stock} = clang -xhip %device -nogpuinc -nogpulib -I%S/Inputs --offload-arch=%{cpu} -D%{form} -O3 %s
// DEFINE: %{ours} = %{stock} -fpass-plugin=%plugin
// DEFINE: %{check} = sed -nEf %S/Inputs/events.sed | FileCheck %s --match-full-lines
// DEFINE: %{test} = %{ours} -S -o - | %{check} --check-prefixes=CHECK,COUNTED
// RUN: %{test}
// REDEFINE: %{cpu} = gfx942
// RUN: %{test}
// RUN: %{ours} -emit-llvm -c -o %t.bc
// RUN: %opt -passes='default<O3>' %t.bc | llc -O3 | %{check} --check-prefixes=CHECK,COUNTED
// GlobalISel takes the scopes off a copy. In LLVM 23 it cannot compile these kernels at all.
// RUN: %if !from-llvm23 %{ %{ours} -mllvm -global-isel -S -o - | %{check} --check-prefixes=CHECK,WHOLE %}
// A second run adds nothing.
// RUN: %lower < %t.bc | sed 's/ *; preds.*//' > %t.once.ll && %lower < %t.once.ll | sed 's/ *; preds.*//' | diff - %t.once.ll

// REDEFINE: %{form} = BUFFER_POINTER_FORM
// RUN: %{test}
// REDEFINE: %{form} = STRUCTURED_FORM
// RUN: %{test}

// LLVM 19 crashes on the global form, with or without the plugin.
// REDEFINE: %{test} = %{ours} -S -o - | %{check} --check-prefixes=CHECK,%global_waits
// REDEFINE: %{form} = ANY_SOURCE_FORM
// RUN: %if from-llvm21 %{ %{test} %}
// REDEFINE: %{form} = GLOBAL_FORM
// RUN: %if from-llvm20 %{ %{test} %}
// REDEFINE: %{cpu} = gfx90a
// RUN: %if from-llvm20 %{ %{test} %}
// REDEFINE: %{cpu} = gfx950
// RUN: %if from-llvm20 %{ %{test} %}
#include "device.h"

#define GLOBAL __attribute__((address_space(1)))
#define LOCAL __attribute__((address_space(3)))
#define BUFFER __attribute__((address_space(8)))
using Words = int __attribute__((ext_vector_type(4)));

#if defined(BUFFER_FORM)
DEVICE void copy(Words, LOCAL void*, int, int, int, int, int) __asm("llvm.amdgcn.raw.buffer.load.lds");
#define COPY(to, row) copy(Words{n, n, n, n}, (LOCAL void*)(to), 4, ITEM * 4, (row) * 256, 0, 0)
#elif defined(BUFFER_POINTER_FORM)
DEVICE void copy(BUFFER void*, LOCAL void*, int, int, int, int, int) __asm("llvm.amdgcn.raw.ptr.buffer.load.lds");
#define COPY(to, row) copy((BUFFER void*)(unsigned __int128)n, (LOCAL void*)(to), 4, ITEM * 4, (row) * 256, 0, 0)
#elif defined(STRUCTURED_FORM)
DEVICE void copy(Words, LOCAL void*, int, int, int, int, int, int) __asm("llvm.amdgcn.struct.buffer.load.lds");
#define COPY(to, row) copy(Words{n, n, n, n}, (LOCAL void*)(to), 4, ITEM, 0, (row) * 256, 0, 0)
#else
#ifdef ANY_SOURCE_FORM
DEVICE void copy(GLOBAL void*, LOCAL void*, int, int, int) __asm("llvm.amdgcn.load.to.lds.p1");
#else
DEVICE void copy(GLOBAL void*, LOCAL void*, int, int, int) __asm("llvm.amdgcn.global.load.lds");
#endif
#define COPY(to, row) copy((GLOBAL void*)(io + (row) * 64 + ITEM), (LOCAL void*)(to), 4, 0, 0)
#endif

// Keeps two reads from becoming one instruction, and the scheduler from changing the order that is checked.
#define THEN __builtin_amdgcn_sched_barrier(0)

// CHECK-LABEL: two_buffers:
// CHECK-NEXT: copy
// CHECK-NEXT: copy
// COUNTED-NEXT: vmcnt(1)
// COUNTED-NEXT: read
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: read
KERNEL two_buffers(int* io, int n) {
  SHARED int front[64], back[64];
  COPY(front, 0);
  THEN;
  COPY(back, 1);
  THEN;
  const int first = front[ITEM];
  THEN;
  io[ITEM] = first + back[ITEM];
}

// Each read leaves the copy into the other buffer under way.
// CHECK-LABEL: pipelined:
// CHECK: copy
// CHECK: copy
// COUNTED-NEXT: vmcnt(1)
// WHOLE-NEXT: vmcnt(0)
// CHECK-NEXT: read
// CHECK-NEXT: copy
// COUNTED-NEXT: vmcnt(1)
KERNEL pipelined(int* io, int n) {
  SHARED int front[64], back[64];
  int sum = 0;
  COPY(front, 0);
#pragma nounroll
  for (int row = 1; row < 99; row += 2) {
    COPY(back, row);
    THEN;
    sum += front[ITEM];
    THEN;
    COPY(front, row + 1);
    THEN;
    sum += back[ITEM];
    THEN;
  }
  io[ITEM] = sum;
}

// LLVM's own pass gives a lone variable no scope, and from 22 on the back end then forgets the copy.
// CHECK-LABEL: one_buffer:
// CHECK-NEXT: copy
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: read
KERNEL one_buffer(int* io, int n) {
  SHARED int tile[64];
  COPY(tile, 0);
  io[ITEM] = tile[ITEM];
}

// The cell is in the second copy's row, and beyond its first four bytes.
// CHECK-LABEL: fixed_cell:
// CHECK-NEXT: copy
// CHECK-NEXT: copy
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: read
KERNEL fixed_cell(int* io, int n) {
  SHARED int tile[128], other[64];
  COPY(tile, 0);
  COPY(tile + 64, 1);
  const int cell = tile[70];
  THEN;
  io[ITEM] = cell + ((volatile int*)other)[ITEM];
}

// The read meets the copy of the trip before, which the back end has not listed when it first comes to the loop.
// CHECK-LABEL: next_trip:
// CHECK-NEXT: write
// CHECK-NEXT: write
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: read
KERNEL next_trip(int* io, int n) {
  SHARED int tile[64], other[64];
  tile[ITEM] = n;
  THEN;
  other[ITEM] = n;
  THEN;
  int sum = 0;
#pragma nounroll
  for (int row = 0; row < 99; ++row) {
    sum += tile[ITEM ^ 1];
    COPY(tile, row);
  }
  io[ITEM] = sum + other[ITEM ^ 1];
}

// Before LLVM 22 the list has room for eight.
// CHECK-LABEL: nine_buffers:
// CHECK-COUNT-9: copy
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: read
KERNEL nine_buffers(int* io, int n) {
  SHARED int a[64], b[64], c[64], d[64], e[64], f[64], g[64], h[64], last[64];
  COPY(a, 0), COPY(b, 1), COPY(c, 2), COPY(d, 3), COPY(e, 4), COPY(f, 5), COPY(g, 6), COPY(h, 7);
  THEN;
  COPY(last, 8);
  const int cell = last[ITEM];
  THEN;
  io[ITEM] = cell + a[ITEM] + b[ITEM] + c[ITEM] + d[ITEM] + e[ITEM] + f[ITEM] + g[ITEM] + h[ITEM];
}

// CHECK-LABEL: dynamic_and_given:
// CHECK-NEXT: copy
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: read
// CHECK-NEXT: copy
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: read
KERNEL dynamic_and_given(int* io, int n, LOCAL int* given) {
  extern SHARED int rest[];
  COPY(rest, 0);
  THEN;
  const int first = rest[ITEM];
  THEN;
  COPY(given, 1);
  io[ITEM] = first + given[ITEM];
}

// Another wave reads the bytes, so the wait belongs before the barrier. Before 22, LLVM puts it behind.
// CHECK-LABEL: other_wave:
// CHECK-NEXT: copy
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: barrier
// CHECK-NEXT: read
KERNEL other_wave(int* io, int n) {
  SHARED int tile[128];
  COPY(tile + (ITEM & 64), 0);
  SYNC();
  io[ITEM] = tile[ITEM ^ 64];
}

// CHECK-LABEL: in_callee:
// CHECK: copy
// CHECK-NEXT: vmcnt(0)
// CHECK-NEXT: read
extern "C" NOINLINE int in_callee(int* io, int n) {
  SHARED int tile[64], other[64];
  other[ITEM] = n;
  THEN;
  COPY(tile, 0);
  return tile[ITEM] + other[ITEM ^ 1];
}

KERNEL caller(int* io, int n) { io[ITEM] = in_callee(io, n); }
