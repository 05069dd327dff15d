; Modules that the pass must leave exactly as they are, and the reason that it gives.
; RUN: split-file %s %t

; RUN: %opt -passes=aqlet-lower-lds -pass-remarks-missed=aqlet < %t/undefined.ll 2>%t.err > %t.out
; RUN: %opt < %t/undefined.ll | diff - %t.out
; RUN: FileCheck %s --check-prefix=UNDEFINED < %t.err
; UNDEFINED: it is not closed: 'elsewhere' may be defined in another unit

; DEFINE: %{linking} = %opt -passes='aqlet-lower-lds<assume-closed>' -amdgpu-enable-object-linking -pass-remarks-missed=aqlet
; RUN: %if from-llvm23 %{ %{linking} < %t/undefined.ll 2>&1 | FileCheck %s --check-prefix=LINKING %}
; LINKING: with -amdgpu-enable-object-linking, the linker places LDS
; LINKING-NOT: absolute_symbol

; RUN: %opt -passes=aqlet-lower-lds -pass-remarks-missed=aqlet < %t/weak.ll 2>%t.err > %t.out
; RUN: %opt < %t/weak.ll | diff - %t.out
; RUN: FileCheck %s --check-prefix=WEAK < %t.err
; WEAK: it is not closed: 'fallback' may be defined in another unit

; RUN: %opt -passes=aqlet-lower-lds -pass-remarks-missed=aqlet < %t/exported.ll 2>%t.err > %t.out
; RUN: %opt < %t/exported.ll | diff - %t.out
; RUN: FileCheck %s --check-prefix=EXPORTED < %t.err
; EXPORTED: it is not closed: 'outer' uses LDS and other units can call it

; RUN: %opt -passes=aqlet-lower-lds -pass-remarks-missed=aqlet < %t/table.ll 2>%t.err > %t.out
; RUN: %opt < %t/table.ll | diff - %t.out
; RUN: FileCheck %s --check-prefix=TABLE < %t.err
; TABLE: it is not closed: 'inner' uses LDS and other units can call it

; RUN: %opt -passes=aqlet-lower-lds -pass-remarks-missed=aqlet < %t/constructor.ll 2>%t.err > %t.out
; RUN: %opt < %t/constructor.ll | diff - %t.out
; RUN: FileCheck %s --check-prefix=CONSTRUCTOR < %t.err
; CONSTRUCTOR: 'inner' uses LDS and is a constructor

; RUN: %opt -passes=aqlet-lower-lds -pass-remarks-missed=aqlet < %t/sanitised.ll 2>%t.err > %t.out
; RUN: %opt < %t/sanitised.ll | diff - %t.out
; RUN: FileCheck %s --check-prefix=SANITISED < %t.err
; SANITISED: the address sanitiser moves the LDS of 'k' to global memory

; RUN: %opt -passes=aqlet-lower-lds -pass-remarks-missed=aqlet < %t/named.ll 2>%t.err > %t.out
; RUN: %opt < %t/named.ll | diff - %t.out
; RUN: FileCheck %s --check-prefix=NAMED < %t.err
; NAMED: LLVM numbers the named barrier 'gate'

; RUN: %opt -passes=aqlet-lower-lds -pass-remarks-missed=aqlet < %t/shader.ll 2>%t.err > %t.out
; RUN: %opt < %t/shader.ll | diff - %t.out
; RUN: FileCheck %s --check-prefix=SHADER < %t.err
; SHADER: the graphics function 'pixel' reaches LDS through a call

; On the user's word it is lowered, and a later link cannot reach the function that has an address compiled in.
; RUN: %opt -passes='aqlet-lower-lds<assume-closed>,aqlet-verify-lds' %t/exported.ll | FileCheck %s --check-prefix=CLOSED
; CLOSED: @k.lds =
; CLOSED: define internal void @outer(

;--- undefined.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global [4 x i8] poison, align 1
declare void @elsewhere()
define amdgpu_kernel void @k() {
  store i8 0, ptr addrspace(3) @v
  call void @elsewhere()
  ret void
}

;--- weak.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global [4 x i8] poison, align 1
define weak void @fallback() {
  ret void
}
define amdgpu_kernel void @k() {
  store i8 0, ptr addrspace(3) @v
  call void @fallback()
  ret void
}

;--- exported.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global [4 x i8] poison, align 1
define internal void @inner() {
  store i8 0, ptr addrspace(3) @v
  ret void
}
define void @outer() {
  call void @inner()
  ret void
}
define amdgpu_kernel void @k() {
  call void @outer()
  ret void
}

;--- table.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global [4 x i8] poison, align 1
@table = addrspace(1) global ptr @inner
define internal void @inner() {
  store i8 0, ptr addrspace(3) @v
  ret void
}
define amdgpu_kernel void @k() {
  call void @inner()
  ret void
}

;--- constructor.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global [4 x i8] poison, align 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @inner, ptr null }]
define internal void @inner() {
  store i8 0, ptr addrspace(3) @v
  ret void
}
define amdgpu_kernel void @k() {
  ret void
}

;--- sanitised.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global [4 x i8] poison, align 1
define amdgpu_kernel void @k() sanitize_address {
  store i8 0, ptr addrspace(3) @v
  ret void
}

;--- named.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global [4 x i8] poison, align 1
@gate = internal addrspace(3) global [2 x target("amdgcn.named.barrier", 0)] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store i8 0, ptr addrspace(3) @v
  store ptr addrspace(3) @gate, ptr addrspace(1) %out
  ret void
}

;--- shader.ll
target triple = "amdgcn-amd-amdhsa"
@v = internal addrspace(3) global [4 x i8] poison, align 1
define internal void @inner() {
  store i8 0, ptr addrspace(3) @v
  ret void
}
define amdgpu_ps void @pixel() {
  call void @inner()
  ret void
}
define amdgpu_kernel void @k() {
  call void @inner()
  ret void
}
