; Arguments become loads at the ABI's offsets, and the metadata stays as it was.
; RUN: %opt -passes=aqlet-lower-kernargs %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; DEFINE: %{args} = sed -nE '/^amdhsa.kernels/,$ { /^      |kernarg_segment|\.name/p }'
; LLVM 20 to 22 put a byte's range on the load of its dword, which is invalid.
; RUN: sed 's/range(i8 0, 9)//' %s | %dag -o - | %{args} > %t.stock
; RUN: grep -q 'value_kind: *by_value' %t.stock
; RUN: %dag %t.ll -o - | %{args} | diff - %t.stock
; RUN: %gisel %t.ll -o - | %{args} | diff - %t.stock

; With LLVM's own lowering off, any argument that was missed would show as a load of its own.
; RUN: %dag -amdgpu-ir-lower-kernel-arguments=0 %t.ll -o - | FileCheck %s --check-prefix=ASM
; RUN: %gisel -amdgpu-ir-lower-kernel-arguments=0 %t.ll -o - | FileCheck %s --check-prefix=ASM
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @merged(ptr addrspace(1) %p, i32 %unused, i32 %n)
; CHECK-NEXT: %kernarg = call nonnull align 16 dereferenceable(16) ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
; CHECK-NEXT: %p.load = load ptr addrspace(1), ptr addrspace(4) %kernarg, align 16, !invariant.load
; CHECK-NEXT: [[N:%.*]] = getelementptr inbounds i8, ptr addrspace(4) %kernarg, i64 12
; CHECK-NEXT: %n.load = load i32, ptr addrspace(4) [[N]], align 4, !invariant.load
; CHECK-NEXT: store i32 %n.load, ptr addrspace(1) %p.load
define amdgpu_kernel void @merged(ptr addrspace(1) %p, i32 %unused, i32 %n) {
  store i32 %n, ptr addrspace(1) %p
  ret void
}

