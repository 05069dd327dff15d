; RUN: %opt -passes=aqlet-lower-kernargs -mcpu=gfx600 %s | FileCheck %s --check-prefix=GFX6
; RUN: %opt -passes=aqlet-lower-kernargs -mcpu=tahiti %s | FileCheck %s --check-prefix=GFX6
; GFX6: store i32 %n.load, ptr addrspace(3) %local,

; RUN: %opt -passes=aqlet-lower-kernargs -mcpu=gfx942 -amdgpu-kernarg-preload-count=1 %s | FileCheck %s --check-prefix=ASKED
; ASKED: store i32 %n, ptr addrspace(3) %local.load,

; GlobalISel does not preload in either version.
; RUN: sed 's/(i32 %%n/(i32 inreg %%n/' %s | %opt -passes=aqlet-lower-kernargs | llc -mcpu=gfx942 | FileCheck %s --check-prefix=PRELOAD
; PRELOAD: .amdhsa_user_sgpr_kernarg_preload_length 1
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i32 %n, ptr addrspace(3) %local) {
  store i32 %n, ptr addrspace(3) %local
  ret void
}
