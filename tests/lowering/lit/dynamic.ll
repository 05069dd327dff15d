; All the dynamic LDS of a kernel has one address, and the descriptor has the rounded size.
; RUN: %lower %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %dag %t.ll -o - | FileCheck %s --check-prefix=ASM
; RUN: %gisel %t.ll -o - | FileCheck %s --check-prefix=ASM
; RUN: %dag %t.ll -filetype=obj -o %t.o && %link %t.o -o %t.so && %frames %t.so | FileCheck %s --check-prefix=NOTE

; The back end declares the hidden argument for the size if it finds the block by its name.
; RUN: %dag %t.ll -o - | FileCheck %s --check-prefix=HIDDEN
; HIDDEN: .name: any_type
; HIDDEN-NOT: {{^    \.name}}
; HIDDEN: hidden_dynamic_lds_size
; HIDDEN-NOT: {{^    \.name}}
; HIDDEN: .name: in_callee
target triple = "amdgcn-amd-amdhsa"

@tag = internal addrspace(3) global [3 x i8] poison, align 1
@row = internal addrspace(3) global [20 x i8] poison, align 1
@words = external addrspace(3) global [0 x i32]
@aligned_bytes = external addrspace(3) global [0 x i8], align 64
@empty = external addrspace(3) global {}, align 2
@nested = external addrspace(3) global [4 x [0 x double]]
@nothing = internal addrspace(3) global [0 x i32] poison
@zeroed = weak addrspace(3) constant {} zeroinitializer, align 1

; CHECK: @llvm.amdgcn.direct.dynlds = external addrspace(3) global [0 x i8], align 64, !absolute_symbol [[AT_64:![0-9]+]]

; The alignment is the global's, not its element's. The stores are to one object now, so the load sees the second.
; CHECK-LABEL: @direct(
; CHECK: store i32 1, ptr addrspace(3) @llvm.amdgcn.direct.dynlds
; CHECK: store i32 2, ptr addrspace(3) @llvm.amdgcn.direct.dynlds
; ASM-LABEL: {{^}}direct:
; ASM: v_mov_b32_e32 [[TWO:v[0-9]+]], 2
; ASM: global_store_dword {{.*}}[[TWO]]
; ASM: .amdhsa_kernel direct{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 64{{$}}
; NOTE: direct: note 3, dynamic 64
define amdgpu_kernel void @direct(ptr addrspace(1) %out) {
  store i8 0, ptr addrspace(3) @tag
  store i32 1, ptr addrspace(3) @words
  store i32 2, ptr addrspace(3) @aligned_bytes
  %v = load i32, ptr addrspace(3) @words
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; ASM: .amdhsa_kernel any_type{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 24{{$}}
; NOTE: any_type: note 20, dynamic 8
define amdgpu_kernel void @any_type() {
  store i8 0, ptr addrspace(3) @row
  store i8 0, ptr addrspace(3) @empty
  store i8 0, ptr addrspace(3) @nested
  ret void
}

; CHECK-LABEL: @for_one(
; CHECK-NEXT: store i8 0, ptr addrspace(3) inttoptr (i32 8 to ptr addrspace(3))
define internal void @for_one() {
  store i8 0, ptr addrspace(3) @nested
  ret void
}

; ASM: .amdhsa_kernel in_callee{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 8{{$}}
; NOTE: in_callee: note 3, dynamic 8
define amdgpu_kernel void @in_callee() {
  store i8 0, ptr addrspace(3) @tag
  store i8 0, ptr addrspace(3) @empty
  call void @for_one()
  ret void
}

; CHECK-LABEL: @for_two(
; CHECK-NEXT: call i32 @llvm.amdgcn.lds.kernel.id()
define internal void @for_two() {
  store i8 0, ptr addrspace(3) @words
  ret void
}

; ASM: .amdhsa_kernel no_static{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 0{{$}}
; NOTE: no_static: note 0, dynamic 4
define amdgpu_kernel void @no_static() {
  call void @for_two()
  ret void
}

; ASM: .amdhsa_kernel after_row{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 20{{$}}
define amdgpu_kernel void @after_row() {
  store i8 0, ptr addrspace(3) @row
  call void @for_two()
  ret void
}

; Linkage does not matter, and nor does an initialiser that has no bytes.
; CHECK-LABEL: @internal(
; CHECK: store i8 1, ptr addrspace(3) @llvm.amdgcn.internal.dynlds
; CHECK: store i8 2, ptr addrspace(3) @llvm.amdgcn.internal.dynlds
; ASM: .amdhsa_kernel internal{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 4{{$}}
; NOTE: internal: note 3, dynamic 4
define amdgpu_kernel void @internal() {
  store i8 0, ptr addrspace(3) @tag
  store i8 1, ptr addrspace(3) @nothing
  store i8 2, ptr addrspace(3) @zeroed
  ret void
}

; Some programs find dynamic LDS by the static size.
; ASM-LABEL: {{^}}static_size:
; ASM: {{[sv]}}_mov_b32{{.*}}, 24{{$}}
; ASM: .amdhsa_kernel static_size{{$}}
define amdgpu_kernel void @static_size() {
  store i8 0, ptr addrspace(3) @row
  %size = call i32 @llvm.amdgcn.groupstaticsize()
  store i32 %size, ptr addrspace(3) @nested
  ret void
}

; A local pointer is placed at launch, so nothing is rounded.
; ASM: .amdhsa_kernel local_argument{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 3{{$}}
; NOTE: local_argument: note 3, dynamic 0
define amdgpu_kernel void @local_argument(ptr addrspace(3) align 16 %p) {
  store i8 0, ptr addrspace(3) @tag
  store i8 0, ptr addrspace(3) %p
  ret void
}

; CHECK-DAG: "amdgpu-lds-size"="64,64"
; CHECK-DAG: [[AT_64]] = !{i32 64, i32 65}
