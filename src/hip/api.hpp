// The HIP functions that aqlet calls, found at run time. They are declared here so that the library builds without
// HIP's headers; the signatures have not changed since ROCm 5.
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

struct Api {
  Status (*hipPeekAtLastError)();
  Status (*hipGetLastError)();
  const char* (*hipGetErrorName)(Status);
  Status (*hipGetDevice)(int*);
  Status (*hipSetDevice)(int);
  Status (*hipDeviceGetPCIBusId)(char*, int, int);
  Status (*hipDeviceSynchronize)();
  // These two report no error, and leave the last one alone.
  int (*hipGetStreamDeviceId)(StreamHandle);
  const char* (*hipKernelNameRefByPtr)(const void*, StreamHandle);

  Status (*hipMalloc)(void**, size_t);
  Status (*hipHostMalloc)(void**, size_t, unsigned);
  Status (*hipExtMallocWithFlags)(void**, size_t, unsigned);
  Status (*hipFree)(void*);

  Status (*hipModuleLoadData)(void**, const void*);
  Status (*hipModuleUnload)(void*);
  Status (*hipModuleGetFunction)(void**, void*, const char*);
  Status (*hipFuncGetAttributes)(void*, const void*);
  Status (*hipLaunchKernel)(const void*, Size3, Size3, void**, size_t, StreamHandle);
  Status (*hipModuleLaunchKernel)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                  StreamHandle, void**, void**);
  Status (*hipExtModuleLaunchKernel)(void*, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, size_t,
                                     StreamHandle, void**, void**, void*, void*, uint32_t);

  Status (*hipStreamSynchronize)(StreamHandle);
  Status (*hipStreamIsCapturing)(StreamHandle, int*);
  Status (*hipStreamAddCallback)(StreamHandle, void (*)(StreamHandle, Status, void*), void*, unsigned);
  Status (*hipStreamWriteValue64)(StreamHandle, void*, uint64_t, unsigned);
  Status (*hipStreamWaitValue64)(StreamHandle, void*, uint64_t, unsigned, uint64_t);

  std::string path, version;
};

constexpr Status kOutOfMemory = 2, kImplicitCapture = 906;
constexpr unsigned kSignalMemory = 0x2, kCoherentHostMemory = 0x40000000, kWaitUntilEqual = 0x1;
// hipStreamPerThread.
inline bool is_per_thread(StreamHandle stream) { return reinterpret_cast<uintptr_t>(stream) == 2; }

// Throws no_such_device.
const Api& api();

// Throws out_of_memory or driver_error, naming the call.
void check(Status status, const char* call);
#define AQLET_HIP(function, ...) ::aqlet::hip::check(::aqlet::hip::api().function(__VA_ARGS__), #function)

// Runs `calls` with `ordinal` as HIP's current device, and leaves the caller's current device and last error as they
// were. `stream` is the one that the calls use, if any.
void on_device(int ordinal, const std::function<void()>& calls, StreamHandle stream = nullptr);

}  // namespace aqlet::hip
