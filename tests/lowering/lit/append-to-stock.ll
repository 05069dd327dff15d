; A module that LLVM's own pass has lowered can be appended to as well.
; RUN: opt -passes=amdgpu-lower-module-lds -S %s | sed -E '/@late/s/addrspace\(1\)/addrspace(3)/' | %lower > %t.ll
; RUN: %dag %t.ll -filetype=obj -o %t.o && %link %t.o -o %t.so && %frames %t.so | FileCheck %s
; RUN: %gisel %t.ll -filetype=obj -o %t.o && %link %t.o -o %t.so && %frames %t.so | FileCheck %s

; CHECK: k: descriptor 32
; CHECK: k: note 28, dynamic 16
; CHECK-NEXT: k: (reserved) at 0, size 20, align 1
; CHECK-NEXT: k: late at 24, size 4, align 8
target triple = "amdgcn-amd-amdhsa"

@early = internal addrspace(3) global [20 x i8] poison, align 1
@late = internal addrspace(1) global i32 poison, align 8
@block = external addrspace(3) global [0 x i8], align 16

define amdgpu_kernel void @k() {
  store i8 0, ptr addrspace(3) @early
  store i8 0, ptr addrspace(3) @block
  store i8 0, ptr addrspace(1) @late
  ret void
}
