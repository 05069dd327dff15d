// An ordinary HIP test program for CDNA, with one mistake in each test. The line that a finding must name ends in
// "@TEST CODE". The arguments are "wrong" or "right", and then tests or steps by name; with none, all tests run.
#include <hip/hip_runtime.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

#define HIP(call)                                                               \
  if (const hipError_t status = (call); status != hipSuccess) {                 \
    std::fprintf(stderr, "line %d: %s\n", __LINE__, hipGetErrorString(status)); \
    std::exit(9);                                                               \
  }

constexpr int kCount = 256;
bool g_right = false;

class Ints {
 public:
  explicit Ints(int count, bool clears = true) : count_(count) {
    HIP(hipMalloc(&data_, count * sizeof(int)));  // allocates Ints
    if (clears) HIP(hipMemset(data_, 0, count * sizeof(int)));
    HIP(hipDeviceSynchronize());
  }
  Ints(const Ints&) = delete;
  ~Ints() { HIP(hipFree(data_)); }

  int* data() const { return data_; }
  std::vector<int> read() const {
    std::vector<int> values(count_);
    HIP(hipMemcpy(values.data(), data_, count_ * sizeof(int), hipMemcpyDeviceToHost));
    return values;
  }

 private:
  int* data_ = nullptr;
  int count_;
};

namespace lib {

__device__ inline void count_in(int* bins, int bin) {
  atomicAdd(&bins[bin], 1);  // @overrun global-out-of-bounds
}

template <class Bin, int Step>
__global__ void histogram(Bin* bins, int last) {
  count_in(bins, min(static_cast<int>(threadIdx.x) * Step, last));
}

}  // namespace lib

void overrun() {
  const Ints bins(16);
  lib::histogram<int, 1><<<1, 20>>>(bins.data(), g_right ? 15 : 16);
  std::printf("the last bin has %d\n", bins.read().back());
}

__global__ void reverse(int* out) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = threadIdx.x;  // @small-lds lds-out-of-bounds
  __syncthreads();
  out[threadIdx.x] = staged[threadIdx.x / 8];
}

void small_lds() { reverse<<<1, kCount, kCount*(g_right ? sizeof(int) : 1)>>>(Ints(kCount).data()); }

template <bool Right>
__global__ void rotate(int* out) {
  __shared__ int tile[kCount];
  tile[threadIdx.x] = threadIdx.x;
  if (Right) __syncthreads();
  out[threadIdx.x] = tile[(threadIdx.x + 64) % kCount];  // @no-barrier lds-race
}

void no_barrier() { (g_right ? rotate<true> : rotate<false>)<<<1, kCount>>>(Ints(kCount).data()); }

__global__ void pad(int* out, unsigned filled) {
  __shared__ int tile[kCount];
  if (threadIdx.x < filled) tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[kCount - 1 - threadIdx.x];  // @unwritten-lds lds-uninitialised
}

void unwritten_lds() { pad<<<1, kCount>>>(Ints(kCount).data(), g_right ? kCount : 200); }

template <bool Right>
__global__ void stream_in(int* out, const int* in) {
  int value = 0;
  asm volatile("global_load_dword %0, %1, off" : "=v"(value) : "v"(in + threadIdx.x) : "memory");
  if (Right) asm volatile("s_waitcnt vmcnt(0)" : "+v"(value) : : "memory");
  int result = value ^ 5;  // @no-wait missing-wait
  asm volatile("s_waitcnt vmcnt(0)" : "+v"(result) : : "memory");
  out[threadIdx.x] = result;
}

void no_wait() { (g_right ? stream_in<true> : stream_in<false>)<<<1, 64>>>(Ints(64).data(), Ints(64).data()); }

#define SHIFT_LANES(gap) "v_add_u32 %0, %0, %0\n" gap "v_mov_b32_dpp %0, %0 row_shr:1 bound_ctrl:0"

template <bool Right>
__global__ void shift(int* out) {
  int value = threadIdx.x;
  if (Right) asm volatile(SHIFT_LANES("s_nop 1\n") : "+v"(value));
  if (!Right) asm volatile(SHIFT_LANES("") : "+v"(value));  // @no-nop missing-nop
  out[threadIdx.x] = value;
}

void no_nop() { (g_right ? shift<true> : shift<false>)<<<1, 64>>>(Ints(64).data()); }

__global__ void settle(int* out, unsigned takers) {
  if (__builtin_amdgcn_readfirstlane(threadIdx.x) < takers) {
    out[threadIdx.x] = 1;
    __syncthreads();  // @some-waves barrier-mismatch
  }
  out[kCount + threadIdx.x] = 2;
  __syncthreads();
  out[2 * kCount + threadIdx.x] = 3;
}

void some_waves() { settle<<<1, kCount>>>(Ints(3 * kCount).data(), g_right ? kCount : kCount / 2); }

template <bool Right>
__global__ void total(int* sum) {
  if (Right && threadIdx.x == 0) atomicAdd(sum, blockIdx.x + 1);
  if (!Right && threadIdx.x == 0) *sum += blockIdx.x + 1;  // @no-atomic global-race
}

void no_atomic() { (g_right ? total<true> : total<false>)<<<8, 64>>>(Ints(1).data()); }

