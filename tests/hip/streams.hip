// The ways in which a HIP program orders two streams, and some in which it fails to.
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "check.hpp"

namespace {

constexpr int kCount = 1 << 12;
constexpr size_t kBytes = kCount * sizeof(int);

__global__ void put(int* to, int value) { to[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void get(int* to, const int* from) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  to[index] = from[index] + 1;
}

struct Pair {
  Pair() {
    HIP_OK(hipEventCreateWithFlags(&event, hipEventDisableTiming));
    HIP_OK(hipHostMalloc(&pinned, kBytes));
    std::fill_n(pinned, kCount, 7);
  }
  ~Pair() {
    HIP_OK(hipStreamDestroy(one));
    HIP_OK(hipStreamDestroy(two));
  }

  void write(hipStream_t stream) const { put<<<kCount / 256, 256, 0, stream>>>(data, 7); }
  void read(hipStream_t stream) const { get<<<kCount / 256, 256, 0, stream>>>(out, data); }
  void join() const {
    HIP_OK(hipEventRecord(event, one));
    HIP_OK(hipStreamWaitEvent(two, event, 0));
  }

  int *data = device_array<int>(kCount), *out = device_array<int>(kCount), *pinned = nullptr;
  hipStream_t one = new_stream(), two = new_stream();
  hipEvent_t event = nullptr;
};
using Step = std::function<void(Pair&)>;

void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }

const Step kKernel = [](Pair& p) { p.write(p.one); };
const Step kCopy = [](Pair& p) { HIP_OK(hipMemcpyAsync(p.data, p.pinned, kBytes, hipMemcpyHostToDevice, p.one)); };
const Step kFill = [](Pair& p) { HIP_OK(hipMemsetD32Async(p.data, 7, kCount, p.one)); };

void wait_by_callback(Pair& p) {
  std::atomic<bool> called = false;
  const auto note = [](hipStream_t, hipError_t, void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; };
  HIP_OK(hipStreamAddCallback(p.one, note, &called, 0));
  while (!called) std::this_thread::yield();
}

void are_ordered() {
  const Step orders[] = {
      [](Pair& p) { p.join(); },
      [](Pair& p) {
        HIP_OK(hipEventRecord(p.event, p.one));
        dawdle();
        HIP_OK(hipStreamWaitEvent(p.two, p.event, 0));
      },
      [](Pair& p) { HIP_OK(hipStreamSynchronize(p.one)); },
      [](Pair&) { HIP_OK(hipDeviceSynchronize()); },
      [](Pair& p) { std::thread([&] { HIP_OK(hipStreamSynchronize(p.one)); }).join(); },
      [](Pair& p) {
        while (hipStreamQuery(p.one) != hipSuccess) std::this_thread::yield();
      },
      [](Pair& p) {
        HIP_OK(hipEventRecord(p.event, p.one));
        while (hipEventQuery(p.event) != hipSuccess) std::this_thread::yield();
      },
      [](Pair& p) { HIP_OK(hipMemcpyWithStream(p.pinned, p.data, kBytes, hipMemcpyDeviceToHost, p.one)); },
      wait_by_callback};
  Pair pair;
  for (const Step& write : {kKernel, kCopy, kFill})
    for (const Step& order : orders) {
      write(pair);
      order(pair);
      pair.read(pair.two);
      HIP_OK(hipStreamSynchronize(pair.two));
      CHECK(fetch(pair.out) == 8);
      HIP_OK(hipMemset(pair.data, 0, kBytes));
      HIP_OK(hipDeviceSynchronize());
    }
}

void follow_the_null_stream() {
  const Pair pair;
  hipStream_t blocking = nullptr;
  HIP_OK(hipStreamCreate(&blocking));
  for (int round = 0; round < 3; ++round) {
    pair.write(blocking);
    pair.read(nullptr);
    HIP_OK(hipMemcpy(pair.data, pair.pinned, kBytes, hipMemcpyHostToDevice));
    pair.read(blocking);
  }
  CHECK(fetch(pair.out) == 8);
}

void follow_a_graph() {
  const Pair pair;
  HIP_OK(hipStreamBeginCapture(pair.one, hipStreamCaptureModeGlobal));
  pair.write(pair.one);
  pair.join();
  pair.read(pair.two);
  get<<<kCount / 256, 256, 0, pair.one>>>(pair.pinned, pair.data);
  HIP_OK(hipEventRecord(pair.event, pair.two));
  HIP_OK(hipStreamWaitEvent(pair.one, pair.event, 0));
  get<<<kCount / 256, 256, 0, pair.one>>>(pair.data, pair.out);
  hipGraph_t graph = nullptr;
  hipGraphExec_t runnable = nullptr;
  HIP_OK(hipStreamEndCapture(pair.one, &graph));
  HIP_OK(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  for (int round = 0; round < 3; ++round) HIP_OK(hipGraphLaunch(runnable, pair.one));
  HIP_OK(hipStreamSynchronize(pair.one));
  CHECK(fetch(pair.data) == 9);
}

// The first round loads the code, which makes HIP wait. In the second, the write has long finished before the read.
void race(const Step& write) {
  Pair pair;
  for (const bool is_ordered : {true, false}) {
    write(pair);
    is_ordered ? pair.join() : dawdle();
    pair.read(pair.two);
    HIP_OK(hipDeviceSynchronize());
  }
}

}  // namespace

int main(int count, char** words) {
  return run_scenarios({{"ordered", are_ordered},
                        {"null-stream", follow_the_null_stream},
                        {"graph", follow_a_graph},
                        {"kernel", [] { race(kKernel); }},
                        {"copy", [] { race(kCopy); }},
                        {"fill", [] { race(kFill); }}},
                       count, words);
}
