// An ordinary HIP program that knows nothing of aqlet.
#include <hip/hiprtc.h>

#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

#include "check.hpp"

__constant__ int c_factor;
__device__ int g_total;

__global__ void scale(int* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  values[i] *= c_factor;
  atomicAdd(&g_total, 1);
}

__global__ void increment(int* value) { ++*value; }

__global__ void use_scratch(int* out, int index) {
  volatile int own[500];
  for (int i = 0; i < 500; ++i) own[i] = i + threadIdx.x;
  out[threadIdx.x] = own[index];
}

// No group ends before all have started.
__global__ void meet(unsigned* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) __builtin_amdgcn_s_sleep(1);
  }
  __syncthreads();
}

__global__ void needs_gws(int* answer) {
#if defined(__gfx90a__) || defined(__gfx1030__)
  *answer = 1;
#endif
}

// Later processors have a shader clock of only 20 bits.
__global__ void read_clocks(unsigned long* ticks) {
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx1030__)
  ticks[0] = __builtin_amdgcn_s_memtime();
  ticks[1] = __builtin_amdgcn_s_memrealtime();
#endif
}

__global__ void say(int value) { printf("the device says %d\n", value); }
__global__ void insist(int value) { assert(value == 1); }

__global__ void write_at(int* values, int index) {
  values[index] = 1;  // The line of the global finding.
}

__global__ void stage(int* out) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = 1;  // The line of the LDS finding.
  out[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

namespace {

void copies_and_fills() {
  for (const size_t count : {size_t{3}, size_t{1001}, size_t{1} << 20}) {
    std::vector<int> in(count), out(count);
    std::iota(in.begin(), in.end(), 1);
    int *const first = device_array<int>(count), *const second = device_array<int>(count);
    HIP_OK(hipMemcpy(first, in.data(), count * 4, hipMemcpyHostToDevice));
    HIP_OK(hipMemcpy(second, first, count * 4, hipMemcpyDeviceToDevice));
    HIP_OK(hipMemset(reinterpret_cast<char*>(second) + 5, 0xff, 5));
    HIP_OK(hipMemcpy(out.data(), second, count * 4, hipMemcpyDeviceToHost));
    in[1] |= ~0xff, in[2] |= 0xffff;
    CHECK(in == out);
    HIP_OK(hipFree(first));
    HIP_OK(hipFree(second));
  }
  char* pitched = nullptr;
  size_t pitch = 0;
  char rows[3][5] = {};
  HIP_OK(hipMallocPitch(reinterpret_cast<void**>(&pitched), &pitch, 5, 3));
  HIP_OK(hipMemset2D(pitched, pitch, 7, 5, 3));
  HIP_OK(hipMemcpy2D(rows, 5, pitched, pitch, 5, 3, hipMemcpyDeviceToHost));
  CHECK(rows[0][0] == 7 && rows[2][4] == 7);
}

void symbols_and_host_memory() {
  const int factor = 3;
  int total = 0, *pinned = nullptr, *mapped = nullptr;
  std::vector<int> registered(100, 2);
  HIP_OK(hipMemcpyToSymbol(HIP_SYMBOL(c_factor), &factor, sizeof factor));
  HIP_OK(hipHostMalloc(&pinned, 4));
  HIP_OK(hipHostRegister(registered.data(), 400, hipHostRegisterDefault));
  HIP_OK(hipHostGetDevicePointer(reinterpret_cast<void**>(&mapped), registered.data(), 0));
  *pinned = 5;
  scale<<<1, 64>>>(pinned, 1);
  scale<<<2, 64>>>(mapped, 100);
  HIP_OK(hipMemcpyFromSymbol(&total, HIP_SYMBOL(g_total), sizeof total));
  CHECK(*pinned == 15 && registered[99] == 6 && total == 101);
  HIP_OK(hipHostUnregister(registered.data()));
}

void streams_events_and_graphs() {
  const hipStream_t first = new_stream(), second = new_stream();
  int* const value = device_array<int>(1);
  hipEvent_t start = nullptr, end = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  HIP_OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  for (int i = 0; i < 10; ++i) increment<<<1, 1, 0, first>>>(value);
  HIP_OK(hipStreamEndCapture(first, &graph));
  HIP_OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  HIP_OK(hipEventCreate(&start));
  HIP_OK(hipEventCreate(&end));
  HIP_OK(hipEventRecord(start, first));
  for (int i = 0; i < 3; ++i) HIP_OK(hipGraphLaunch(executable, first));
  HIP_OK(hipEventRecord(end, first));
  HIP_OK(hipStreamWaitEvent(second, end, 0));
  increment<<<1, 1, 0, second>>>(value);
  HIP_OK(hipStreamSynchronize(second));
  float milliseconds = 0;
  HIP_OK(hipEventElapsedTime(&milliseconds, start, end));
  CHECK(fetch(value) == 31 && milliseconds > 0);
}

// The largest grid that HIP accepts has to be resident all at once.
void cooperative_launch() {
  int offered = 0, units = 0, groups_per_unit = 0, *const uses_gws = device_array<int>(1);
  needs_gws<<<1, 1>>>(uses_gws);
  HIP_OK(hipDeviceGetAttribute(&offered, hipDeviceAttributeCooperativeLaunch, 0));
  CHECK(offered != fetch(uses_gws));
  if (!offered) return;
  HIP_OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  for (const int block : {32, 256}) {
    HIP_OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&groups_per_unit, meet, block, 0));
    const unsigned groups = units * groups_per_unit;
    unsigned* arrived = device_array<unsigned>(1);
    void* args[] = {&arrived};
    HIP_OK(hipLaunchCooperativeKernel(meet, groups, block, args, 0, nullptr));
    CHECK(fetch(arrived) == groups);
  }
}

