// The part of the preload that watches HIP, for what ROCr is never told: which allocations are the program's and not
// HIP's own, how much of a pool's block the program asked for, and which files HIP has refused.
//
// Each function replaces only HIP's version of its symbol, and has no default version. So programs that were linked
// with HIP call it, and one that asks dlsym whether HIP is there is not misled.
#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstddef>
#include <cstring>

#include "kfd/preload.hpp"

namespace {

using aqlet::kfd::Entry;
using aqlet::kfd::loaded_entry;

// As in hip_runtime_api.h.
constexpr int kSuccess = 0, kNotCapturing = 0;
struct Extent {
  size_t width, height, depth;
};

// RTLD_NEXT does not search a HIP that came with a library that was loaded privately, as Python's modules are.
void* find_in_hip(const char* name) {
  if (void* const next = dlsym(RTLD_NEXT, name)) return next;
  const char* path = nullptr;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        if (!std::strstr(library->dlpi_name, "libamdhip64")) return 0;
        *static_cast<const char**>(found) = library->dlpi_name;
        return 1;
      },
      static_cast<void*>(&path));
  return dlsym(dlopen(path, RTLD_LAZY | RTLD_NOLOAD), name);
}

template <class... Arguments>
int call(std::atomic<void*>& cache, const char* name, Arguments... arguments) {
  if (!cache) cache = find_in_hip(name);
  return reinterpret_cast<int (*)(Arguments...)>(cache.load())(arguments...);
}

#define HIP_CALL(name, ...)                 \
  [&] {                                     \
    static std::atomic<void*> cache;        \
    return call(cache, #name, __VA_ARGS__); \
  }()

// A call that is captured only adds a node to a graph, whose memory comes and goes unseen.
bool runs_now(void* stream) {
  int capture = kNotCapturing;
  // A stream that HIP refuses here is refused by the caller's own call too.
  return HIP_CALL(hipStreamIsCapturing, stream, &capture) == kSuccess && capture == kNotCapturing;
}

int allocated(int status, void* const* memory) {
  if (const Entry* const entry = loaded_entry(); entry && status == kSuccess && memory) entry->hip_allocated(*memory);
  return status;
}

int taken_from_pool(int status, void* const* memory, size_t size, void* stream) {
  if (const Entry* const entry = loaded_entry(); entry && status == kSuccess && memory && runs_now(stream))
    entry->hip_took_from_pool(*memory, size);
  return status;
}

// The block is marked first: afterwards another thread may already have it again.
template <class Free>
int freeing(void* memory, Free free) {
  const Entry* const entry = loaded_entry();
  const size_t size = entry ? entry->hip_returns_to_pool(memory) : 0;
  const int status = free();
  if (status != kSuccess && size != 0) entry->hip_took_from_pool(memory, size);
  return status;
}

}  // namespace

#define AQLET_REPLACE(name, version)                  \
  asm(".symver aqlet_" #name ", " #name "@" version); \
  extern "C" [[gnu::visibility("default")]] int aqlet_##name

AQLET_REPLACE(hipMalloc, "hip_4.2")(void** memory, size_t size) {
  return allocated(HIP_CALL(hipMalloc, memory, size), memory);
}
AQLET_REPLACE(hipMallocManaged, "hip_4.2")(void** memory, size_t size, unsigned flags) {
  return allocated(HIP_CALL(hipMallocManaged, memory, size, flags), memory);
}
AQLET_REPLACE(hipExtMallocWithFlags, "hip_4.2")(void** memory, size_t size, unsigned flags) {
  return allocated(HIP_CALL(hipExtMallocWithFlags, memory, size, flags), memory);
}
AQLET_REPLACE(hipMallocPitch, "hip_4.2")(void** memory, size_t* pitch, size_t width, size_t height) {
  return allocated(HIP_CALL(hipMallocPitch, memory, pitch, width, height), memory);
}
AQLET_REPLACE(hipMemAllocPitch, "hip_4.2")(void** memory, size_t* pitch, size_t width, size_t height, unsigned unit) {
  return allocated(HIP_CALL(hipMemAllocPitch, memory, pitch, width, height, unit), memory);
}
// A hipPitchedPtr starts with its pointer.
AQLET_REPLACE(hipMalloc3D, "hip_4.2")(void** memory, Extent extent) {
  return allocated(HIP_CALL(hipMalloc3D, memory, extent), memory);
}
AQLET_REPLACE(hipMallocAsync, "hip_5.1")(void** memory, size_t size, void* stream) {
  return taken_from_pool(HIP_CALL(hipMallocAsync, memory, size, stream), memory, size, stream);
}
AQLET_REPLACE(hipMallocFromPoolAsync, "hip_5.1")(void** memory, size_t size, void* pool, void* stream) {
  return taken_from_pool(HIP_CALL(hipMallocFromPoolAsync, memory, size, pool, stream), memory, size, stream);
}
AQLET_REPLACE(hipFree, "hip_4.2")(void* memory) {
  return freeing(memory, [&] { return HIP_CALL(hipFree, memory); });
}
AQLET_REPLACE(hipFreeAsync, "hip_5.1")(void* memory, void* stream) {
  return freeing(runs_now(stream) ? memory : nullptr, [&] { return HIP_CALL(hipFreeAsync, memory, stream); });
}
AQLET_REPLACE(hipModuleLoad, "hip_4.2")(void** module, const char* path) {
  const int status = HIP_CALL(hipModuleLoad, module, path);
  if (const Entry* const entry = loaded_entry(); entry && status != kSuccess && path) entry->hip_refused_module(path);
  return status;
}
