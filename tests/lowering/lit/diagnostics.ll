; What cannot be lowered is an error that names the variable.
; RUN: split-file %s %t
; RUN: not %lower %t/value.ll 2>&1 | FileCheck %s --check-prefix=VALUE
; RUN: not %lower %t/address.ll 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: not %lower %t/absurd.ll 2>&1 | FileCheck %s --check-prefix=ABSURD

; VALUE: error: aqlet: the LDS variable 'f()::counter' has an initial value
; ADDRESS: error: aqlet: the initialiser of 'holder' holds the address of the LDS variable 'tile'
; ABSURD: error: aqlet: the LDS variable 'ocean' cannot be added to kernel 'k': its frame would grow to {{[0-9]+}} bytes

;--- value.ll
target triple = "amdgcn-amd-amdhsa"
@_ZZ1fvE7counter = internal addrspace(3) global i32 0

;--- address.ll
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [8 x i8] poison, align 1
@holder = addrspace(1) global { i32, ptr } { i32 1, ptr addrspacecast (ptr addrspace(3) @tile to ptr) }

;--- absurd.ll
target triple = "amdgcn-amd-amdhsa"
@ocean = internal addrspace(3) global [3000000000 x i8] poison, align 1
define amdgpu_kernel void @k() {
  store i8 0, ptr addrspace(3) @ocean
  ret void
}
