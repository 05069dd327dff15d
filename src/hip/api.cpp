#include "api.hpp"

#include <future>

#include "runtime/process.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace aqlet::hip {
namespace {

Api load() {
  static constexpr const char* kNames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                           "libamdhip64.so"};
  const auto library = SharedLibrary::from_rocm(kNames);
  Api hip{};
#define AQLET_BIND(name) library.bind(hip.name, #name)
  AQLET_BIND(hipPeekAtLastError);
  AQLET_BIND(hipGetLastError);
  AQLET_BIND(hipGetErrorName);
  AQLET_BIND(hipGetDevice);
  AQLET_BIND(hipSetDevice);
  AQLET_BIND(hipDeviceGetPCIBusId);
  AQLET_BIND(hipDeviceSynchronize);
  AQLET_BIND(hipGetStreamDeviceId);
  AQLET_BIND(hipKernelNameRefByPtr);
  AQLET_BIND(hipMalloc);
  AQLET_BIND(hipHostMalloc);
  AQLET_BIND(hipExtMallocWithFlags);
  AQLET_BIND(hipFree);
  AQLET_BIND(hipModuleLoadData);
  AQLET_BIND(hipModuleUnload);
  AQLET_BIND(hipModuleGetFunction);
  AQLET_BIND(hipFuncGetAttributes);
  AQLET_BIND(hipLaunchKernel);
  AQLET_BIND(hipModuleLaunchKernel);
  AQLET_BIND(hipStreamSynchronize);
  AQLET_BIND(hipStreamIsCapturing);
  AQLET_BIND(hipStreamAddCallback);
  AQLET_BIND(hipStreamWriteValue64);
  AQLET_BIND(hipStreamWaitValue64);
  // ROCm 5 exports it only as a C++ function.
  if (library.find<void>("hipExtModuleLaunchKernel"))
    AQLET_BIND(hipExtModuleLaunchKernel);
  else
    library.bind(hip.hipExtModuleLaunchKernel,
                 "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j");
#undef AQLET_BIND
  hip.path = library.path();
  hip.version = "HIP " + library.version();
  return hip;
}

// For a thread that has no error pending, and is to have none afterwards.
void call_here(int ordinal, const std::function<void()>& calls) {
  struct Restore {
    int device = 0, used = 0;
    ~Restore() {
      if (device != used) api().hipSetDevice(device);
      api().hipGetLastError();
    }
  } restore;
  if (const Status status = api().hipGetDevice(&restore.device))
    throw make_error(Errc::no_such_device, "{runtime} finds no GPU ({cause}); run `aqlet doctor` for details",
                     {{"runtime", api().version}, {"cause", api().hipGetErrorName(status)}});
  restore.used = restore.device;
  if (ordinal != restore.device && api().hipSetDevice(ordinal) != 0)
    throw make_error(Errc::no_such_device, "HIP has no device {ordinal}", {{"ordinal", ordinal}});
  restore.used = ordinal;
  calls();
}

}  // namespace

const Api& api() {
  static const Api* const loaded = new Api(load());
  return *loaded;
}

void check(Status status, const char* call) {
  if (status != 0)
    throw make_error(status == kOutOfMemory ? Errc::out_of_memory : Errc::driver_error, "{call} failed with {cause}",
                     {{"call", call}, {"cause", api().hipGetErrorName(status)}, {"status", status}});
}

// Every HIP call overwrites the thread's last error, also with success, and none sets it to a given value. So while an
// error is pending, which is rare, the calls are made on another thread.
void on_device(int ordinal, const std::function<void()>& calls, StreamHandle stream) {
  runtime::check_not_forked();
  const Status pending = api().hipPeekAtLastError();
  if (pending == 0) return call_here(ordinal, calls);
  if (is_per_thread(stream))
    throw make_error(Errc::driver_error,
                     "HIP has the error {cause} pending, which a call on hipStreamPerThread would erase; read it with "
                     "hipGetLastError first",
                     {{"cause", api().hipGetErrorName(pending)}});
  std::async(std::launch::async, [&] { call_here(ordinal, calls); }).get();
}

}  // namespace aqlet::hip
