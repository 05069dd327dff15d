#include "api.hpp"

#include <fmt/format.h>

#include <future>

#include "drivers/hsa/faults.hpp"
#include "runtime/process.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace aqlet::hip {
namespace {

// HIP's last error belongs to a thread, and no call sets it to a given value.
void on_another_thread(const std::function<void()>& calls) { std::async(std::launch::async, calls).get(); }

Api load() {
  static constexpr const char* kNames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                           "libamdhip64.so"};
  const auto library = SharedLibrary::from_rocm(kNames);
  Api hip;
#define AQLET_BIND(name, ...) library.bind(hip.name, #name);
#define AQLET_FIND(name, ...) hip.name = library.find<__VA_ARGS__>(#name);
  AQLET_HIP_FUNCTIONS(AQLET_BIND)
  AQLET_LATER_HIP_FUNCTIONS(AQLET_FIND)
#undef AQLET_BIND
#undef AQLET_FIND
  if (!hip.hipExtModuleLaunchKernel)
    library.bind(hip.hipExtModuleLaunchKernel,
                 "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j");

  on_another_thread([&] { hip.hipRuntimeGetVersion(&hip.number); });
  hip.path = library.path();
  hip.version = hip.number == 0 ? "HIP " + library.version()
                                : fmt::format("HIP {}.{}.{}", hip.number / 10'000'000, hip.number / 100'000 % 100,
                                              hip.number % 100'000);
  return hip;
}

void call_here(int ordinal, const std::function<void()>& calls, bool clears_error) {
  struct Restore {
    const bool clears;
    int device = 0, used = 0;
    ~Restore() {
      if (device != used) api().hipSetDevice(device);
      if (clears) api().hipGetLastError();
    }
  } restore{clears_error};
  if (const Status status = api().hipGetDevice(&restore.device)) {
    // From HIP 7 on, every call fails after a fault.
    hsa::refuse_if_lost();
    throw make_error(api().number == 0 ? Errc::no_such_device : Errc::driver_error,
                     api().number == 0 ? "{runtime} finds no GPU ({cause}); run `aqlet doctor` for details"
                                       : "{runtime} has stopped with {cause}, after a kernel of its own failed",
                     {{"runtime", api().version}, {"cause", api().hipGetErrorName(status)}});
  }
  restore.used = restore.device;
  if (ordinal != restore.device && api().hipSetDevice(ordinal) != 0)
    throw make_error(Errc::no_such_device, "HIP has no device {ordinal}", {{"ordinal", ordinal}});
  restore.used = ordinal;
  calls();
}

// In any other mode, a thread that allocates or frees memory spoils the captures that are under way.
struct RelaxedCapture {
  RelaxedCapture() { api().hipThreadExchangeStreamCaptureMode(&mode); }
  ~RelaxedCapture() { api().hipThreadExchangeStreamCaptureMode(&mode); }
  int mode = kRelaxedCapture;
};

}  // namespace

const Api& api() {
  static const Api* const loaded = new Api(load());
  return *loaded;
}

void check(Status status, const char* call) {
  if (status == 0) return;
  hsa::refuse_if_lost();
  throw make_error(status == kOutOfMemory ? Errc::out_of_memory : Errc::driver_error, "{call} failed with {cause}",
                   {{"call", call}, {"cause", api().hipGetErrorName(status)}, {"status", status}});
}

void on_device(int ordinal, const std::function<void()>& calls) {
  runtime::check_not_forked();
  const auto relaxed = [&] {
    call_here(
        ordinal,
        [&] {
          const RelaxedCapture mode;
          calls();
        },
        true);
  };
  api().hipPeekAtLastError() == 0 ? relaxed() : on_another_thread(relaxed);
}

// Up to HIP 6, success overwrites the last error too, so a pending one is rare. From HIP 7 on it stays until it is
// read.
void on_stream(int ordinal, StreamHandle stream, const std::function<void()>& calls,
               NeedsOnlyStream needs_only_stream) {
  runtime::check_not_forked();
  const Status pending = api().hipPeekAtLastError();
  // A stream that was created has its own device, and HIP's calls on it need no other.
  if (pending == 0 && stream && !is_per_thread(stream) && needs_only_stream == NeedsOnlyStream::yes) try {
      return calls();
    } catch (...) {
      api().hipGetLastError();
      throw;
    }
  if (pending == 0 || !api().is_before(7)) return call_here(ordinal, calls, pending == 0);
  if (is_per_thread(stream))
    throw make_error(Errc::driver_error,
                     "HIP has the error {cause} pending, which a call on hipStreamPerThread would erase; read it with "
                     "hipGetLastError first",
                     {{"cause", api().hipGetErrorName(pending)}});
  on_another_thread([&] { call_here(ordinal, calls, true); });
}

void quietly_on_device(int ordinal, const std::function<void()>& calls) noexcept try {
  on_device(ordinal, calls);
} catch (const std::exception&) {
  return;
}

// hipFree waits as hipDeviceSynchronize does, and unlike that is allowed while a graph is being captured.
void wait_for_streams() {
  void* memory = nullptr;
  if (api().hipMalloc(&memory, 1) == 0) return AQLET_HIP(hipFree, memory);
  check(api().hipDeviceSynchronize(), "hipDeviceSynchronize");
}

}  // namespace aqlet::hip