; The dword holds its neighbours and padding too, so no attribute of an argument holds for it.
; CHECK-LABEL: @small(
; CHECK: [[A:%.*]] = load i32, ptr addrspace(4) %kernarg, align 16, !invariant.load !{{[0-9]+$}}
; CHECK-NEXT: %a.load = trunc i32 [[A]] to i8
; CHECK-NEXT: [[B:%.*]] = load i32, ptr addrspace(4) %kernarg, align 16
; CHECK-NEXT: [[B_LOW:%.*]] = lshr i32 [[B]], 8
; CHECK-NEXT: %b.load = trunc i32 [[B_LOW]] to i1
; CHECK: lshr i32 %{{.*}}, 16
; CHECK: %c.load = bitcast i16 %{{.*}} to half
; CHECK: getelementptr inbounds i8, ptr addrspace(4) %kernarg, i64 4
; CHECK: %d.load = bitcast i24 %{{.*}} to <3 x i8>
; ASM-LABEL: {{^}}small:
; ASM: s_load_dwordx2
; ASM-NOT: _load_
; ASM: s_endpgm
define amdgpu_kernel void @small(i8 noundef range(i8 0, 9) %a, i1 %b, half %c, <3 x i8> %d) {
  store volatile i8 %a, ptr addrspace(1) null
  store volatile i1 %b, ptr addrspace(1) null
  store volatile half %c, ptr addrspace(1) null
  store volatile <3 x i8> %d, ptr addrspace(1) null
  ret void
}

; CHECK-LABEL: @shapes(
; CHECK: %kernarg = call nonnull align 64 dereferenceable(84)
; CHECK-NEXT: [[V:%.*]] = getelementptr inbounds i8, ptr addrspace(4) %kernarg, i64 16
; CHECK-NEXT: [[FOUR:%.*]] = load <4 x i32>, ptr addrspace(4) [[V]], align 16
; CHECK-NEXT: %v.load = shufflevector <4 x i32> [[FOUR]], <4 x i32> poison, <3 x i32> <i32 0, i32 1, i32 2>
; CHECK-NEXT: [[S:%.*]] = getelementptr inbounds i8, ptr addrspace(4) %kernarg, i64 32
; CHECK-NEXT: %s.load = load { i8, i64 }, ptr addrspace(4) [[S]], align 16
; CHECK-NEXT: %r.load = getelementptr inbounds i8, ptr addrspace(4) %kernarg, i64 64
; CHECK-NEXT: [[LAST:%.*]] = getelementptr inbounds i8, ptr addrspace(4) %kernarg, i64 80
; CHECK: %x = load i32, ptr addrspace(4) %r.load
define amdgpu_kernel void @shapes(i8 %skipped, <3 x i32> %v, { i8, i64 } %s, {} %empty, ptr addrspace(4) byref([4 x i32]) align 64 %r, i32 %last) {
  %x = load i32, ptr addrspace(4) %r
  store volatile <3 x i32> %v, ptr addrspace(1) null
  store volatile { i8, i64 } %s, ptr addrspace(1) null
  store volatile i32 %x, ptr addrspace(1) null
  store volatile i32 %last, ptr addrspace(1) null
  ret void
}

; CHECK-LABEL: @attributes(
; CHECK: %p.load = load {{.*}} !nonnull !{{[0-9]+}}, !dereferenceable [[BYTES:![0-9]+]], !align [[ALIGN:![0-9]+]], !noundef
; CHECK: %q.load = load {{.*}} !dereferenceable_or_null [[BYTES]]
; CHECK: %n.load = load {{.*}} !range [[RANGE:![0-9]+]]
define amdgpu_kernel void @attributes(ptr noundef nonnull align 32 dereferenceable(100) %p, ptr dereferenceable_or_null(100) %q, i32 range(i32 1, 7) %n) {
  store volatile ptr %p, ptr addrspace(1) null
  store volatile ptr %q, ptr addrspace(1) null
  store volatile i32 %n, ptr addrspace(1) null
  ret void
}

; CHECK-LABEL: @left(
; CHECK: store volatile i32 %preloaded,
; CHECK: store volatile ptr addrspace(1) %restricted,
; CHECK: store volatile ptr addrspace(3) %local.load,
define amdgpu_kernel void @left(i32 inreg %preloaded, ptr addrspace(1) noalias %restricted, ptr addrspace(3) %local) {
  store volatile i32 %preloaded, ptr addrspace(1) null
  store volatile ptr addrspace(1) %restricted, ptr addrspace(1) null
  store volatile ptr addrspace(3) %local, ptr addrspace(1) null
  ret void
}

; A pointer to LDS or private memory is loaded as a number, wherever it lies.
; CHECK-LABEL: @on_chip(
; CHECK-NOT: load ptr addrspace({{3|5}})
; CHECK: [[NUMBER:%.*]] = load i32, ptr addrspace(4) %kernarg
; CHECK-NEXT: %local.load = inttoptr i32 [[NUMBER]] to ptr addrspace(3)
; CHECK-NOT: load {{.*}}addrspace({{3|5}})
; CHECK: getelementptr inbounds i8, ptr addrspace(4) %kernarg, i64 12
; CHECK-NEXT: load i32
; CHECK-NEXT: inttoptr i32 %{{.*}} to ptr addrspace(5)
; CHECK-NEXT: insertvalue [2 x ptr addrspace(5)] %{{.*}}, 1
define amdgpu_kernel void @on_chip(ptr addrspace(3) %local, { i8, [2 x ptr addrspace(5)] } %nested) {
  store volatile ptr addrspace(3) %local, ptr addrspace(1) null
  %private = extractvalue { i8, [2 x ptr addrspace(5)] } %nested, 1, 1
  store volatile ptr addrspace(5) %private, ptr addrspace(1) null
  ret void
}

; CHECK-DAG: [[BYTES]] = !{i64 100}
; CHECK-DAG: [[ALIGN]] = !{i64 32}
; CHECK-DAG: [[RANGE]] = !{i32 1, i32 7}
