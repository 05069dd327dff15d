; RUN: %opt -passes='aqlet-lower-kernargs<lower-noalias>' %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %dag %t.ll -o - | FileCheck %s --check-prefix=ASM
; RUN: %gisel %t.ll -o - | FileCheck %s --check-prefix=ASM
target triple = "amdgcn-amd-amdhsa"

; The load after the store stays scalar only if the back end still knows that they are apart.
; CHECK-LABEL: @apart(
; CHECK: store i32 1, ptr addrspace(1) %a.load, align 4, !alias.scope [[A:![0-9]+]], !noalias [[B:![0-9]+]]
; CHECK-NEXT: fence seq_cst{{$}}
; CHECK-NEXT: load i32, ptr addrspace(1) %b.load, align 4, !alias.scope [[B]], !noalias [[A]]
; CHECK-NEXT: store i32 %v, ptr addrspace(1) %plain.load, align 4, !noalias
; ASM-LABEL: {{^}}apart:
; ASM-NOT: global_load
; ASM: s_endpgm
define amdgpu_kernel void @apart(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(1) %plain) {
  store i32 1, ptr addrspace(1) %a
  fence seq_cst
  %v = load i32, ptr addrspace(1) %b
  store i32 %v, ptr addrspace(1) %plain
  ret void
}

; CHECK-LABEL: @read_only(
; CHECK: load i32, ptr addrspace(1) %in.load, align 4, !invariant.load
; ASM-LABEL: {{^}}read_only:
; ASM-NOT: global_load
; ASM: s_endpgm
define amdgpu_kernel void @read_only(ptr addrspace(1) %count, ptr addrspace(1) noalias readonly %in) {
  %old = atomicrmw xchg ptr addrspace(1) %count, i32 1 monotonic
  %v = load i32, ptr addrspace(1) %in
  store i32 %v, ptr addrspace(1) %count
  ret void
}

; A pointer that may be either of two is inside a scope only if both have one.
; CHECK-LABEL: @mixed(
; CHECK: store i32 1, ptr addrspace(1) %either, align 4{{$}}
define amdgpu_kernel void @mixed(ptr addrspace(1) noalias %a, ptr addrspace(1) %plain, i1 %c) {
  %either = select i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %plain
  store i32 1, ptr addrspace(1) %either
  ret void
}

; Each of these pointers is based on an argument, by a way that cannot be traced back.
; CHECK-LABEL: @disguised(
; CHECK: store i32 1, ptr addrspace(1) %loaded, align 4, !noalias [[ONLY_D:![0-9]+]]
; CHECK: store i32 2, ptr addrspace(1) %cast, align 4, !noalias [[ONLY_D]]
; CHECK: store i32 3, ptr addrspace(1) %frozen, align 4, !noalias [[ONLY_D]]
; CHECK: store i32 4, ptr addrspace(1) %d.load, align 4, !alias.scope [[ONLY_D]]
define amdgpu_kernel void @disguised(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(1) noalias %c, ptr addrspace(1) noalias %d, ptr addrspace(1) %box) {
  store ptr addrspace(1) %a, ptr addrspace(1) %box
  %loaded = load volatile ptr addrspace(1), ptr addrspace(1) %box
  store i32 1, ptr addrspace(1) %loaded
  %number = ptrtoint ptr addrspace(1) %b to i64
  %cast = inttoptr i64 %number to ptr addrspace(1)
  store i32 2, ptr addrspace(1) %cast
  %frozen = freeze ptr addrspace(1) %c
  store i32 3, ptr addrspace(1) %frozen
  store i32 4, ptr addrspace(1) %d
  ret void
}
