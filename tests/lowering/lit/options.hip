// Each way to give options, and red zones.
// DEFINE: %{compile} = %hip %device -O2 -fpass-plugin=%plugin %s -o %t.so
// DEFINE: %{with} = -Xclang -default-function-attr -Xclang aqlet-lower
// RUN: %{compile} && %frames %t.so | FileCheck %s --check-prefix=SHARED
// RUN: %{compile} %{with}=no-overlay && %frames %t.so | FileCheck %s --check-prefix=APART
// RUN: env AQLET_LOWER=no-overlay %{compile} && %frames %t.so | FileCheck %s --check-prefix=APART
// RUN: %{compile} %{with}=red-zones && %frames %t.so | FileCheck %s --check-prefix=ZONES
// RUN: %{compile} %{with}=red-zones -mllvm -global-isel && %frames %t.so | FileCheck %s --check-prefix=ZONES
// RUN: %{compile} %{with}=lower-noalias,red-zones=8 && %frames %t.so | FileCheck %s --check-prefix=NARROW

// The attribute travels in the bitcode to the linker.
// RUN: %hip %device -O2 -fgpu-rdc -emit-llvm -c %s %{with}=no-overlay -o %t.bc
// RUN: %link --load-pass-plugin=%plugin %t.bc -o %t.so && %frames %t.so | FileCheck %s --check-prefix=APART
// RUN: env AQLET_LOWER=red-zones %link --load-pass-plugin=%plugin %t.bc -o %t.so
// RUN: %frames %t.so | FileCheck %s --check-prefix=ZONES

// RUN: %opt -passes='aqlet-lower-lds<red-zones=8;no-overlay>' %t.bc | %dag -filetype=obj -o %t.o
// RUN: %link %t.o -o %t.so && %frames %t.so | FileCheck %s --check-prefix=NARROW

// RUN: not %{compile} %{with}=red-zone 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: env AQLET_LOWER=red-zones=0 not %{compile} 2>&1 | FileCheck %s --check-prefix=ZERO
// UNKNOWN: error: aqlet: 'red-zone' in the attribute "aqlet-lower" is not an option; the options are no-overlay,
// ZERO: error: aqlet: 'red-zones=0' in AQLET_LOWER is not an option

// SHARED: k: descriptor 1024
// APART: k: descriptor 2048

// ZONES: k: descriptor 2176
// ZONES: k: note 2176, dynamic 4
// ZONES-NEXT: k: k::a at 0, size 1024
// ZONES-NEXT: k: k::b at 1088, size 1024

// NARROW: k: descriptor 2072
// NARROW: k: k::b at 1040, size 1024, align 16
#include "device.h"

KERNEL k(int* io) {
  SHARED int a[256], b[256];
  extern SHARED int rest[];
  int v = io[ITEM];
  EXCHANGE(a, v);
  SYNC();
  EXCHANGE(b, v);
  EXCHANGE(rest, v);
  io[ITEM] = v;
}
