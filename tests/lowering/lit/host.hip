// The driver gives the plugin to the host compiler too, and a user may give it to the host's linker.
// RUN: %hip --cuda-host-only -cuid=1 -O2 -S -emit-llvm %s -o %t.stock
// RUN: %hip --cuda-host-only -cuid=1 -O2 -S -emit-llvm %s -o - -fpass-plugin=%plugin | diff - %t.stock
// RUN: %hip --cuda-host-only -O2 -flto -fPIC -c %s -o %t.o
// RUN: ld.lld -r %t.o -o %t.stock && ld.lld -r %t.o -o %t.out --load-pass-plugin=%plugin && cmp %t.stock %t.out

// RUN: %hip -O2 -fpass-plugin=%plugin -c %s -o %t.o && llvm-strings %t.o | FileCheck %s
// CHECK: AQLET
#include "device.h"

KERNEL k(int* io) {
  SHARED int a[256];
  EXCHANGE(a, *io);
}

int on_host(int x) { return x + 1; }
