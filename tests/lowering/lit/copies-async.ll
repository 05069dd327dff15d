; The program waits for an asynchronous copy itself. Its target shares no bytes, since the copy may outlast a barrier,
; and the plugin adds no wait.
; REQUIRES: from-llvm22
; RUN: split-file %s %t
; RUN: %lower %t/counted.ll | llc -mcpu=gfx1250 | FileCheck %s --check-prefix=COUNTED
; RUN: %if from-llvm23 %{ %lower %t/marked.ll | llc -mcpu=gfx950 | FileCheck %s --check-prefix=MARKED %}

; COUNTED: global_load_async_to_lds_b32
; COUNTED-NOT: {{ds_load|s_wait_asynccnt}}
; COUNTED: s_barrier_wait
; COUNTED-NOT: ds_load
; COUNTED: s_wait_asynccnt 0x0
; COUNTED: ds_load_b32
; COUNTED: .amdhsa_group_segment_fixed_size 512

; MARKED-COUNT-2: global_load_lds_dword
; MARKED-NOT: {{ds_read|vmcnt\(0\)}}
; MARKED: s_waitcnt vmcnt(1)
; MARKED-NOT: vmcnt
; MARKED: ds_read_b32

;--- counted.ll
target triple = "amdgcn-amd-amdhsa"
@early = internal addrspace(3) global [64 x i32] poison
@late = internal addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @k(ptr addrspace(1) %io) {
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %io, ptr addrspace(3) @early, i32 0, i32 0)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i32 1, ptr addrspace(3) @late
  call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
  %v = load i32, ptr addrspace(3) @early
  store i32 %v, ptr addrspace(1) %io
  ret void
}

;--- marked.ll
target triple = "amdgcn-amd-amdhsa"
@front = internal addrspace(3) global [64 x i32] poison
@back = internal addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @k(ptr addrspace(1) %io) {
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %io, ptr addrspace(3) @front, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %io, ptr addrspace(3) @back, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %v = load i32, ptr addrspace(3) @front
  store i32 %v, ptr addrspace(1) %io
  ret void
}
