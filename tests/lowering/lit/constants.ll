; Uses inside constants are rewritten for each function apart.
; RUN: %lower %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %dag %t.ll -o - | FileCheck %s --check-prefix=ASM
; RUN: %gisel %t.ll -o - | FileCheck %s --check-prefix=ASM
target triple = "amdgcn-amd-amdhsa"

@a = internal addrspace(3) global [4 x i32] poison
@big = internal addrspace(3) global [8 x i32] poison
@odd = internal addrspace(3) global [3 x i8] poison
@kept = internal addrspace(3) global [4 x i32] poison
@second_name = internal alias i32, getelementptr (i8, ptr addrspace(3) @a, i32 4)
@plain = addrspace(1) global i32 0

; CHECK-NOT: @{{a|big|odd|kept|second_name}} =
; CHECK: @llvm.used = {{.*}} [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @plain to ptr)]
; CHECK-NOT: @{{a|big|odd|kept|second_name}} =
@llvm.used = appending global [3 x ptr] [ptr addrspacecast (ptr addrspace(3) @kept to ptr),
  ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr addrspacecast (ptr addrspace(1) @plain to ptr)], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(3) @big to ptr)], section "llvm.metadata"

; CHECK-LABEL: @first(
; CHECK: store i64 add (i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @first.lds to ptr) to i64), i64 8)
; ASM: .amdhsa_kernel first{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 16{{$}}
define amdgpu_kernel void @first(ptr addrspace(1) %out) {
  store i64 add (i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @a to ptr) to i64), i64 8), ptr addrspace(1) %out
  ret void
}

; The same constant, at another address.
; CHECK-LABEL: @second(
; CHECK: store i64 add (i64 ptrtoint (ptr addrspacecast ({{.*}} @second.lds, i32 32) to ptr) to i64), i64 8)
; ASM: .amdhsa_kernel second{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 48{{$}}
define amdgpu_kernel void @second(ptr addrspace(1) %out) {
  store i32 0, ptr addrspace(3) @big
  store i64 add (i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @a to ptr) to i64), i64 8), ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @through_alias(
; CHECK: store i32 1, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @through_alias.lds, i32 4)
; ASM: .amdhsa_kernel through_alias{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 16{{$}}
define amdgpu_kernel void @through_alias() {
  store i32 1, ptr addrspace(3) @second_name
  ret void
}

; CHECK-LABEL: @phi_twice(
; CHECK: phi ptr addrspace(3) [ [[P:%.*]], %entry ], [ [[P]], %entry ], [ @phi_twice.lds, %other ]
; ASM: .amdhsa_kernel phi_twice{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 48{{$}}
define amdgpu_kernel void @phi_twice(i32 %c) {
entry:
  switch i32 %c, label %other [ i32 0, label %join  i32 1, label %join ]
other:
  br label %join
join:
  %p = phi ptr addrspace(3) [ @a, %entry ], [ @a, %entry ], [ @big, %other ]
  store i32 2, ptr addrspace(3) %p
  ret void
}

; The address of @odd comes from a table, so the constants become instructions.
; CHECK-LABEL: @callee(
; CHECK: [[ODD:%.*]] = inttoptr i32 %{{.*}} to ptr addrspace(3)
; CHECK-NEXT: [[NEXT:%.*]] = getelementptr i8, ptr addrspace(3) [[ODD]], i32 1
; CHECK-NEXT: [[FLAT:%.*]] = addrspacecast ptr addrspace(3) [[NEXT]] to ptr
; CHECK-NEXT: [[VECTOR:%.*]] = insertelement <2 x ptr addrspace(3)> <ptr addrspace(3) null, ptr addrspace(3) poison>, ptr addrspace(3) [[NEXT]], i64 1
; CHECK-NEXT: [[STRUCT:%.*]] = insertvalue { i32, ptr } { i32 7, ptr poison }, ptr [[FLAT]], 1
; CHECK: phi ptr [ [[FLAT]], %entry ], [ [[FLAT]], %entry ], [ null, %other ]
; CHECK: extractelement <2 x ptr addrspace(3)> [[VECTOR]],
; CHECK: store volatile { i32, ptr } [[STRUCT]],
define internal void @callee(i32 %c, ptr addrspace(1) %out) {
entry:
  switch i32 %c, label %other [ i32 0, label %join  i32 1, label %join ]
other:
  br label %join
join:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @odd, i32 1) to ptr), %entry ],
               [ addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @odd, i32 1) to ptr), %entry ],
               [ null, %other ]
  store i8 3, ptr %p
  %picked = extractelement <2 x ptr addrspace(3)> <ptr addrspace(3) null, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @odd, i32 1)>, i32 %c
  store i8 4, ptr addrspace(3) %picked
  store volatile { i32, ptr } { i32 7, ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @odd, i32 1) to ptr) }, ptr addrspace(1) %out
  ret void
}

; ASM: .amdhsa_kernel light{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 3{{$}}
define amdgpu_kernel void @light(i32 %c, ptr addrspace(1) %out) {
  call void @callee(i32 %c, ptr addrspace(1) %out)
  ret void
}

; ASM: .amdhsa_kernel heavy{{$}}
; ASM-NEXT: .amdhsa_group_segment_fixed_size 35{{$}}
define amdgpu_kernel void @heavy(i32 %c, ptr addrspace(1) %out) {
  store i32 0, ptr addrspace(3) @big
  call void @callee(i32 %c, ptr addrspace(1) %out)
  ret void
}

; No kernel reaches it, so it has no frame.
; CHECK-LABEL: @orphan(
; CHECK-NEXT: call void @llvm.trap()
define internal void @orphan() {
  store i8 0, ptr addrspace(3) @kept
  ret void
}
@remembered = internal addrspace(1) global ptr @orphan
