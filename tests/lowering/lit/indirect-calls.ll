; An indirect call is charged for the targets that it can have. The sizes are powers of two, so a sum names its parts.
; RUN: %lower %s -o %t.ll
; RUN: %dag %t.ll -o - | FileCheck %s
; RUN: %gisel %t.ll -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

@v16 = internal addrspace(3) global [16 x i8] poison
@v32 = internal addrspace(3) global [32 x i8] poison
@v64 = internal addrspace(3) global [64 x i8] poison
@v128 = internal addrspace(3) global [128 x i8] poison
@v256 = internal addrspace(3) global [256 x i8] poison
@v512 = internal addrspace(3) global [512 x i8] poison
@v1024 = internal addrspace(3) global [1024 x i8] poison
@table = internal addrspace(4) constant { i32, [2 x ptr] } { i32 2, [2 x ptr] [ptr @f64, ptr @f128] }
@hook = internal addrspace(1) global ptr @f64
@other_name = internal alias void (), ptr @f256

; The addresses of these two go nowhere but to calls.
define internal void @f16() {
  store i8 0, ptr addrspace(3) @v16
  ret void
}

define internal void @f32() {
  store i8 0, ptr addrspace(3) @v32
  ret void
}

; These escape.
define internal void @f64() {
  store i8 0, ptr addrspace(3) @v64
  ret void
}

define internal void @f128() {
  store i8 0, ptr addrspace(3) @v128
  ret void
}

define internal void @f256() {
  store i8 0, ptr addrspace(3) @v256
  ret void
}

define internal void @takes_float(float %x) {
  store i8 0, ptr addrspace(3) @v512
  ret void
}

define internal void @calls_further(i32 %x) {
  call void @f1024()
  ret void
}

define internal void @f1024() {
  store i8 0, ptr addrspace(3) @v1024
  ret void
}

; CHECK: .amdhsa_kernel by_select{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 48{{$}}
define amdgpu_kernel void @by_select(i1 %c) {
  %f = select i1 %c, ptr @f16, ptr @f32
  call void %f()
  ret void
}

; CHECK: .amdhsa_kernel by_phi{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 80{{$}}
define amdgpu_kernel void @by_phi(i1 %c) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %f = phi ptr [ @f16, %entry ], [ @f64, %other ]
  call void %f()
  ret void
}

; CHECK: .amdhsa_kernel by_table{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 192{{$}}
define amdgpu_kernel void @by_table(i32 %i) {
  %cell = getelementptr { i32, [2 x ptr] }, ptr addrspace(4) @table, i32 0, i32 1, i32 %i
  %f = load ptr, ptr addrspace(4) %cell
  call void %f()
  ret void
}

; CHECK: .amdhsa_kernel by_alias{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 256{{$}}
define amdgpu_kernel void @by_alias() {
  call void @other_name()
  ret void
}

define amdgpu_kernel void @sets_hook() {
  store ptr @f256, ptr addrspace(1) @hook
  ret void
}

; CHECK: .amdhsa_kernel by_variable{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 320{{$}}
define amdgpu_kernel void @by_variable() {
  %f = load ptr, ptr addrspace(1) @hook
  call void %f()
  ret void
}

; CHECK: .amdhsa_kernel by_stack{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @by_stack() {
  %slot = alloca ptr, addrspace(5)
  store volatile ptr @f128, ptr addrspace(5) %slot
  %f = load volatile ptr, ptr addrspace(5) %slot
  call void %f()
  ret void
}

define internal void @apply(ptr %f) {
  call void %f()
  ret void
}

define internal ptr @choose() {
  ret ptr @f128
}

; CHECK: .amdhsa_kernel by_argument_and_result{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @by_argument_and_result() {
  %f = call ptr @choose()
  call void @apply(ptr %f)
  ret void
}

; CHECK: .amdhsa_kernel by_promise{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 64{{$}}
define amdgpu_kernel void @by_promise(ptr %f) {
  call void %f(), !callees !{ptr @f64}
  ret void
}

define amdgpu_kernel void @publishes(ptr addrspace(1) %out) {
  store volatile ptr @takes_float, ptr addrspace(1) %out
  store volatile ptr @calls_further, ptr addrspace(1) %out
  ret void
}

; Every escaped function of the call's signature.
; CHECK: .amdhsa_kernel unknown{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 448{{$}}
define amdgpu_kernel void @unknown(ptr %f) {
  call void %f()
  ret void
}

; CHECK: .amdhsa_kernel partly_known{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 480{{$}}
define amdgpu_kernel void @partly_known(ptr %g, i1 %c) {
  %f = select i1 %c, ptr @f32, ptr %g
  call void %f()
  ret void
}

; Someone else can write to this slot.
; CHECK: .amdhsa_kernel escaped_slot{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 448{{$}}
define amdgpu_kernel void @escaped_slot(ptr addrspace(1) %out) {
  %slot = alloca ptr, addrspace(5)
  store ptr @f64, ptr addrspace(5) %slot
  store ptr addrspace(5) %slot, ptr addrspace(1) %out
  %f = load volatile ptr, ptr addrspace(5) %slot
  call void %f()
  ret void
}

; CHECK: .amdhsa_kernel other_signature{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 512{{$}}
define amdgpu_kernel void @other_signature(ptr %f) {
  call void %f(float 1.0)
  ret void
}

; CHECK: .amdhsa_kernel then_direct{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 1024{{$}}
define amdgpu_kernel void @then_direct(ptr %f) {
  call void %f(i32 1)
  ret void
}
