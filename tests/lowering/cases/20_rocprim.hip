// Four rocPRIM block primitives with their own storage and a barrier between
// them. @by_hand is the union that users write today. 256 work-items.
#if __clang_major__ >= 22  // names that HIP 5.2 headers expect from the compiler
#define __AMDGCN_WAVEFRONT_SIZE 64
#define __llvm_amdgcn_rcp_f16(x) (_Float16(1) / (x))
#define __llvm_amdgcn_rcp_2f16(x) (_Float16(1) / (x))
#endif
#include <hip/hip_runtime.h>
#include <rocprim/block/block_load.hpp>
#include <rocprim/block/block_radix_sort.hpp>
#include <rocprim/block/block_scan.hpp>
#include <rocprim/block/block_store.hpp>

using Load = rocprim::block_load<int, 256, 8, rocprim::block_load_method::block_load_transpose>;
using Sort = rocprim::block_radix_sort<int, 256, 8>;
using Scan = rocprim::block_scan<int, 256>;
using Store = rocprim::block_store<int, 256, 8, rocprim::block_store_method::block_store_transpose>;

__device__ __forceinline__ void pipeline(int* io, Load::storage_type& load, Sort::storage_type& sort,
                                         Scan::storage_type& scan, Store::storage_type& store) {
  int items[8];
  Load().load(io, items, load);
  __syncthreads();
  Sort().sort(items, sort);
  __syncthreads();
  Scan().inclusive_scan(items, items, scan);
  __syncthreads();
  Store().store(io, items, store);
}

extern "C" __global__ __launch_bounds__(256) void separate(int* io) {
  __shared__ Load::storage_type load;
  __shared__ Sort::storage_type sort;
  __shared__ Scan::storage_type scan;
  __shared__ Store::storage_type store;
  pipeline(io, load, sort, scan, store);
}

extern "C" __global__ __launch_bounds__(256) void by_hand(int* io) {
  __shared__ union {
    Load::storage_type load;
    Sort::storage_type sort;
    Scan::storage_type scan;
    Store::storage_type store;
  } u;
  pipeline(io, u.load, u.sort, u.scan, u.store);
}
