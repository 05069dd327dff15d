// The HIP functions that aqlet calls, found at run time. They are declared here so that the library builds without
// HIP's headers; the signatures have not changed since ROCm 5. Thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

struct ihipStream_t;

namespace aqlet::hip {

using Status = int;
using StreamHandle = ihipStream_t*;

struct Size3 {
  uint32_t x, y, z;
};

// hipKernelNodeParams and hipMemsetParams.
struct KernelNode {
  Size3 block;
  void** extra;
  void* function;
  Size3 grid;
  void** values;
  unsigned lds;
};
struct FillNode {
  void* destination;
  unsigned element_size;
  size_t height, pitch;
  unsigned value;
  size_t width;
};

// hipGetStreamDeviceId and hipKernelNameRefByPtr report no error, and leave the last one alone.
#define AQLET_HIP_FUNCTIONS(X)                                                                                         \
  X(hipRuntimeGetVersion, Status(int*))                                                                                \
  X(hipPeekAtLastError, Status())                                                                                      \
  X(hipGetLastError, Status())                                                                                         \
  X(hipGetErrorName, const char*(Status))                                                                              \
  X(hipGetDevice, Status(int*))                                                                                        \
  X(hipSetDevice, Status(int))                                                                                         \
  X(hipDeviceGetPCIBusId, Status(char*, int, int))                                                                     \
  X(hipDeviceSynchronize, Status())                                                                                    \
  X(hipGetStreamDeviceId, int(StreamHandle))                                                                           \
  X(hipKernelNameRefByPtr, const char*(const void*, StreamHandle))                                                     \
  X(hipMalloc, Status(void**, size_t))                                                                                 \
  X(hipHostMalloc, Status(void**, size_t, unsigned))                                                                   \
  X(hipExtMallocWithFlags, Status(void**, size_t, unsigned))                                                           \
  X(hipFree, Status(void*))                                                                                            \
  X(hipModuleLoadData, Status(void**, const void*))                                                                    \
  X(hipModuleUnload, Status(void*))                                                                                    \
  X(hipModuleGetFunction, Status(void**, void*, const char*))                                                          \
  X(hipFuncGetAttributes, Status(void*, const void*))                                                                  \
  X(hipLaunchKernel, Status(const void*, Size3, Size3, void**, size_t, StreamHandle))                                  \
  X(hipModuleLaunchKernel,                                                                                             \
    Status(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, StreamHandle, void**, void**)) \
  X(hipStreamSynchronize, Status(StreamHandle))                                                                        \
  X(hipStreamAddCallback, Status(StreamHandle, void (*)(StreamHandle, Status, void*), void*, unsigned))                \
  X(hipStreamWriteValue64, Status(StreamHandle, void*, uint64_t, unsigned))                                            \
  X(hipStreamWaitValue64, Status(StreamHandle, void*, uint64_t, unsigned, uint64_t))                                   \
  X(hipThreadExchangeStreamCaptureMode, Status(int*))                                                                  \
  X(hipStreamIsCapturing, Status(StreamHandle, int*))                                                                  \
  X(hipStreamGetCaptureInfo_v2, Status(StreamHandle, int*, unsigned long long*, void**, const void***, size_t*))       \
  X(hipStreamBeginCapture, Status(StreamHandle, int))                                                                  \
  X(hipStreamEndCapture, Status(StreamHandle, void**))                                                                 \
  X(hipGraphGetNodes, Status(void*, void**, size_t*))                                                                  \
  X(hipGraphGetEdges, Status(void*, void**, void**, size_t*))                                                          \
  X(hipGraphNodeGetType, Status(void*, unsigned*))                                                                     \
  X(hipGraphKernelNodeGetParams, Status(void*, KernelNode*))                                                           \
  X(hipGraphMemsetNodeGetParams, Status(void*, FillNode*))                                                             \
  X(hipGraphChildGraphNodeGetGraph, Status(void*, void**))                                                             \
  X(hipKernelNameRef, const char*(const void*))                                                                        \
  X(hipPointerGetAttribute, Status(void*, int, void*))                                                                 \
  X(hipGraphDestroy, Status(void*))

// These are null in HIP 5.2. HIP 5 has the first under a C++ name, which takes its place.
#define AQLET_LATER_HIP_FUNCTIONS(X)                                                                            \
  X(hipExtModuleLaunchKernel, Status(void*, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, size_t, \
                                     StreamHandle, void**, void**, void*, void*, uint32_t))                     \
  X(hipGraphDebugDotPrint, Status(void*, const char*, unsigned))                                                \
  X(hipUserObjectCreate, Status(void**, void*, void (*)(void*), unsigned, unsigned))                            \
  X(hipGraphRetainUserObject, Status(void*, void*, unsigned, unsigned))

struct Api {
#define AQLET_DECLARE(name, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
  AQLET_HIP_FUNCTIONS(AQLET_DECLARE)
  AQLET_LATER_HIP_FUNCTIONS(AQLET_DECLARE)
#undef AQLET_DECLARE

  std::string path;
  // As in "HIP 6.3.42134".
  std::string version;
  // What hipRuntimeGetVersion gives; 0 if HIP finds no GPU, and then does not say.
  int number = 0;

  bool is_before(int major, int minor = 0) const { return number < (major * 100 + minor) * 100'000; }
};

constexpr Status kOutOfMemory = 2;
constexpr unsigned kSignalMemory = 0x2, kCoherentHostMemory = 0x40000000, kWaitUntilEqual = 0x1;
constexpr int kRelaxedCapture = 2, kBufferId = 7;

// hipStreamLegacy is the null stream by another name, which HIP 5 lacks and some calls of later releases crash on.
inline StreamHandle without_legacy(StreamHandle stream) {
  return reinterpret_cast<uintptr_t>(stream) == 1 ? nullptr : stream;
}
// hipStreamPerThread.
inline bool is_per_thread(StreamHandle stream) { return reinterpret_cast<uintptr_t>(stream) == 2; }

// Starts HIP. Throws no_such_device.
const Api& api();

// Throws out_of_memory or driver_error, naming the call.
void check(Status status, const char* call);
#define AQLET_HIP(function, ...) ::aqlet::hip::check(::aqlet::hip::api().function(__VA_ARGS__), #function)

// Both run `calls` with `ordinal` as HIP's current device, and leave the caller's current device and last error as they
// were. The first is for calls that use no stream, and they spoil no graph capture that is under way.
void on_device(int ordinal, const std::function<void()>& calls);
enum class NeedsOnlyStream : bool { no, yes };
void on_stream(int ordinal, StreamHandle stream, const std::function<void()>& calls,
               NeedsOnlyStream needs_only_stream = NeedsOnlyStream::no);
// on_device() for destructors, which have nobody to tell.
void quietly_on_device(int ordinal, const std::function<void()>& calls) noexcept;

// Call it inside on_device(). Waits for all of HIP's streams on that device.
void wait_for_streams();

}  // namespace aqlet::hip
