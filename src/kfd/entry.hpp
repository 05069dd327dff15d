// Between the preload, which only recognises calls, and libaqlet-kfd.so, which it loads to answer them.
// Every function is thread-safe, and fails as its libc counterpart does: with -1 and errno.
#pragma once

#include <cstddef>

#include "aqlet/export.h"

namespace aqlet::kfd {

constexpr const char* kDevicePath = "/dev/kfd";
// What the virtual device replaces of sysfs. ROCr reads the first two, and ROCm SMI the others.
constexpr const char* kSysfsPaths[] = {"/sys/devices/virtual/kfd", "/sys/module/amdgpu", "/sys/class/kfd",
                                       "/sys/class/drm"};
// The virtual render nodes are the last that ROCm accepts, so that a real graphics card keeps its own.
constexpr const char* kRenderPathPrefix = "/dev/dri/renderD";
constexpr unsigned kFirstRenderMinor = 240;
// The rate of both clocks that the software GPU's kernels can read. Programs divide their ticks by what is reported.
constexpr unsigned kClockMegahertz = 100;

struct Entry {
  // For one of the paths above, or one below them. It may be a folder.
  int (*open)(const char* path, int flags);
  // Whether a descriptor is the virtual /dev/kfd, or the virtual render node.
  bool (*is_kfd)(int descriptor);
  bool (*is_render_node)(int descriptor);
  int (*ioctl)(unsigned long request, void* argument);
  // What libdrm calls the GPU's family.
  unsigned (*family)();
  void (*hip_refused_module)(const char* path);
  // As in tool/hip_calls.hpp.
  void (*hip_allocated)(void* memory);
  void (*hip_took_from_pool)(void* memory, size_t size);
  size_t (*hip_returns_to_pool)(void* memory);
};

extern "C" AQLET_API const Entry* aqlet_kfd_entry();

}  // namespace aqlet::kfd
