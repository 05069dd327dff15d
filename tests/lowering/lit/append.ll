; A frame only grows. The variables that are added later start out as globals in another address space.
; RUN: %lower < %s > %t.once
; RUN: %opt < %t.once > %t.same
; RUN: %lower < %t.once | diff - %t.same

; RUN: sed -E '/@late_(own|shared)/s/addrspace\(1\)/addrspace(3)/' %t.once | %lower > %t.twice
; RUN: FileCheck %s < %t.twice
; RUN: %dag %t.twice -filetype=obj -o %t.o && ld.lld -shared %t.o -o %t.so && %frames %t.so | FileCheck %s --check-prefix=NOTE
; RUN: %gisel %t.twice -filetype=obj -o %t.o && ld.lld -shared %t.o -o %t.so && %frames %t.so | FileCheck %s --check-prefix=NOTE

; RUN: sed -E '/@late_blocked/s/addrspace\(1\)/addrspace(3)/' %t.once | not %lower 2>&1 | FileCheck %s --check-prefix=BLOCKED
; BLOCKED: error: aqlet: the LDS variable 'late_blocked' cannot be added to kernel 'sealed': dynamic LDS already follows its frame, at 8

; RUN: sed -E '/@late_aligned/s/addrspace\(1\)/addrspace(3)/' %t.once | not %lower 2>&1 | FileCheck %s --check-prefix=ALIGNED
; ALIGNED: error: aqlet: the LDS variable 'late_aligned' cannot be added to kernel 'sealed': dynamic LDS already follows

; RUN: sed -E '/@late_capped/s/addrspace\(1\)/addrspace(3)/' %t.once | not %lower 2>&1 | FileCheck %s --check-prefix=CAPPED
; CAPPED: error: aqlet: the LDS variable 'late_capped' cannot be added to kernel 'reserved': its frame would grow to 1072 bytes and may have 1024

; RUN: sed 's/call void @harmless/call void @helper/' %t.once | not %lower 2>&1 | FileCheck %s --check-prefix=CALL
; CALL: error: aqlet: kernel 'reserved' calls 'helper', which was lowered for other kernels, and has no place for its LDS variable 'early_shared'
target triple = "amdgcn-amd-amdhsa"

@early = internal addrspace(3) global [6 x i8] poison, align 1
@early_shared = internal addrspace(3) global [3 x i8] poison, align 1
@block = external addrspace(3) global [0 x i64], align 8
@late_own = internal addrspace(1) global [16 x i8] poison, align 1
@late_shared = internal addrspace(1) global [2 x i8] poison, align 1
@late_blocked = internal addrspace(1) global i8 poison
@late_capped = internal addrspace(1) global [64 x i8] poison
@late_aligned = external addrspace(1) global [0 x i8], align 32

; CHECK: @grows.lds = internal addrspace(3) global [11 x i8] poison, align 8, !absolute_symbol [[AT_0:![0-9]+]]
; CHECK: @grows.lds.{{[0-9]+}} = external addrspace(3) global [21 x i8], align 1, !absolute_symbol [[AT_11:![0-9]+]]
; CHECK-DAG: [[AT_0]] = !{i32 0, i32 1}
; CHECK-DAG: [[AT_11]] = !{i32 11, i32 12}

; NOTE: grows: descriptor 32
; NOTE: follows: descriptor 6
; NOTE: sealed: descriptor 8
; NOTE: reserved: descriptor 1006
; NOTE: 1 layout notes
; NOTE-NEXT: grows: note 32, dynamic 0
; NOTE-NEXT: grows: early at 0, size 6, align 8
; NOTE-NEXT: grows: early_shared at 8, size 3, align 4
; NOTE-NEXT: grows: late_shared at 12, size 2, align 2
; NOTE-NEXT: grows: late_own at 16, size 16, align 16
; NOTE: reserved: note 1006, dynamic 0
; NOTE-NEXT: reserved: (reserved) at 0, size 1000, align 1
; NOTE-NEXT: reserved: early at 1000, size 6, align 8

define internal void @helper() {
  store i8 0, ptr addrspace(3) @early_shared
  store i8 0, ptr addrspace(1) @late_shared
  ret void
}

define internal void @harmless() {
  ret void
}

define amdgpu_kernel void @grows() {
  store i8 0, ptr addrspace(3) @early
  store i8 0, ptr addrspace(1) @late_own
  call void @helper()
  ret void
}

define amdgpu_kernel void @follows() {
  call void @helper()
  ret void
}

define amdgpu_kernel void @sealed() {
  store i8 0, ptr addrspace(3) @early
  store i8 0, ptr addrspace(3) @block
  store i8 0, ptr addrspace(1) @late_blocked
  store i8 0, ptr addrspace(1) @late_aligned
  ret void
}

define amdgpu_kernel void @reserved() "amdgpu-lds-size"="1000,1024" {
  store i8 0, ptr addrspace(3) @early
  store i8 0, ptr addrspace(1) @late_capped
  call void @harmless()
  ret void
}