void clocks_tick_at_the_reported_rates() {
  using namespace std::chrono_literals;
  // The headers of HIP 5.2 lack hipDeviceAttributeWallClockRate, and its library refuses it.
  const hipDeviceAttribute_t rates[] = {hipDeviceAttributeClockRate, hipDeviceAttribute_t(10017)};
  unsigned long* const ticks = device_array<unsigned long>(4);
  const auto start = std::chrono::steady_clock::now();
  for (const int first : {0, 2}) {
    read_clocks<<<1, 1>>>(ticks + first);
    HIP_OK(hipDeviceSynchronize());
    if (first == 0) std::this_thread::sleep_for(50ms);
  }
  const auto at_most = std::chrono::steady_clock::now() - start;
  for (const int clock : {0, 1}) {
    int kilohertz = 0;
    if (fetch(ticks) == 0 || hipDeviceGetAttribute(&kilohertz, rates[clock], 0) != hipSuccess) return;
    const auto measured = 1ms * ((fetch(ticks + 2 + clock) - fetch(ticks + clock)) / kilohertz);
    CHECK(measured >= 50ms && measured <= at_most);
  }
}

void launches() {
  streams_events_and_graphs();
  cooperative_launch();
  clocks_tick_at_the_reported_rates();
}

void scratch() {
  int* const out = device_array<int>(128);
  use_scratch<<<1, 128>>>(out, 499);
  CHECK(fetch(out + 127) == 626);
}

void several_gpus() {
  int count = 0, *values[2] = {};
  HIP_OK(hipGetDeviceCount(&count));
  CHECK(count == 2);
  for (const int gpu : {0, 1}) {
    HIP_OK(hipSetDevice(gpu));
    values[gpu] = device_array<int>(1);
    increment<<<1, 1>>>(values[gpu]);
    HIP_OK(hipDeviceSynchronize());
  }
  HIP_OK(hipDeviceEnablePeerAccess(0, 0));
  increment<<<1, 1>>>(values[0]);
  HIP_OK(hipDeviceSynchronize());
  HIP_OK(hipMemcpyPeer(values[1], 1, values[0], 0, sizeof(int)));
  CHECK(fetch(values[1]) == 2);
  HIP_OK(hipSetDevice(0));
}

void compiles_at_run_time() {
  hiprtcProgram program = nullptr;
  size_t size = 0;
  CHECK(!hiprtcCreateProgram(&program, "extern \"C\" __global__ void seven(int* p) { p[threadIdx.x] = 7; }",
                             "seven.hip", 0, nullptr, nullptr));
  CHECK(!hiprtcCompileProgram(program, 0, nullptr) && !hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  CHECK(!hiprtcGetCode(program, code.data()));
  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  int* values = device_array<int>(4);
  void* args[] = {&values};
  HIP_OK(hipModuleLoadData(&module, code.data()));
  HIP_OK(hipModuleGetFunction(&function, module, "seven"));
  HIP_OK(hipModuleLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, args, nullptr));
  CHECK(fetch(values + 3) == 7);
}

void finish() { HIP_OK(hipDeviceSynchronize()); }

void use_after_free() {
  int* const values = device_array<int>(25);
  HIP_OK(hipFree(values));
  write_at<<<1, 1>>>(values, 0);
  finish();
}

}  // namespace

int main(int count, char** words) {
  return run_scenarios({{"memory", copies_and_fills},
                        {"symbols", symbols_and_host_memory},
                        {"streams", launches},
                        {"scratch", scratch},
                        {"gpus", several_gpus},
                        {"hiprtc", compiles_at_run_time},
                        {"printf", [] { say<<<1, 2>>>(42), finish(); }},
                        {"assert", [] { insist<<<1, 1>>>(2), finish(); }},
                        {"overrun", [] { write_at<<<1, 1>>>(device_array<int>(25), 25), finish(); }},
                        {"freed", use_after_free},
                        {"lds", [] { stage<<<1, 128, 508>>>(device_array<int>(128)), finish(); }},
                        {"race", [] { stage<<<1, 128, 512>>>(device_array<int>(128)), finish(); }}},
                       count, words);
}
