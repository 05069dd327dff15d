; Other operating systems and graphics functions have their own argument offsets and LDS relocations.
; DEFINE: %{all} = %opt -passes=aqlet-lower-lds,aqlet-lower-kernargs
; RUN: opt -S -mtriple=amdgcn-amd-amdpal < %s > %t && %{all} -mtriple=amdgcn-amd-amdpal < %s | diff - %t
; RUN: opt -S -mtriple=amdgcn-mesa-mesa3d < %s > %t && %{all} -mtriple=amdgcn-mesa-mesa3d < %s | diff - %t
; RUN: opt -S -mtriple=amdgcn-- < %s > %t && %{all} -mtriple=amdgcn-- < %s | diff - %t
; RUN: opt -S -mtriple=x86_64-linux-gnu < %s > %t && %{all} -mtriple=x86_64-linux-gnu < %s | diff - %t
; RUN: %{all} -mtriple=amdgcn-amd-amdhsa < %s | FileCheck %s

; CHECK: @v = internal addrspace(3) global i32 poison{{$}}
@v = internal addrspace(3) global i32 poison

; CHECK-LABEL: @shader(
; CHECK-NEXT: store i32 %x, ptr addrspace(3) @v
define amdgpu_cs void @shader(i32 %x) {
  store i32 %x, ptr addrspace(3) @v
  ret void
}

; CHECK-LABEL: @k(
; CHECK: store i32 %x.load, ptr addrspace(3) @k.lds
define amdgpu_kernel void @k(i32 %x) {
  store i32 %x, ptr addrspace(3) @v
  ret void
}
