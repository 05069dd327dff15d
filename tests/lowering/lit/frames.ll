; Each kernel pays for what it can reach. Callees get constants where their kernels agree, and a table elsewhere.
; RUN: %lower %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %dag %t.ll -o - 2>&1 | FileCheck %s --check-prefix=ASM --implicit-check-not=warning --implicit-check-not=s_trap
; RUN: %gisel %t.ll -o - 2>&1 | FileCheck %s --check-prefix=ASM --implicit-check-not=warning --implicit-check-not=s_trap
target triple = "amdgcn-amd-amdhsa"

@own = internal addrspace(3) global [64 x i32] poison
@mine = internal addrspace(3) global [4 x i32] poison
@common = internal addrspace(3) global [8 x i32] poison
@left = internal addrspace(3) global [16 x i32] poison
@right = internal addrspace(3) global [32 x i32] poison
@deep = internal addrspace(3) global [12 x i32] poison
@unused = internal addrspace(3) global [1000 x i32] poison

; CHECK-NOT: @{{own|mine|common|left|right|deep|unused}} =
; CHECK: @alone.lds = internal addrspace(3) global [272 x i8] poison, align 16, !absolute_symbol [[ZERO:![0-9]+]]
; CHECK: @aqlet.lds.table = internal addrspace(4) constant [2 x i32] [i32 0, i32 64]

; CHECK-LABEL: define internal void @for_one(
; CHECK-NEXT: store i32 1, ptr addrspace(3) inttoptr (i32 256 to ptr addrspace(3)), align 16
; ASM-LABEL: {{^}}for_one:
; ASM: {{offset:256|0x100}}
define internal void @for_one() #0 {
  store i32 1, ptr addrspace(3) @mine
  ret void
}

; CHECK-LABEL: define amdgpu_kernel void @alone(
; CHECK-NEXT: call void @llvm.donothing() {{.*}}[ "ExplicitUse"(ptr addrspace(3) @alone.lds) ]
; CHECK-NEXT: store i32 2, ptr addrspace(3) @alone.lds
; ASM: .amdhsa_kernel alone
; ASM-NEXT: .amdhsa_group_segment_fixed_size 272
define amdgpu_kernel void @alone() #0 {
  store i32 2, ptr addrspace(3) @own
  call void @for_one()
  ret void
}

; Alone, with_own would put the larger variable first. It costs nothing to agree with without_own.
; CHECK-LABEL: define internal void @for_two(
; CHECK-NEXT: store i32 3, ptr addrspace(3) null
define internal void @for_two() #0 {
  store i32 3, ptr addrspace(3) @common
  ret void
}

; CHECK-LABEL: define amdgpu_kernel void @with_own(
; CHECK: store i32 4, ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @with_own.lds, i32 32)
; ASM: .amdhsa_kernel with_own
; ASM-NEXT: .amdhsa_group_segment_fixed_size 288
define amdgpu_kernel void @with_own() #0 {
  store i32 4, ptr addrspace(3) @own
  call void @for_two()
  ret void
}

; ASM: .amdhsa_kernel without_own
; ASM-NEXT: .amdhsa_group_segment_fixed_size 32
define amdgpu_kernel void @without_own() #0 {
  call void @for_two()
  ret void
}

; Each of these two is alone in one kernel, at 0, so they cannot both keep their address in the kernel that has both.
; CHECK-LABEL: define internal void @use_left(
; CHECK-SAME: [[NO_ID:#[0-9]+]]
; CHECK-NEXT: store i32 5, ptr addrspace(3) null
define internal void @use_left() #0 {
  store i32 5, ptr addrspace(3) @left
  ret void
}

; CHECK-LABEL: define internal void @use_right(
; CHECK-SAME: [[ID:#[0-9]+]]
; CHECK-NEXT: [[ROW:%.*]] = call i32 @llvm.amdgcn.lds.kernel.id()
; CHECK-NEXT: [[CELL:%.*]] = getelementptr inbounds [1 x i32], ptr addrspace(4) @aqlet.lds.table, i32 [[ROW]], i32 0
; CHECK-NEXT: [[ADDRESS:%.*]] = load i32, ptr addrspace(4) [[CELL]], align 4, !invariant.load
; CHECK-NEXT: [[POINTER:%.*]] = inttoptr i32 [[ADDRESS]] to ptr addrspace(3)
; CHECK-NEXT: store i32 6, ptr addrspace(3) [[POINTER]], align 16
define internal void @use_right() #0 {
  store i32 6, ptr addrspace(3) @right
  ret void
}

; CHECK-LABEL: define internal void @between(
; CHECK-SAME: [[ID]]
; CHECK-NEXT: call void @use_right(){{$}}
define internal void @between() #0 {
  call void @use_right() "amdgpu-no-lds-kernel-id"
  ret void
}

; ASM: .amdhsa_kernel only_left
; ASM-NEXT: .amdhsa_group_segment_fixed_size 64
define amdgpu_kernel void @only_left() #0 {
  call void @use_left()
  ret void
}

; ASM-LABEL: {{^}}only_right:
; ASM: s_mov_b32 s15, 0
; ASM: .amdhsa_group_segment_fixed_size 128
define amdgpu_kernel void @only_right() #0 {
  call void @between()
  ret void
}

; ASM-LABEL: {{^}}both:
; ASM: s_mov_b32 s15, 1
; ASM: .amdhsa_group_segment_fixed_size 192
define amdgpu_kernel void @both() #0 {
  call void @use_left()
  call void @use_right()
  ret void
}

define internal void @ping(i1 %again) #0 {
  call void @pong(i1 %again)
  ret void
}

define internal void @pong(i1 %again) #0 {
  store i32 7, ptr addrspace(3) @deep
  br i1 %again, label %recur, label %done
recur:
  call void @ping(i1 false)
  br label %done
done:
  ret void
}

; ASM: .amdhsa_kernel recursive
; ASM-NEXT: .amdhsa_group_segment_fixed_size 48
define amdgpu_kernel void @recursive() #0 {
  call void @ping(i1 true)
  ret void
}

; ASM: .amdhsa_kernel none
; ASM-NEXT: .amdhsa_group_segment_fixed_size 0
define amdgpu_kernel void @none() #0 {
  ret void
}

; CHECK-DAG: attributes [[NO_ID]] = { noinline "amdgpu-no-lds-kernel-id" }
; CHECK-DAG: attributes [[ID]] = { noinline }
; CHECK-DAG: [[ZERO]] = !{i32 0, i32 1}
attributes #0 = { noinline "amdgpu-no-lds-kernel-id" }
