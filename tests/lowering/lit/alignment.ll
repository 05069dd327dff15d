; Order, holes, and alignment for wide accesses.
; RUN: %lower < %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %lower < %s | diff - %t.ll
; RUN: %dag %t.ll -o - | FileCheck %s --check-prefix=ASM
; RUN: %gisel %t.ll -o - | FileCheck %s --check-prefix=ASM
target triple = "amdgcn-amd-amdhsa"

@one = internal addrspace(3) global [1 x i8] poison, align 1
@two = internal addrspace(3) global [2 x i8] poison, align 1
@four = internal addrspace(3) global [4 x i8] poison, align 1
@nine = internal addrspace(3) global [9 x i8] poison, align 1
@sixteen = internal addrspace(3) global [16 x i8] poison, align 1
@wide = internal addrspace(3) global [64 x i8] poison, align 4
@page = internal addrspace(3) global [4 x i8] poison, align 256
@bulk_a = internal addrspace(3) global [16381 x i8] poison, align 1
@bulk_b = internal addrspace(3) global [16387 x i8] poison, align 1
@huge_a = internal addrspace(3) global [32765 x i8] poison, align 1
@huge_b = internal addrspace(3) global [32771 x i8] poison, align 1
@small_a = internal addrspace(3) global [509 x i8] poison, align 1
@small_b = internal addrspace(3) global [515 x i8] poison, align 1
@declared = external addrspace(3) global [9 x i8], align 1

; The small ones fill the hole after @nine.
; ASM: .amdhsa_kernel holes{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 32{{$}}
define amdgpu_kernel void @holes() {
  store i8 0, ptr addrspace(3) @one
  store i8 0, ptr addrspace(3) @nine
  store i8 0, ptr addrspace(3) @two
  store i8 0, ptr addrspace(3) @sixteen
  store i8 0, ptr addrspace(3) @four
  ret void
}

; The variable with the most padding goes last.
; ASM: .amdhsa_kernel ragged_end{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 25{{$}}
define amdgpu_kernel void @ragged_end() {
  store i8 0, ptr addrspace(3) @nine
  store i8 0, ptr addrspace(3) @sixteen
  ret void
}

; ASM: .amdhsa_kernel over_aligned{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 89{{$}}
define amdgpu_kernel void @over_aligned() {
  store i8 0, ptr addrspace(3) @wide
  store i8 0, ptr addrspace(3) @page
  store i8 0, ptr addrspace(3) @nine
  ret void
}

; CHECK-LABEL: @wide_access(
; CHECK: load <4 x i32>, ptr addrspace(3) %row, align 16
; CHECK: load i32, ptr addrspace(3) %word, align 4
; ASM-LABEL: {{^}}wide_access:
; ASM: ds_read_b128
define amdgpu_kernel void @wide_access(ptr addrspace(1) %out, i32 %i) {
  store i8 0, ptr addrspace(3) @four
  %row = getelementptr <4 x i32>, ptr addrspace(3) @wide, i32 %i
  %v = load <4 x i32>, ptr addrspace(3) %row, align 4
  store volatile <4 x i32> %v, ptr addrspace(1) %out
  %word = getelementptr i32, ptr addrspace(3) @wide, i32 %i
  %w = load i32, ptr addrspace(3) %word, align 4
  store volatile i32 %w, ptr addrspace(1) %out
  ret void
}

; With padding, a compute unit would hold one work-group instead of two.
; ASM: .amdhsa_kernel costs_occupancy{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 32768{{$}}
define amdgpu_kernel void @costs_occupancy() {
  store i8 0, ptr addrspace(3) @bulk_a
  store i8 0, ptr addrspace(3) @bulk_b
  ret void
}

; With padding, it would not fit at all.
; ASM: .amdhsa_kernel costs_the_launch{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 65536{{$}}
define amdgpu_kernel void @costs_the_launch() {
  store i8 0, ptr addrspace(3) @huge_a
  store i8 0, ptr addrspace(3) @huge_b
  ret void
}

; This padding crosses a granule, but the waves run out before LDS does.
; ASM: .amdhsa_kernel costs_nothing{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 1027{{$}}
define amdgpu_kernel void @costs_nothing() {
  store i8 0, ptr addrspace(3) @small_a
  store i8 0, ptr addrspace(3) @small_b
  ret void
}

; LLVM raises the alignment of no declaration, and our frame is never the larger.
; ASM: .amdhsa_kernel declaration{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 18{{$}}
define amdgpu_kernel void @declaration() {
  store i8 0, ptr addrspace(3) @declared
  store i8 0, ptr addrspace(3) @nine
  ret void
}
