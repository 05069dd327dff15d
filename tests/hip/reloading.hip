// Code that is loaded while other copies of it come and go. ROCr gives a new copy the address of one that has gone. The
// one argument is kernels/test/runtime.hip as a code object.
#include <aqlet/aqlet.hpp>
#include <aqlet/hip.hpp>
#include <atomic>
#include <thread>

#include "check.hpp"

namespace {

constexpr aqlet::Launch kOne{.groups = 1, .block = 1};

// HIP launches its own module's kernel, so the counter moves only if aqlet has found that very copy.
template <class Disturb>
void finds_its_own_copy_while(Disturb disturb) {
  const aqlet::hip::Stream stream(new_stream());
  const aqlet::File file = aqlet::File::open(g_words[0]);
  float* const out = device_array<float>(1);
  std::atomic<bool> is_over = false;
  std::thread other([&] {
    while (!is_over) disturb(stream.device(), file);
  });
  for (int round = 0; round < 40; ++round) {
    const aqlet::Kernel kernel = stream.device().load(file).kernel("use_globals");
    stream.launch(kernel, kOne, out);
    stream.wait();
    CHECK(aqlet::Buffer<unsigned>(kernel.global("counter")).download()[0] == 6);
  }
  is_over = true;
  other.join();
}

void load_through_aqlet(const aqlet::Device& device, const aqlet::File& file) { device.load(file).kernel("nothing"); }

void load_through_hip(const aqlet::Device&, const aqlet::File& file) {
  hipModule_t module = nullptr;
  HIP_OK(hipModuleLoadData(&module, file.code_objects()[0].image().data()));
  HIP_OK(hipModuleUnload(module));
}

void a_recording_takes_the_captured_copy_and_keeps_it() {
  if (hip_major() < 6) return;
  const hipStream_t raw = new_stream();
  const aqlet::hip::Stream stream(raw);
  const auto load = [&] { return stream.device().load(g_words[0]).kernel<void(float*)>("use_globals"); };
  float* const out = device_array<float>(1);
  const auto record = [&] {
    hipGraph_t graph = nullptr;
    HIP_OK(hipStreamBeginCapture(raw, hipStreamCaptureModeGlobal));
    stream.launch(load(), kOne, out);
    HIP_OK(hipStreamEndCapture(raw, &graph));
    aqlet::Recording recording = aqlet::hip::record(stream.device(), graph);
    HIP_OK(hipGraphDestroy(graph));
    return recording;
  };

  const aqlet::Recording first = record();
  // A graph lets go of its kernels on another thread.
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  const aqlet::Recording second = record();
  // Each copy counts its own launches.
  for (const float expected : {3, 4})
    for (const aqlet::Recording& recording : {first, second}) {
      stream.submit(recording);
      stream.wait();
      CHECK(fetch(out) == expected);
    }
}

}  // namespace

int main(int count, char** words) {
  return run_scenarios({{"beside-aqlet", [] { finds_its_own_copy_while(load_through_aqlet); }},
                        {"beside-hip", [] { finds_its_own_copy_while(load_through_hip); }},
                        {"graph", a_recording_takes_the_captured_copy_and_keeps_it}},
                       count, words);
}