template <bool Right>
__global__ void two_stages(int* out, int* staging, int* arrived) {
  __shared__ bool is_last;
  staging[blockIdx.x * 64 + threadIdx.x] = blockIdx.x + 1;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(arrived, 1) == static_cast<int>(gridDim.x) - 1;
  __syncthreads();
  if (!is_last) return;
  if (Right) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  int sum = 0;
  for (unsigned group = 0; group < gridDim.x; ++group)
    sum += staging[group * 64 + threadIdx.x];  // @no-fence stale-read
  out[threadIdx.x] = sum;
}

void no_fence() {
  (g_right ? two_stages<true> : two_stages<false>)<<<4, 64>>>(Ints(64).data(), Ints(256).data(), Ints(1).data());
}

__global__ void bump(int* values, int by) {
  values[threadIdx.x] += by;  // @two-streams launch-race
}

// With HIP's usual four hardware queues, the first stream and the last would share one.
void two_streams() {
  const Ints values(64);
  hipStream_t streams[5];
  hipEvent_t done = nullptr;
  for (hipStream_t& stream : streams) HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  HIP(hipEventCreateWithFlags(&done, hipEventDisableTiming));
  bump<<<1, 64, 0, streams[0]>>>(values.data(), 1);
  if (g_right) {
    HIP(hipEventRecord(done, streams[0]));
    HIP(hipStreamWaitEvent(streams[4], done, 0));
  }
  bump<<<1, 64, 0, streams[4]>>>(values.data(), 2);
  HIP(hipDeviceSynchronize());
  for (hipStream_t stream : streams) HIP(hipStreamDestroy(stream));
  HIP(hipEventDestroy(done));
}

__global__ void accumulate(int* sums) {
  sums[threadIdx.x] += threadIdx.x;  // @fresh-memory global-uninitialised
}

void fresh_memory() { accumulate<<<1, 64>>>(Ints(64, g_right).data()); }

__device__ int g_before[16], g_table[16], g_after[16];

__global__ void tabulate(int first) {
  const int index = first + static_cast<int>(threadIdx.x);
  g_table[index] = index;  // @device-array global-out-of-bounds
}

// Its addresses seem to lie in the wrong arrays, and are right.
__global__ void gather(int* out, int one) {
  const int index = one + static_cast<int>(threadIdx.x);
  out[threadIdx.x] = (index <= 16 ? g_before[index - 1] : g_table[index - 17]) + g_after[16 - (index + 1) / 2];
  if (index > 16) out[32 + threadIdx.x] = g_after[index - 17];
}

void device_array() {
  const Ints out(64);
  tabulate<<<1, 16>>>(g_right ? 0 : 1);
  gather<<<1, 32>>>(out.data(), 1);
  std::printf("the neighbours start with %d and %d\n", out.read()[0], out.read()[48]);
}

__global__ void clear_block(int* block) {
  block[threadIdx.x] = 0;  // @pool-block global-out-of-bounds
}

// The pool gives the larger block out again. HIP 5.2 would hang in destroying the stream, and takes no null stream.
void pool_block() {
  hipStream_t stream = nullptr;
  HIP(hipStreamCreate(&stream));
  for (const int count : {kCount, kCount - 8}) {
    int* block = nullptr;
    HIP(hipMallocAsync(reinterpret_cast<void**>(&block), count * sizeof(int), stream));
    clear_block<<<1, g_right ? count : kCount, 0, stream>>>(block);
    HIP(hipFreeAsync(block, stream));
  }
  HIP(hipStreamSynchronize(stream));
}

__global__ void copy_plus_one(int* out, const int* in) {
  out[threadIdx.x] = in[threadIdx.x] + 1;  // @after-free global-out-of-bounds
}

void after_free() {
  const Ints out(64), kept(64);
  const int* const gone = Ints(64).data();
  copy_plus_one<<<1, 64>>>(out.data(), g_right ? kept.data() : gone);
  std::printf("the first value is %d\n", out.read()[0]);
}

void leak() {
  static const Ints freed_at_exit(10);
  void* workspace = nullptr;
  HIP(hipMalloc(&workspace, 4321));  // @leak leak
  if (g_right) HIP(hipFree(workspace));
}

__global__ void insist(int value) {
  assert(value == 1);  // asserts
}

int main(int count, char** words) {
  using Step = std::pair<std::string_view, void (*)()>;
  const std::vector<Step> tests = {
      {"overrun", overrun},         {"small-lds", small_lds},         {"no-barrier", no_barrier},
      {"no-wait", no_wait},         {"unwritten-lds", unwritten_lds}, {"no-nop", no_nop},
      {"some-waves", some_waves},   {"no-atomic", no_atomic},         {"no-fence", no_fence},
      {"two-streams", two_streams}, {"fresh-memory", fresh_memory},   {"device-array", device_array},
      {"pool-block", pool_block},   {"after-free", after_free},       {"leak", leak}};
  std::vector<Step> steps = {{"one-queue", [] { setenv("GPU_MAX_HW_QUEUES", "1", 1); }},
                             {"assert", [] { insist<<<1, 1>>>(2); }},
                             {"wait", [] { HIP(hipDeviceSynchronize()); }},
                             {"crash", [] { std::raise(SIGSEGV); }},
                             {"kill", [] { std::raise(SIGKILL); }}};
  steps.insert(steps.end(), tests.begin(), tests.end());

  if (count < 2) return 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  g_right = std::string_view(words[1]) == "right";
  for (const auto& [name, run] : count == 2 ? tests : std::vector<Step>()) run();
  for (int i = 2; i < count; ++i)
    for (const auto& [name, run] : steps)
      if (name == words[i]) run();
  std::puts("finished");
}
