; The back end moves private arrays to the end of the frame where there is room, and never onto dynamic LDS.
; RUN: %lower %s -o %t.ll
; RUN: %dag -disable-promote-alloca-to-vector %t.ll -o - | FileCheck %s
; RUN: %gisel -disable-promote-alloca-to-vector %t.ll -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

@small = internal addrspace(3) global [256 x i8] poison, align 1
@nearly_all = internal addrspace(3) global [65024 x i8] poison, align 1
@block = external addrspace(3) global [0 x i8], align 16

define internal void @use_small() {
  store i8 0, ptr addrspace(3) @small
  ret void
}

define internal void @use_nearly_all() {
  store i8 0, ptr addrspace(3) @nearly_all
  ret void
}

define internal void @use_block() {
  store i8 0, ptr addrspace(3) @block
  ret void
}

; 256 + 64 * 20
; CHECK-LABEL: {{^}}appends:
; CHECK: {{offset:256|0x100}}
; CHECK: .amdhsa_kernel appends{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 1536{{$}}
define amdgpu_kernel void @appends(ptr addrspace(1) %out, i32 %i) #0 {
  %array = alloca [5 x i32], addrspace(5)
  %p = getelementptr inbounds [5 x i32], ptr addrspace(5) %array, i32 0, i32 %i
  store i32 77, ptr addrspace(5) %p
  %v = load i32, ptr addrspace(5) %array
  store i32 %v, ptr addrspace(1) %out
  call void @use_small()
  ret void
}

; CHECK: .amdhsa_kernel no_room{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 65024{{$}}
define amdgpu_kernel void @no_room(ptr addrspace(1) %out, i32 %i) #0 {
  %array = alloca [5 x i32], addrspace(5)
  %p = getelementptr inbounds [5 x i32], ptr addrspace(5) %array, i32 0, i32 %i
  store i32 77, ptr addrspace(5) %p
  %v = load i32, ptr addrspace(5) %array
  store i32 %v, ptr addrspace(1) %out
  call void @use_nearly_all()
  ret void
}

; CHECK: .amdhsa_kernel dynamic_in_callee{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 256{{$}}
define amdgpu_kernel void @dynamic_in_callee(ptr addrspace(1) %out, i32 %i) #0 {
  %array = alloca [5 x i32], addrspace(5)
  %p = getelementptr inbounds [5 x i32], ptr addrspace(5) %array, i32 0, i32 %i
  store i32 77, ptr addrspace(5) %p
  %v = load i32, ptr addrspace(5) %array
  store i32 %v, ptr addrspace(1) %out
  call void @use_small()
  call void @use_block()
  ret void
}

; The mark that tells it of the frame is no store: this load stays scalar.
; CHECK-LABEL: {{^}}scalar_load:
; CHECK-NOT: global_load
; CHECK: s_endpgm
define amdgpu_kernel void @scalar_load(ptr addrspace(1) %in) {
  %v = load i32, ptr addrspace(1) %in
  store i32 %v, ptr addrspace(3) @small
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" "amdgpu-waves-per-eu"="1,4" }
