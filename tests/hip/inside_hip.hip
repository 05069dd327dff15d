// aqlet inside a HIP program. The one argument is kernels/test/runtime.hip as a code object.
#include <aqlet/aqlet.h>

#include <aqlet/aqlet.hpp>
#include <aqlet/hip.hpp>
#include <atomic>
#include <thread>

#include "check.hpp"

using aqlet::Errc;
using aqlet::hip::Bridge;

__device__ unsigned g_offset = 0;

// The steps do not commute, so any change of order changes the result.
__global__ void step(unsigned* value, unsigned factor, unsigned addend) {
  *value = *value * factor + addend + g_offset;
}

__global__ void hold(volatile int* flag) {
  while (*flag == 0) __builtin_amdgcn_s_sleep(8);
}

__global__ void large_tile(int* out) {
  __shared__ volatile int tile[12288];
  extern __shared__ unsigned char tail[];
  tile[threadIdx.x] = tail[0];
  *out = 1;
}

namespace {

constexpr aqlet::Launch kOne{.groups = 1, .block = 1};

void launches_through_hip() {
  const hipStream_t raw = new_stream();
  const aqlet::hip::Stream stream(raw);
  const aqlet::Module module = stream.device().load(g_words[0]);
  unsigned* const value = device_array<unsigned>(256);
  stream.launch(module.kernel("store"), {.groups = 4, .block = 64}, value, 5);
  step<<<1, 1, 0, raw>>>(value, 2, 0);
  stream.launch(aqlet::hip::kernel(stream.device(), step), kOne, value, 3, 1);
  HIP_OK(hipStreamSynchronize(raw));
  CHECK(fetch(value) == 31 && fetch(value + 255) == 5);

  // Our buffers are HIP's, and our transfers wait for its streams.
  const auto ours = stream.device().upload(std::array<unsigned, 1>{7});
  step<<<1, 1, 0, raw>>>(ours.data(), 6, 0);
  CHECK(ours.download()[0] == 42);
}

void shares_device_variables() {
  const aqlet::Device device = aqlet::hip::device(0);
  unsigned* const value = device_array<unsigned>(1);
  for (const unsigned offset : {100U, 0U}) {
    HIP_OK(hipMemcpyToSymbol(HIP_SYMBOL(g_offset), &offset, sizeof offset));
    const aqlet::Queue queue = device.queue();
    queue.launch(aqlet::hip::kernel(device, step), kOne, value, 0, 1);
    queue.wait();
    CHECK(fetch(value) == offset + 1);
  }
}

void refuses_what_hip_accepts() {
  const aqlet::hip::Stream stream(nullptr);
  const aqlet::Kernel kernel = aqlet::hip::kernel(stream.device(), large_tile);
  int* const out = device_array<int>(1);
  const aqlet::Error error = error_of([&] { stream.launch(kernel, {.groups = 1, .block = 1, .lds = 16385}, out); });
  CHECK(error.code() == Errc::lds_limit && error.number("total") == 65537 && error.number("max_dynamic") == 16384);
  CHECK(error_of([&] { stream.launch(kernel, kOne, 1); }).code() == Errc::argument_size);
  CHECK(error_of([&] { stream.launch(kernel, {.groups = 1, .block = 1, .stack = 8}, out); }).code() ==
        Errc::unsupported);
  CHECK(error_of([&] { aqlet::hip::kernel(stream.device(), refuses_what_hip_accepts); }).code() ==
        Errc::no_such_kernel);
  CHECK(error_of([] { aqlet::hip::device(77); }).code() == Errc::no_such_device);
  HIP_OK(hipGetLastError());
  stream.launch(kernel, {.groups = 1, .block = 1, .lds = 16384}, out);
  CHECK(fetch(out) == 1);
}

// HIP kernel, aqlet recording, HIP kernel, a thousand times. Without `bridge`, the recording goes to a plain queue.
bool keeps_order(std::optional<Bridge> bridge) {
  const hipStream_t raw = new_stream();
  const aqlet::hip::Stream stream(raw, {.bridge = bridge.value_or(Bridge::signals)});
  CHECK(!bridge || stream.bridge() == bridge);
  const aqlet::Queue unordered = stream.device().queue();
  unsigned* const value = device_array<unsigned>(1);
  const aqlet::Kernel kernel = aqlet::hip::kernel(stream.device(), step);
  aqlet::Recorder recorder(stream.device());
  recorder.launch(kernel, kOne, value, 5, recorder.parameter("round", 0U));
  recorder.launch(kernel, kOne, value, 1, 9);
  const aqlet::Recording recording = recorder.finish();

  // The stream is held for the first rounds, so a submit that made the host wait would never return.
  int* const flag = pinned_flag();
  hold<<<1, 1, 0, raw>>>(flag);
  unsigned expected = 0;
  for (unsigned round = 0; round < 1000; ++round) {
    step<<<1, 1, 0, raw>>>(value, 3, 1);
    bridge ? stream.submit(recording, {{"round", round}}) : unordered.submit(recording, {{"round", round}});
    step<<<1, 1, 0, raw>>>(value, 7, 2);
    expected = ((expected * 3 + 1) * 5 + round + 9) * 7 + 2;
    if (round != 3) continue;
    if (!bridge) unordered.wait();
    std::atomic_ref(*flag).store(1);
  }
  HIP_OK(hipStreamSynchronize(raw));
  unordered.wait();
  return fetch(value) == expected;
}

void synchronize_covers_a_batch() {
  for (const Bridge bridge : {Bridge::signals, Bridge::callbacks}) {
    const hipStream_t raw = new_stream();
    const aqlet::hip::Stream stream(raw, {.bridge = bridge, .queue = {.slots = 64}, .guard_batches = hip_major() >= 6});
    const aqlet::Module module = stream.device().load(g_words[0]);
    unsigned* const value = device_array<unsigned>(2);
    int* const flag = pinned_flag();
    const std::thread::id caller = std::this_thread::get_id();
    std::thread opener([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      std::atomic_ref(*flag).store(caller != std::this_thread::get_id());
    });
    {
      aqlet::hip::StreamBatch batch = stream.batch();
      CHECK(error_of([&] { stream.batch(); }).code() == Errc::invalid_argument);
      // It needs scratch, which ROCr grows on the thread that also runs the callbacks.
      batch.launch(module.kernel("recurse"), kOne, value + 1, 4);
      batch.launch(module.kernel("wait_then_store"), kOne, flag, value, 1);
      for (int i = 0; i < 200; ++i) batch.launch(module.kernel("add"), kOne, value, 1);
    }
    unsigned seen[2] = {};
    HIP_OK(hipMemcpyAsync(seen, value, sizeof seen, hipMemcpyDeviceToHost, raw));
    HIP_OK(hipStreamSynchronize(raw));
    opener.join();
    CHECK(seen[0] == 201 && seen[1] == 10);
  }
}

void works_with_graph_capture() {
  const hipStream_t raw = new_stream();
  const aqlet::hip::Stream stream(raw);
  const aqlet::Kernel add = stream.device().load(g_words[0]).kernel("add"),
                      own = aqlet::hip::kernel(stream.device(), step);
  unsigned* const value = device_array<unsigned>(1);
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  HIP_OK(hipStreamBeginCapture(raw, hipStreamCaptureModeGlobal));
  int version = 0;
  HIP_OK(hipRuntimeGetVersion(&version));
  if (version >= 5'04'00000) {
    stream.launch(add, kOne, value, 1);
  } else {
    CHECK(error_of([&] { stream.launch(add, kOne, value, 1); }).code() == Errc::unsupported);
    stream.launch(own, kOne, value, 1, 1);
  }
  CHECK(error_of([&] { stream.batch(); }).code() == Errc::unsupported);
  stream.launch(own, kOne, value, 10, 0);
  HIP_OK(hipStreamEndCapture(raw, &graph));
  CHECK(fetch(value) == 0);
  HIP_OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 2; ++i) HIP_OK(hipGraphLaunch(executable, raw));
  HIP_OK(hipStreamSynchronize(raw));
  CHECK(fetch(value) == 110);
}

