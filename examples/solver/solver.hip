// A Jacobi solver for the heat in a rod, at each step of moving from HIP's launches to aqlet's. All give the same
// bytes.
#include <hip/hip_runtime.h>

#include <aqlet/hip.hpp>
#include <iostream>
#include <stdexcept>
#include <vector>

__global__ void relax(float* next, const float* now, float heat, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i > 0 && i < n - 1) next[i] = (now[i - 1] + now[i + 1] + heat) / 2;
}

__global__ void count_unsettled(int* count, const float* next, const float* now, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n && next[i] - now[i] > 0.9F) atomicAdd(count, 1);
}

namespace {

constexpr int kCells = 200, kSteps = 10;
const dim3 kGrid(4), kBlock(64);

void check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorName(status));
}

struct Rod {
  hipStream_t stream;
  float *now, *next;
  int* unsettled;
};

void step_in_hip(const Rod& rod) {
  check(hipMemsetAsync(rod.unsettled, 0, sizeof(int), rod.stream));
  relax<<<kGrid, kBlock, 0, rod.stream>>>(rod.next, rod.now, 2, kCells);
  count_unsettled<<<kGrid, kBlock, 0, rod.stream>>>(rod.unsettled, rod.next, rod.now, kCells);
  check(hipMemcpyAsync(rod.now, rod.next, kCells * sizeof(float), hipMemcpyDeviceToDevice, rod.stream));
}

void with_hip(const Rod& rod) {
  for (int i = 0; i < kSteps; ++i) step_in_hip(rod);
}

// 1. Each launch is checked, and costs what it did.
void with_checked_launches(const Rod& rod) {
  const aqlet::hip::Stream stream(rod.stream);
  for (int i = 0; i < kSteps; ++i) {
    check(hipMemsetAsync(rod.unsettled, 0, sizeof(int), rod.stream));
    stream.launch(relax, {.groups = kGrid, .block = kBlock}, rod.next, rod.now, 2, kCells);
    stream.launch(count_unsettled, {.groups = kGrid, .block = kBlock}, rod.unsettled, rod.next, rod.now, kCells);
    check(hipMemcpyAsync(rod.now, rod.next, kCells * sizeof(float), hipMemcpyDeviceToDevice, rod.stream));
  }
}

// 2. HIP captures the unchanged step, and aqlet replays it.
void with_a_captured_graph(const Rod& rod) {
  hipGraph_t graph = nullptr;
  check(hipStreamBeginCapture(rod.stream, hipStreamCaptureModeGlobal));
  step_in_hip(rod);
  check(hipStreamEndCapture(rod.stream, &graph));
  const aqlet::hip::Stream stream(rod.stream);
  const aqlet::Recording step = aqlet::hip::record(stream.device(), graph);
  check(hipGraphDestroy(graph));
  for (int i = 0; i < kSteps; ++i) stream.submit(step);
}

// 3. A recording of its own has parameters, and lets the fill overlap the first kernel.
void with_a_recording(const Rod& rod) {
  using aqlet::reads, aqlet::writes;
  const aqlet::hip::Stream stream(rod.stream);
  const aqlet::Launch shape{.groups = kGrid, .block = kBlock};
  aqlet::Recorder steps(stream.device());
  const aqlet::Parameter heat = steps.parameter("heat", 0.0F);
  for (int i = 0; i < kSteps; ++i) {
    steps.fill(aqlet::Slice(rod.unsettled, 1), 0);
    steps.launch(aqlet::hip::kernel(stream.device(), relax), shape, writes(rod.next), reads(rod.now), heat, kCells);
    steps.launch(aqlet::hip::kernel(stream.device(), count_unsettled), shape, writes(rod.unsettled), reads(rod.next),
                 reads(rod.now), kCells);
    steps.copy(rod.now, rod.next, kCells * sizeof(float));
  }
  stream.submit(steps.finish(), {{heat, 2}});
}

std::pair<std::vector<float>, int> solve(const Rod& rod, void (*method)(const Rod&)) {
  std::pair<std::vector<float>, int> result(kCells, 0);
  for (float* cells : {rod.now, rod.next}) check(hipMemsetAsync(cells, 0, kCells * sizeof(float), rod.stream));
  method(rod);
  check(hipStreamSynchronize(rod.stream));
  check(hipMemcpy(result.first.data(), rod.now, kCells * sizeof(float), hipMemcpyDeviceToHost));
  check(hipMemcpy(&result.second, rod.unsettled, sizeof(int), hipMemcpyDeviceToHost));
  return result;
}

}  // namespace

int main() try {
  Rod rod{};
  check(hipStreamCreate(&rod.stream));
  for (float** cells : {&rod.now, &rod.next}) check(hipMalloc(cells, kCells * sizeof(float)));
  check(hipMalloc(&rod.unsettled, sizeof(int)));
  int version = 0;
  check(hipRuntimeGetVersion(&version));

  const auto expected = solve(rod, with_hip);
  std::cout << "HIP: the middle is at " << expected.first[kCells / 2] << ", and " << expected.second
            << " cells still warm up\n";
  bool all_agree = true;
  const auto compare = [&](const char* name, void (*method)(const Rod&)) {
    const bool agrees = solve(rod, method) == expected;
    std::cout << name << (agrees ? ": the same\n" : ": DIFFERENT\n");
    all_agree &= agrees;
  };
  compare("Checked launches", with_checked_launches);
  if (version >= 60'000'000) compare("A captured graph", with_a_captured_graph);
  compare("A recording", with_a_recording);
  return all_agree ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
