; A global constructor and destructor, which the back end turns into init and fini kernels.
target triple = "amdgcn-amd-amdhsa"

@state = protected addrspace(1) global i32 0
@farewell = protected addrspace(1) global ptr addrspace(1) null
@llvm.global_ctors = appending addrspace(1) global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @construct, ptr null}]
@llvm.global_dtors = appending addrspace(1) global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @destruct, ptr null}]

define internal void @construct() {
  store i32 41, ptr addrspace(1) @state
  ret void
}

define internal void @destruct() {
  %out = load ptr addrspace(1), ptr addrspace(1) @farewell
  %value = load i32, ptr addrspace(1) @state
  store i32 %value, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @step(ptr addrspace(1) %out) {
  store ptr addrspace(1) %out, ptr addrspace(1) @farewell
  %value = load i32, ptr addrspace(1) @state
  %next = add i32 %value, 1
  store i32 %next, ptr addrspace(1) @state
  ret void
}
