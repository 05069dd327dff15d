// What a HIP loop meets when it moves over. The one argument is kernels/test/runtime.hip as a code object.
#include <dlfcn.h>
#include <hsa/hsa_ext_amd.h>

#include <aqlet/aqlet.h>
#include <aqlet/hip.hpp>

#include "check.hpp"

using aqlet::Errc;
using aqlet::hip::Stream;

__global__ void scale(float* y, float factor, int n) {
  if (static_cast<int>(threadIdx.x) < n) y[threadIdx.x] = (y[threadIdx.x] + 1) * factor;
}
__global__ void from_hip(const void** kernargs) { *kernargs = (const void*)__builtin_amdgcn_kernarg_segment_ptr(); }
__global__ void from_aqlet(const void** kernargs) { *kernargs = (const void*)__builtin_amdgcn_kernarg_segment_ptr(); }

namespace {

constexpr aqlet::Launch kOne{.groups = 1, .block = 1};

bool mentions(const aqlet::Error& error, const char* text) {
  return std::string(error.what()).find(text) != std::string::npos;
}

void a_function_is_launched_with_its_types() {
  const hipStream_t raw = new_stream();
  float* const y = device_array<float>(4);
  Stream(raw).launch(scale, {.groups = dim3(1), .block = dim3(4)}, y, 2, size_t{4});
  Stream(raw).batch().launch(scale, kOne, y, 2, 4);
  const aqlet::Kernel plain = aqlet::hip::kernel(Stream(raw).device(), scale);
  Stream(raw).launch(plain, kOne, y, 2, 4);
  HIP_OK(hipStreamSynchronize(raw));
  CHECK(fetch(y) == 14 && fetch(y + 3) == 2);

  CHECK(error_of([&] { Stream(raw).launch(plain, kOne, y, 4, 2.0F); }).code() == Errc::argument_type);
  CHECK(mentions(error_of([&] { Stream(raw).launch(scale, kOne, device_array<double>(1), 2, 4); }), "f64"));
  CHECK(error_of([&] { Stream(raw).batch().launch(scale, kOne, y, 2, 1U << 31); }).code() == Errc::argument_value);
  CHECK(&aqlet::hip::kernel(Stream(raw).device(), scale).info() == &plain.info());
}

void what_is_remembered_survives_a_reset() {
  for (int round = 0; round < 2; ++round) {
    float* const y = device_array<float>(1);
    {
      const Stream stream(nullptr, {.guard_batches = false});
      for (int i = 0; i < 3; ++i) stream.batch().launch(scale, kOne, y, 2, 1);
      stream.launch(scale, kOne, y, 2, 1);
    }
    CHECK(fetch(y) == 30);
    HIP_OK(hipDeviceReset());
  }
}

template <class Work>
hipGraph_t capture(hipStream_t stream, Work work) {
  hipGraph_t graph = nullptr;
  HIP_OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  work();
  HIP_OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

void a_graph_becomes_a_recording_or_names_the_node() {
  const hipStream_t raw = new_stream(), side = new_stream();
  const Stream stream(raw);
  float* const y = device_array<float>(4);
  const auto launch = [&](hipStream_t on, float* values, float factor) { scale<<<1, 1, 0, on>>>(values, factor, 1); };
  const auto refusal = [&](auto work) {
    return error_of([&] { aqlet::hip::record(stream.device(), capture(raw, work)); });
  };
  if (hip_major() < 6) {
    CHECK(mentions(refusal([&] { launch(raw, y, 1); }), "HIP 6"));
    return;
  }

  hipEvent_t fork = nullptr, join = nullptr;
  HIP_OK(hipEventCreate(&fork));
  HIP_OK(hipEventCreate(&join));
  int* const pinned = pinned_flag();
  const aqlet::Kernel from_module = stream.device().load(g_words[0]).kernel("use_globals");
  const hipGraph_t inner = capture(raw, [&] {
    HIP_OK(hipMemsetD32Async(y, 0x40000000, 2, raw));
    HIP_OK(hipEventRecord(fork, raw));
    HIP_OK(hipStreamWaitEvent(side, fork, 0));
    launch(raw, y, 2), launch(side, y + 1, 3), launch(side, y + 1, 3);
    HIP_OK(hipEventRecord(join, side));
    HIP_OK(hipStreamWaitEvent(raw, join, 0));
    HIP_OK(hipMemcpyAsync(pinned, y + 1, 4, hipMemcpyDeviceToHost, raw));
    stream.launch(from_module, kOne, y + 3);
  });
  hipGraph_t outer = nullptr;
  hipGraphNode_t child = nullptr, copy = nullptr;
  HIP_OK(hipGraphCreate(&outer, 0));
  HIP_OK(hipGraphAddMemcpyNode1D(&copy, outer, nullptr, 0, y + 2, y, 4, hipMemcpyDeviceToDevice));
  HIP_OK(hipGraphAddChildGraphNode(&child, outer, nullptr, 0, inner));
  HIP_OK(hipGraphAddDependencies(outer, &child, &copy, 1));
  const aqlet::Recording recording = aqlet::hip::record(stream.device(), outer);
  CHECK(recording.size() == 7);
  stream.submit(recording);
  HIP_OK(hipStreamSynchronize(raw));
  CHECK(fetch(y + 2) == 6 && __builtin_bit_cast(float, *pinned) == 30 && fetch(y + 3) == 3);

  aqlet_device* device = nullptr;
  aqlet_recording* in_c = nullptr;
  CHECK(aqlet_hip_device_of(raw, &device) == AQLET_OK && aqlet_hip_record(device, outer, &in_c) == AQLET_OK);
  CHECK(aqlet_recording_size(in_c) == 7);
  aqlet_recording_release(in_c), aqlet_device_release(device);

  const aqlet::Error host = refusal([&] {
    launch(raw, y, 1);
    static auto* const add_host_node =
        reinterpret_cast<hipError_t (*)(hipStream_t, void (*)(void*), void*)>(dlsym(RTLD_DEFAULT, "hipLaunchHostFunc"));
    HIP_OK(add_host_node(raw, [](void*) {}, nullptr));
  });
  CHECK(host.code() == Errc::unsupported && mentions(host, "node 1 of the graph (host"));
  static float pageable = 0;
  CHECK(
      mentions(refusal([&] { HIP_OK(hipMemcpyAsync(&pageable, y, 4, hipMemcpyDeviceToHost, raw)); }), "hipHostMalloc"));
  CHECK(mentions(refusal([&] { HIP_OK(hipMemcpy2DAsync(y, 8, y + 1, 8, 4, 2, hipMemcpyDeviceToDevice, raw)); }),
                 "one run of bytes"));
}

uint64_t owner_of(const void* address) {
  static auto* const ask =
      reinterpret_cast<decltype(&hsa_amd_pointer_info)>(dlsym(RTLD_DEFAULT, "hsa_amd_pointer_info"));
  hsa_amd_pointer_info_t info{};
  info.size = sizeof info;
  CHECK(ask(const_cast<void*>(address), &info, nullptr, nullptr, nullptr) == HSA_STATUS_SUCCESS);
  return info.agentOwner.handle;
}

// The test compares the two kernels' packets in the trace.
void kernargs_lie_where_hips_do() {
  const hipStream_t raw = new_stream();
  const Stream stream(raw, {.guard_batches = false});
  const void** const seen = device_array<const void*>(2);
  const aqlet::HostBuffer<int> pinned = stream.device().allocate_host<int>(1);
  for (int i = 0; i < 8; ++i) from_hip<<<1, 1, 0, raw>>>(seen);
  {
    aqlet::hip::StreamBatch batch = stream.batch();
    for (int i = 0; i < 8; ++i) batch.launch(from_aqlet, kOne, seen + 1);
  }
  HIP_OK(hipStreamSynchronize(raw));
  CHECK(owner_of(fetch(seen)) == owner_of(fetch(seen + 1)));
  std::printf("in %s memory\n", owner_of(fetch(seen)) == owner_of(seen) ? "device" : "host");
}

}  // namespace

int main(int count, char** words) {
  return run_scenarios({{"function", a_function_is_launched_with_its_types},
                        {"reset", what_is_remembered_survives_a_reset},
                        {"graph", a_graph_becomes_a_recording_or_names_the_node},
                        {"packets", kernargs_lie_where_hips_do}},
                       count, words);
}
