; What counts as a barrier between @a and @b: 64 bytes if they share, 128 if not.
; RUN: %lower %s -o %t.ll
; RUN: %dag %t.ll -o - | FileCheck %s
; RUN: %gisel %t.ll -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

@a = internal addrspace(3) global [64 x i8] poison, align 1
@b = internal addrspace(3) global [64 x i8] poison, align 1

; CHECK: .amdhsa_kernel fenced{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 64{{$}}
define amdgpu_kernel void @fenced() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel system_scope{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 64{{$}}
define amdgpu_kernel void @system_scope() {
  store i8 0, ptr addrspace(3) @a
  fence seq_cst
  call void @llvm.amdgcn.s.barrier()
  fence seq_cst
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel unfenced{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @unfenced() {
  store i8 0, ptr addrspace(3) @a
  call void @llvm.amdgcn.s.barrier()
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel no_release{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @no_release() {
  store i8 0, ptr addrspace(3) @a
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel no_acquire{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @no_acquire() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel no_barrier{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @no_barrier() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("workgroup") release
  fence syncscope("workgroup") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel wrong_order{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @wrong_order() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("workgroup") acquire
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") release
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel wave_scope{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @wave_scope() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("wavefront") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel one_address_space{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @one_address_space() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("workgroup-one-as") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup-one-as") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel global_only{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @global_only() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("workgroup") release, !mmra !0
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !0
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel local_only{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 64{{$}}
define amdgpu_kernel void @local_only() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("workgroup") release, !mmra !3
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !3
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel after_release{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @after_release() {
  store i8 0, ptr addrspace(3) @a
  fence syncscope("workgroup") release
  store i8 0, ptr addrspace(3) @a
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

; CHECK: .amdhsa_kernel fence_of_some{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @fence_of_some() {
  store i8 0, ptr addrspace(3) @a
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %c = icmp ult i32 %t, 64
  br i1 %c, label %some, label %all
some:
  fence syncscope("workgroup") release
  br label %all
all:
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

; Assembly may hide a barrier that only some waves run.
; CHECK: .amdhsa_kernel assembly{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @assembly() {
  store i8 0, ptr addrspace(3) @a
  call void asm sideeffect "s_barrier", ""()
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

; Each wave may see another value.
; CHECK: .amdhsa_kernel frozen_undef{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @frozen_undef() {
  store i8 0, ptr addrspace(3) @a
  %c = freeze i1 undef
  br i1 %c, label %one, label %other
one:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br label %join
other:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br label %join
join:
  store i8 0, ptr addrspace(3) @b
  ret void
}

; The copy may still be under way after the barrier.
; CHECK: .amdhsa_kernel direct_to_lds{{$}}
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 128{{$}}
define amdgpu_kernel void @direct_to_lds(<4 x i32> %from) {
  store i8 0, ptr addrspace(3) @a
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %from, ptr addrspace(3) @a, i32 4, i32 0, i32 0, i32 0, i32 0)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i8 0, ptr addrspace(3) @b
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()

; The tag's name changed after LLVM 19.
!0 = !{!1, !2}
!1 = !{!"amdgpu-as", !"global"}
!2 = !{!"amdgpu-synchronize-as", !"global"}
!3 = !{!4, !5}
!4 = !{!"amdgpu-as", !"local"}
!5 = !{!"amdgpu-synchronize-as", !"local"}
