; Alias scopes say which variables are apart, on every instruction that has one address.
; RUN: %lower %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

@a = internal addrspace(3) global [64 x i32] poison
@b = internal addrspace(3) global [64 x i32] poison

; CHECK: load i32, {{.*}} !alias.scope [[A:![0-9]+]], !noalias [[B:![0-9]+]]
; CHECK: store i32 {{.*}} !alias.scope [[B]], !noalias [[A]]
; CHECK: atomicrmw {{.*}} !alias.scope [[A]], !noalias [[B]]
; CHECK: cmpxchg {{.*}} !alias.scope [[B]], !noalias [[A]]
; CHECK: @llvm.memset{{.*}} !alias.scope [[A]], !noalias [[B]]
; CHECK: @llvm.amdgcn.ds.append{{.*}} !alias.scope [[B]], !noalias [[A]]

; Scopes would call these two apart, though one writes the global bytes that the other reads.
; CHECK: @llvm.memcpy{{.*}} i1 false){{$}}
; CHECK: @llvm.memcpy{{.*}} i1 false){{$}}

; Storing an address is no access to the variable.
; CHECK: store ptr addrspace(3) {{.*}} align 4{{$}}
define amdgpu_kernel void @k(ptr addrspace(1) %io, i32 %i) {
  %pa = getelementptr i32, ptr addrspace(3) @a, i32 %i
  %flat = addrspacecast ptr addrspace(3) @b to ptr
  %v = load i32, ptr addrspace(3) %pa
  store i32 %v, ptr %flat
  %old = atomicrmw add ptr addrspace(3) %pa, i32 1 monotonic
  %pair = cmpxchg ptr addrspace(3) @b, i32 0, i32 1 monotonic monotonic
  call void @llvm.memset.p3.i32(ptr addrspace(3) @a, i8 0, i32 16, i1 false)
  %count = call i32 @llvm.amdgcn.ds.append.p3(ptr addrspace(3) @b, i1 false)
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) %io, ptr addrspace(3) @a, i32 16, i1 false)
  call void @llvm.memcpy.p3.p1.i32(ptr addrspace(3) @b, ptr addrspace(1) %io, i32 16, i1 false)
  store ptr addrspace(3) @a, ptr addrspace(1) %io
  ret void
}