void leaves_hips_state_alone() {
  HIP_OK(hipSetDevice(1));
  const hipStream_t raw = new_stream();
  unsigned* const value = device_array<unsigned>(1);
  HIP_OK(hipSetDevice(0));
  const hipError_t pending = hipSetDevice(99);
  CHECK(pending != hipSuccess);
  {
    const aqlet::hip::Stream stream(raw);
    CHECK(stream.device().info().name == "gpu:1" && stream.device() == aqlet::hip::device(1));
    const aqlet::Kernel add = stream.device().load(g_words[0]).kernel("add");
    stream.launch(add, kOne, value, 1);
    stream.batch().launch(add, kOne, value, 2);
    stream.wait();
  }
  CHECK(hipGetLastError() == pending);
  aqlet::hip::device(1).zeros<int>(1);
  int current = -1;
  HIP_OK(hipPeekAtLastError());
  HIP_OK(hipGetDevice(&current));
  CHECK(current == 0 && fetch(value) == 3);
}

void has_a_c_interface() {
  const hipStream_t raw = new_stream();
  aqlet_device* device = nullptr;
  aqlet_kernel* kernel = nullptr;
  aqlet_hip_stream* stream = nullptr;
  aqlet_batch* batch = nullptr;
  unsigned *const value = device_array<unsigned>(1), three = 3;
  const aqlet_arg args[] = {
      {AQLET_ARG_POINTER, 8, &value}, {AQLET_ARG_INTEGER, 4, &three}, {AQLET_ARG_INTEGER, 4, &three}};
  aqlet_launch launch = AQLET_INIT(aqlet_launch);
  for (int axis = 0; axis < 3; ++axis) launch.groups[axis] = launch.block[axis] = 1;
  CHECK(!aqlet_hip_device_of(raw, &device) && !aqlet_hip_kernel(device, reinterpret_cast<const void*>(step), &kernel));
  CHECK(!aqlet_hip_stream_wrap(raw, AQLET_HIP_BRIDGE_CALLBACKS | AQLET_HIP_UNGUARDED_BATCHES, nullptr, &stream) &&
        !aqlet_hip_stream_launch(stream, kernel, &launch, args, 3));
  CHECK(!aqlet_hip_stream_batch(stream, &batch) && !aqlet_batch_launch(batch, kernel, &launch, args, 3) &&
        !aqlet_batch_submit(batch));
  CHECK(!aqlet_hip_stream_wait(stream) && fetch(value) == 12);

  uint32_t bridge = 0;
  aqlet_device* first = nullptr;
  aqlet_recorder* recorder = nullptr;
  aqlet_recording* recording = nullptr;
  CHECK(!aqlet_hip_stream_bridge(stream, &bridge) && bridge == AQLET_HIP_BRIDGE_CALLBACKS);
  CHECK(!aqlet_hip_device(0, &first) && !aqlet_recorder_create(first, &recorder) &&
        !aqlet_recorder_launch(recorder, kernel, &launch, args, 3) && !aqlet_recorder_finish(recorder, &recording));
  CHECK(!aqlet_hip_stream_submit(stream, recording, nullptr, 0) && !aqlet_hip_stream_wait(stream) &&
        fetch(value) == 39);
  aqlet_recording_release(recording), aqlet_recorder_release(recorder), aqlet_device_release(first);
  aqlet_device_release(device);
  aqlet_hip_stream_release(stream);
  aqlet_kernel_release(kernel);
}

