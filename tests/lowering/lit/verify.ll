; The back end says nothing of these faults, because only a callee names the variable.
; RUN: split-file %s %t
; DEFINE: %{verify} = %opt -passes=aqlet-verify-lds -disable-output
; RUN: %{verify} %t/fine.ll
; RUN: not %{verify} %t/unplaced.ll 2>&1 | FileCheck %s --check-prefix=UNPLACED
; RUN: not %{verify} %t/misaligned.ll 2>&1 | FileCheck %s --check-prefix=MISALIGNED
; RUN: sed 's/"16"/"15"/' %t/fine.ll | not %{verify} 2>&1 | FileCheck %s --check-prefix=OUTSIDE
; RUN: not %{verify} %t/unrounded.ll 2>&1 | FileCheck %s --check-prefix=UNROUNDED
; RUN: %lower %t/unplaced.ll | sed 's/"amdgpu-lds-size"="8"/"amdgpu-lds-size"="4"/' | not %{verify} 2>&1 | FileCheck %s --check-prefix=SHRUNK
; RUN: %lower %S/frames.ll > %t.table
; RUN: sed -E 's/!llvm.amdgcn.lds.kernel.id ![0-9]+//' %t.table | not %{verify} 2>&1 | FileCheck %s --check-prefix=NO-ID
; RUN: sed 's/{ noinline }/{ noinline "amdgpu-no-lds-kernel-id" }/' %t.table | not %{verify} 2>&1 | FileCheck %s --check-prefix=ID-LOST

; UNPLACED: error: aqlet: kernel 'k' reaches the LDS variable 'v', which has no address
; MISALIGNED: error: aqlet: kernel 'k' reaches the LDS variable 'v' at 4, which is misaligned: it needs a multiple of 8
; OUTSIDE: error: aqlet: kernel 'k' reaches the LDS variable 'v' at 8, which is outside the frame: it ends at 16 and "amdgpu-lds-size" is 15
; UNROUNDED: error: aqlet: kernel 'k' reaches the LDS variable 'v' at 16, which is dynamic {{.*}} "amdgpu-lds-size" is 3
; SHRUNK: error: aqlet: kernel 'k' {{.*}} outside the frame: it ends at 8 and "amdgpu-lds-size" is 4
; NO-ID: error: aqlet: kernel '{{both|only_right}}' reaches a table of LDS addresses but has no !llvm.amdgcn.lds.kernel.id
; ID-LOST: error: aqlet: function 'use_right' is on the way to a table of LDS addresses

;--- fine.ll
target triple = "amdgcn-amd-amdhsa"
@v = external addrspace(3) global i64, !absolute_symbol !0
define internal void @callee() {
  store i8 0, ptr addrspace(3) @v
  ret void
}
define amdgpu_kernel void @k() "amdgpu-lds-size"="16" {
  call void @callee()
  ret void
}
!0 = !{i32 8, i32 9}

;--- unplaced.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global i64 poison
define internal void @callee() {
  store i8 0, ptr addrspace(3) @v
  ret void
}
define amdgpu_kernel void @k() {
  call void @callee()
  ret void
}

;--- misaligned.ll
target triple = "amdgcn-amd-amdhsa"
@v = external addrspace(3) global i64, !absolute_symbol !0
define internal void @callee() {
  store i8 0, ptr addrspace(3) @v
  ret void
}
define amdgpu_kernel void @k() "amdgpu-lds-size"="16" {
  call void @callee()
  ret void
}
!0 = !{i32 4, i32 5}

;--- unrounded.ll
target triple = "amdgcn-amd-amdhsa"
@v = external addrspace(3) global [0 x i8], align 16, !absolute_symbol !0
define internal void @callee() {
  store i8 0, ptr addrspace(3) @v
  ret void
}
define amdgpu_kernel void @k() "amdgpu-lds-size"="3" {
  call void @callee()
  ret void
}
!0 = !{i32 16, i32 17}
