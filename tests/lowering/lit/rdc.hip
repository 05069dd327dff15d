// Three units of -fgpu-rdc. None is lowered before the link, not even the one that is closed.
// DEFINE: %{unit} = %hip %device -O2 -fgpu-rdc -emit-llvm -c -fpass-plugin=%plugin %s
// RUN: %{unit} -DCALLER -o %t.1.bc -Rpass-missed=aqlet 2>&1 | FileCheck %s --check-prefix=WAITS
// RUN: %{unit} -DCALLEE -o %t.2.bc
// RUN: %{unit} -DCLOSED -o %t.3.bc
// RUN: llvm-link -S %t.1.bc %t.2.bc %t.3.bc | not grep -E 'absolute_symbol|kernarg.segment'
// WAITS: it will be linked with other units; give the linker the plugin too

// RUN: %link %t.1.bc %t.2.bc %t.3.bc -o %t.so && %frames %t.so | FileCheck %s --check-prefix=STOCK
// STOCK: caller: descriptor 3072
// STOCK: closed: descriptor 2048
// STOCK: 0 layout notes

// DEFINE: %{lto} = %link --load-pass-plugin=%plugin %t.1.bc %t.2.bc %t.3.bc -o %t.so
// RUN: %{lto} && %frames %t.so | FileCheck %s
// RUN: %{lto} --lto-partitions=8 && %frames %t.so | FileCheck %s
// CHECK-DAG: caller: descriptor 2048
// CHECK-DAG: closed: descriptor 1024
// CHECK: 1 layout notes
// CHECK: caller: helper(int)::tile at

// When the plugin leaves the linked module, LLVM's pass still runs before the module is split.
// RUN: %{unit} -DOPEN -o %t.4.bc
// RUN: %{lto} %t.4.bc -z undefs --lto-emit-llvm && llvm-dis %t.so -o - | FileCheck %s --check-prefix=LEFT
// LEFT: @llvm.amdgcn.kernel.caller.lds =

// The same through the driver.
// RUN: %hip -O2 -fgpu-rdc -DCLOSED -c %s -o %t.o
// RUN: clang --hip-link --offload-arch=gfx90a -fgpu-rdc -no-hip-rt -nogpulib -O2 -r %t.o -o %t.linked \
// RUN:   -Xoffload-linker --load-pass-plugin=%plugin
// RUN: llvm-strings %t.linked | grep AQLET
#include "device.h"

DEVICE int helper(int v);
DEVICE void missing();

#define PHASES               \
  SHARED int a[256], b[256]; \
  int v = io[ITEM];          \
  EXCHANGE(a, v);            \
  SYNC();                    \
  EXCHANGE(b, v)

#if defined(CALLER)
KERNEL caller(int* io) {
  PHASES;
  io[ITEM] = helper(v);
}
#elif defined(CALLEE)
NOINLINE int helper(int v) {
  SHARED int tile[256];
  EXCHANGE(tile, v);
  return v;
}
#elif defined(CLOSED)
KERNEL closed(int* io) {
  PHASES;
  io[ITEM] = v;
}
#elif defined(OPEN)
KERNEL open() { missing(); }
#endif
