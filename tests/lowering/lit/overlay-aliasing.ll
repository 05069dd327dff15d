; Alias facts that call overlaid variables disjoint are dropped, and those of the others are rebuilt.
; RUN: %lower %s | FileCheck %s
; RUN: %opt -passes='aqlet-lower-lds<no-overlay>' %s | FileCheck %s --check-prefix=OFF
; RUN: %opt -passes=aqlet-lower-lds,aa-eval -print-all-alias-modref-info -evaluate-aa-metadata -disable-output %s 2>&1 | FileCheck %s --check-prefix=AA

; OFF: @k.lds = internal addrspace(3) global [256 x i8]
; OFF: store i32 1, {{.*}} !tbaa

; CHECK: @k.lds = internal addrspace(3) global [128 x i8]
; CHECK-NOT: !tbaa

; AA-DAG: NoAlias: store i32 2, {{.*}} <-> store i32 1,
; AA-DAG: MayAlias: store float 3.{{.*}} <-> store i32 1,
; AA-DAG: MayAlias: store float 3.{{.*}} <-> store i32 2,
target triple = "amdgcn-amd-amdhsa"

@a = internal addrspace(3) global [64 x i8] poison, align 1
@b = internal addrspace(3) global [64 x i8] poison, align 1
@c = internal addrspace(3) global [128 x i8] poison, align 1

define amdgpu_kernel void @k(i32 %i, i32 %j, i32 %l) {
  %pa = getelementptr i32, ptr addrspace(3) @a, i32 %i
  %pb = getelementptr i32, ptr addrspace(3) @b, i32 %j
  %pc = getelementptr i32, ptr addrspace(3) @c, i32 %l
  store i32 1, ptr addrspace(3) %pa, !tbaa !0, !alias.scope !5
  store i32 2, ptr addrspace(3) %pb, !tbaa !0, !alias.scope !5
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store float 3.0, ptr addrspace(3) %pc, !tbaa !1, !noalias !5
  ret void
}

declare void @llvm.amdgcn.s.barrier()

!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"int", !4, i64 0}
!3 = !{!"float", !4, i64 0}
!4 = !{!"root"}
!5 = !{!6}
!6 = distinct !{!6, !7}
!7 = distinct !{!7}
