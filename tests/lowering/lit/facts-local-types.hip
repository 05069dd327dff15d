// The kernel's name mentions the T of another template, which the demangler takes for its own: it prints double*.
// RUN: %hip %device -O2 -fpass-plugin=%plugin %s -o %t.so && %facts %t.so | FileCheck %s
#include "device.h"

// CHECK: apply{{.*}}: 0 f32 write inferred
template <class T, class Make>
__attribute__((global)) void apply(T* out, Make make) {
  *out = make();
}

template <class T>
void caller(T* result, int value) {
  auto make = [value] DEVICE { return value; };
  *reinterpret_cast<void**>(result) = reinterpret_cast<void*>(apply<float, decltype(make)>);
}
template void caller(double*, int);
