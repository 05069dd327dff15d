// aqlet beside a HIP that fails, captures, or is used in the middle of a batch. The one argument is
// kernels/test/runtime.hip as a code object.
#include <sys/mman.h>

#include <aqlet/aqlet.hpp>
#include <aqlet/hip.hpp>
#include <atomic>
#include <fstream>
#include <sstream>
#include <thread>

#include "check.hpp"

using aqlet::Errc;
using namespace std::chrono_literals;

__global__ void add(unsigned* value, unsigned amount) { *value += amount; }

namespace {

constexpr aqlet::Launch kOne{.groups = 1, .block = 1};
unsigned* const kNowhere = reinterpret_cast<unsigned*>(0x123456000);

aqlet::Kernel from_file(const aqlet::Device& device, const char* name) { return device.load(g_words[0]).kernel(name); }

// What a program that checks only HIP's statuses does. If HIP ends the process, it never gets here.
void expect_hip_to_tell(hipError_t status) {
  CHECK(status != hipSuccess);
  std::puts("HIP tells");
  std::fflush(stdout);
  std::_Exit(0);
}

void hips_own_fault_stays_hips() {
  const aqlet::hip::Stream stream(new_stream(), {.guard_batches = false});
  stream.batch().launch(from_file(stream.device(), "nothing"), kOne);
  HIP_OK(hipDeviceSynchronize());
  add<<<1, 1>>>(kNowhere, 1);
  expect_hip_to_tell(hipDeviceSynchronize());
}

void hip_hears_of_a_failed_batch(const char* kernel) {
  const hipStream_t raw = new_stream();
  const aqlet::hip::Stream stream(raw, {.guard_batches = false});
  int* const flag = pinned_flag();
  {
    aqlet::hip::StreamBatch batch = stream.batch();
    batch.launch(from_file(stream.device(), "wait_then_store"), kOne, flag, flag, 1);
    const aqlet::Kernel failing = from_file(stream.device(), kernel);
    failing.info().name == "store" ? batch.launch(failing, kOne, kNowhere, 1) : batch.launch(failing, kOne);
  }
  std::atomic_ref(*flag).store(1);
  const hipError_t status = hipStreamSynchronize(raw);
  if (std::string_view(kernel) == "store") CHECK(error_of([&] { stream.wait(); }).code() == Errc::memory_fault);
  expect_hip_to_tell(status);
}

void recovers_if_asked() {
  const hipStream_t raw = new_stream();
  const aqlet::hip::Stream stream(raw, {.recover = true, .guard_batches = false});
  int* const flag = pinned_flag();
  {
    aqlet::hip::StreamBatch batch = stream.batch();
    batch.launch(from_file(stream.device(), "wait_then_store"), kOne, flag, flag, 1);
    batch.launch(from_file(stream.device(), "trap"), kOne);
  }
  std::atomic_ref(*flag).store(1);
  HIP_OK(hipStreamSynchronize(raw));
  CHECK(error_of([&] { stream.wait(); }).code() == Errc::trap);
  CHECK(error_of([&] { stream.batch(); }).code() == Errc::trap);
  HIP_OK(hipStreamSynchronize(raw));
}

// The work outlasts every handle. Dropping them must neither wait for it, which would never end, nor abandon it.
void a_dropped_stream_keeps_its_batch() {
  const hipStream_t raw = new_stream();
  unsigned* const value = device_array<unsigned>(1);
  int* const flag = pinned_flag();
  {
    const aqlet::hip::Stream stream(raw, {.guard_batches = false});
    stream.batch().launch(from_file(stream.device(), "wait_then_store"), kOne, flag, value, 7);
  }
  std::atomic_ref(*flag).store(1);
  HIP_OK(hipStreamSynchronize(raw));
  CHECK(fetch(value) == 7);
}

void reads_no_image_of_another() {
  const std::string image = (std::ostringstream() << std::ifstream(g_words[0]).rdbuf()).str();
  void* const copy = mmap(nullptr, image.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  image.copy(static_cast<char*>(copy), image.size());
  hipModule_t module = nullptr;
  HIP_OK(hipModuleLoadData(&module, copy));
  mprotect(copy, image.size(), PROT_NONE);

  const aqlet::hip::Stream stream(nullptr);
  unsigned* const value = device_array<unsigned>(1);
  stream.launch(from_file(stream.device(), "add"), kOne, value, 1);
  stream.launch(aqlet::hip::kernel(stream.device(), add), kOne, value, 2);
  CHECK(fetch(value) == 3);
}

void takes_the_legacy_stream() {
  const aqlet::hip::Stream stream(reinterpret_cast<hipStream_t>(1), {.guard_batches = false});
  unsigned* const value = device_array<unsigned>(1);
  stream.launch(aqlet::hip::kernel(stream.device(), add), kOne, value, 1);
  stream.batch().launch(aqlet::hip::kernel(stream.device(), add), kOne, value, 2);
  stream.wait();
  CHECK(fetch(value) == 3);
}

void a_graph_survives_drops_and_keeps_its_buffers() {
  const hipStream_t raw = new_stream();
  const aqlet::hip::Stream stream(raw);
  const aqlet::Device& device = stream.device();
  // More than `aqlet exec` holds back to find uses of freed memory.
  std::optional<aqlet::Buffer<unsigned>> captured = device.uninitialised<unsigned>(17 << 20).slice(0, 1),
                                         unused = device.zeros<unsigned>(1);
  captured->fill(0);
  std::optional<aqlet::Module> module = device.load(g_words[0]);
  unsigned* const address = captured->data();
  const auto is_allocated = [&] {
    size_t size = 0;
    const bool found = hipMemPtrGetInfo(address, &size) == hipSuccess && size != 0;
    static_cast<void>(hipGetLastError());
    return found;
  };

  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  HIP_OK(hipStreamBeginCapture(raw, hipStreamCaptureModeGlobal));
  stream.launch(aqlet::hip::kernel(device, add), kOne, address, 5);
  if (hip_major() >= 6) stream.launch(from_file(device, "add"), kOne, *captured, 0);
  unused.reset(), module.reset(), captured.reset();
  HIP_OK(hipStreamEndCapture(raw, &graph));
  HIP_OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  // HIP 5.2's executable depends on its graph.
  if (hip_major() >= 6) HIP_OK(hipGraphDestroy(graph));
  std::this_thread::sleep_for(20ms);
  const auto next = device.zeros<unsigned>(1);
  HIP_OK(hipGraphLaunch(executable, raw));
  HIP_OK(hipStreamSynchronize(raw));
  CHECK(is_allocated() && fetch(address) == 5 && next.download()[0] == 0);

  HIP_OK(hipGraphExecDestroy(executable));
  for (int attempt = 0; hip_major() >= 6 && is_allocated(); ++attempt) {
    CHECK(attempt < 20'000);
    std::this_thread::sleep_for(1ms);
  }
}

// Each use gives what it would give between two of HIP's own launches, or an error.
void a_batch_is_never_reordered() {
  for (const hipStream_t raw : {hipStream_t{}, new_stream()}) {
    const aqlet::hip::Stream stream(raw);
    const aqlet::Kernel kernel = aqlet::hip::kernel(stream.device(), add);
    const bool is_guarded = raw && hip_major() >= 6;
    for (const bool clears : {true, false}) {
      unsigned* const value = device_array<unsigned>(1);
      aqlet::hip::StreamBatch batch = stream.batch();
      // HIP has no way to say the second, so it is on aqlet's queue in either case.
      batch.launch(kernel, kOne, value, 1);
      batch.launch(kernel, {.groups = 1, .block = 1, .stack = 8}, value, 2);
      CHECK(error_of([&] { stream.launch(kernel, kOne, value, 1); }).code() == Errc::invalid_argument);
      CHECK(error_of([&] { stream.wait(); }).code() == Errc::invalid_argument);
      const hipError_t status = clears ? hipMemsetAsync(value, 0, sizeof *value, raw) : hipStreamSynchronize(raw);
      if (is_guarded) {
        CHECK(clears || status != hipSuccess);
        CHECK(error_of([&] { batch.submit(); }).code() == Errc::invalid_argument);
        static_cast<void>(hipGetLastError());
        HIP_OK(hipStreamSynchronize(raw));
        continue;
      }
      CHECK(clears || fetch(value) == 3);
      batch.launch(kernel, kOne, value, 4);
      batch.submit();
      HIP_OK(hipStreamSynchronize(raw));
      CHECK(fetch(value) == (clears ? 4 : 7));
    }
  }
}

void other_threads_take_turns_with_batches() {
  const aqlet::hip::Stream stream(new_stream());
  const aqlet::Kernel kernel = aqlet::hip::kernel(stream.device(), add);
  const auto value = stream.device().zeros<unsigned>(1);
  std::thread other([&] {
    for (int i = 0; i < 50; ++i) {
      stream.launch(kernel, kOne, value, 1);
      if (i % 2 == 0) stream.wait();
      if (i % 8 == 0) stream.device().zeros<int>(1).download();
    }
  });
  for (int i = 0; i < 50; ++i) {
    aqlet::hip::StreamBatch batch = stream.batch();
    for (int launch = 0; launch < 3; ++launch) batch.launch(kernel, kOne, value, 100);
    batch.submit();
  }
  other.join();
  CHECK(value.download()[0] == 15'050);
}

// HIP 7 keeps an error until it is read, and a launch on this stream cannot go to another thread.
void a_pending_error_stays() {
  const aqlet::hip::Stream stream(hipStreamPerThread);
  const aqlet::Kernel kernel = aqlet::hip::kernel(stream.device(), add);
  unsigned* const value = device_array<unsigned>(1);
  const bool keeps_errors = hip_major() >= 7;
  const hipError_t pending = hipSetDevice(99);
  if (keeps_errors)
    stream.launch(kernel, kOne, value, 1);
  else
    CHECK(error_of([&] { stream.launch(kernel, kOne, value, 1); }).code() == Errc::driver_error);
  CHECK(pending != hipSuccess && hipGetLastError() == pending);
}

void tells_partitions_apart_or_refuses() {
  if (hip_major() >= 6)
    CHECK(aqlet::hip::device(1).info().pci_address.ends_with(".1"));
  else
    CHECK(error_of([] { aqlet::hip::device(1); }).number("count") == 2);
}

}  // namespace

int main(int count, char** words) {
  return run_scenarios({{"own-fault", hips_own_fault_stays_hips},
                        {"batch-trap", [] { hip_hears_of_a_failed_batch("trap"); }},
                        {"batch-fault", [] { hip_hears_of_a_failed_batch("store"); }},
                        {"batch-reset", [] { hip_hears_of_a_failed_batch("nothing"); }},
                        {"recover", recovers_if_asked},
                        {"dropped", a_dropped_stream_keeps_its_batch},
                        {"foreign-image", reads_no_image_of_another},
                        {"legacy", takes_the_legacy_stream},
                        {"graph", a_graph_survives_drops_and_keeps_its_buffers},
                        {"open-batch", a_batch_is_never_reordered},
                        {"turns", other_threads_take_turns_with_batches},
                        {"pending", a_pending_error_stays},
                        {"partitions", tells_partitions_apart_or_refuses}},
                       count, words);
}