// aqlet starts ROCr before HIP does, and stops while HIP goes on.
void starts_first() {
  std::optional<aqlet::Device> device = aqlet::Device::open("gpu:0");
  device->load(g_words[0]);
  CHECK(device->upload(std::vector<unsigned>(1 << 20, 7)).download().back() == 7);
  unsigned* const value = device_array<unsigned>(1);
  device.reset();
  step<<<1, 1>>>(value, 0, 4);
  CHECK(fetch(value) == 4);
}

// These are made before HIP starts, and so are destroyed after it has shut down.
std::optional<aqlet::hip::Stream> g_stream;
std::optional<aqlet::Kernel> g_kernel;

void stops_last() {
  g_stream.emplace(new_stream(), aqlet::hip::StreamOptions{.guard_batches = false});
  g_kernel = g_stream->device().load(g_words[0]).kernel("nothing");
  g_stream->batch().launch(*g_kernel, kOne);
  g_stream->wait();
}

}  // namespace

int main(int count, char** words) {
  return run_scenarios({{"launch", launches_through_hip},
                        {"variables", shares_device_variables},
                        {"refusals", refuses_what_hip_accepts},
                        {"order-by-signals", [] { CHECK(keeps_order(Bridge::signals)); }},
                        {"order-by-callbacks", [] { CHECK(keeps_order(Bridge::callbacks)); }},
                        {"no-order-without-bridge", [] { CHECK(!keeps_order(std::nullopt)); }},
                        {"batch", synchronize_covers_a_batch},
                        {"capture", works_with_graph_capture},
                        {"state", leaves_hips_state_alone},
                        {"c", has_a_c_interface},
                        {"first", starts_first},
                        {"last", stops_last}},
                       count, words);
}
