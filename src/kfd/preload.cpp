// The libc and libdrm functions through which ROCm finds its driver. Every call that is not about the virtual device
// passes through untouched. mmap needs no hook, because the device's descriptors are real, sparse memory files.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "kfd/preload.hpp"
#include "virtual_device/names.hpp"

namespace {

using namespace aqlet::kfd;

// The next definition of a function that this file replaces. A library that was loaded privately is not searched by
// RTLD_NEXT, so it is asked by name.
template <class Function>
Function* next(std::atomic<void*>& cache, const char* name) {
  void* found = cache.load(std::memory_order_relaxed);
  if (!found) found = dlsym(RTLD_NEXT, name);
  if (!found) found = dlsym(dlopen("libdrm_amdgpu.so.1", RTLD_NOW), name);
  cache.store(found, std::memory_order_relaxed);
  return reinterpret_cast<Function*>(found);
}

#define NEXT(function)                                   \
  [] {                                                   \
    static std::atomic<void*> cache;                     \
    return next<decltype(::function)>(cache, #function); \
  }()

std::atomic<const Entry*> g_entry;

const Entry* load_entry() {
  if (const Entry* entry = g_entry) return entry;
  Dl_info self;
  char path[PATH_MAX + 32];
  if (!dladdr(&g_entry, &self) || !realpath(self.dli_fname, path)) return nullptr;
  using aqlet::virtual_device::kLibrary;
  std::memcpy(std::strrchr(path, '/') + 1, kLibrary, std::strlen(kLibrary) + 1);
  void* const library = dlopen(path, RTLD_NOW);
  void* const function = library ? dlsym(library, "aqlet_kfd_entry") : nullptr;
  if (!function) {
    std::fprintf(stderr, "error[no-such-device]: cannot load the virtual GPU: %s\n", dlerror());
    return nullptr;
  }
  return g_entry = reinterpret_cast<decltype(&aqlet_kfd_entry)>(function)();
}

bool starts_with(const char* text, const char* prefix) { return std::strncmp(text, prefix, std::strlen(prefix)) == 0; }

bool is_null(const char* path) {
  // libc declares the path non-null and still answers a null one with an error.
  asm("" : "+r"(path));
  return !path;
}

bool is_in_sysfs(const char* path) {
  if (is_null(path) || !starts_with(path, "/sys/")) return false;
  for (const char* const folder : kSysfsPaths)
    if (starts_with(path, folder) && std::strchr("/", path[std::strlen(folder)])) return true;
  return false;
}

bool is_virtual(const char* path) {
  if (is_null(path) || path[0] != '/') return false;
  if (starts_with(path, kRenderPathPrefix))
    return std::strtoul(path + std::strlen(kRenderPathPrefix), nullptr, 10) - kFirstRenderMinor <
           aqlet::virtual_device::kMostGpus;
  return std::strcmp(path, kDevicePath) == 0 || is_in_sysfs(path);
}

int open_virtual(const char* path, int flags) {
  if (const Entry* entry = load_entry()) return entry->open(path, flags);
  errno = ENOENT;
  return -1;
}

// Returns ask(descriptor) for a path in sysfs.
template <class Ask>
auto ask_about(const char* path, int flags, Ask ask) -> decltype(ask(0)) {
  const int descriptor = open_virtual(path, O_PATH | O_CLOEXEC | flags);
  if (descriptor < 0) return -1;
  const auto answer = ask(descriptor);
  const int error_number = errno;
  close(descriptor);
  errno = error_number;
  return answer;
}

FILE* fopen_virtual(const char* path) {
  const int descriptor = open_virtual(path, O_RDONLY | O_CLOEXEC);
  return descriptor < 0 ? nullptr : fdopen(descriptor, "r");
}

mode_t mode_argument(int flags, va_list rest) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

// libdrm insists on a real character device, so the virtual render node gets a handle of its own.
std::atomic<int> g_render_node = -1;
bool is_virtual(amdgpu_device_handle device) { return static_cast<void*>(device) == &g_render_node; }

}  // namespace

const Entry* aqlet::kfd::loaded_entry() { return g_entry; }

#pragma GCC visibility push(default)
extern "C" {

#define AQLET_REPLACE_OPEN(name)                                                         \
  int name(const char* path, int flags, ...) {                                           \
    va_list rest;                                                                        \
    va_start(rest, flags);                                                               \
    const mode_t mode = mode_argument(flags, rest);                                      \
    va_end(rest);                                                                        \
    return is_virtual(path) ? open_virtual(path, flags) : NEXT(name)(path, flags, mode); \
  }
AQLET_REPLACE_OPEN(open)
AQLET_REPLACE_OPEN(open64)

FILE* fopen(const char* path, const char* mode) {
  return is_virtual(path) ? fopen_virtual(path) : NEXT(fopen)(path, mode);
}
FILE* fopen64(const char* path, const char* mode) {
  return is_virtual(path) ? fopen_virtual(path) : NEXT(fopen64)(path, mode);
}

DIR* opendir(const char* path) {
  if (!is_virtual(path)) return NEXT(opendir)(path);
  const int descriptor = open_virtual(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return descriptor < 0 ? nullptr : fdopendir(descriptor);
}

#define AQLET_REPLACE_STAT(name, Status, by_descriptor, flags)                                        \
  int name(const char* path, struct Status* status) noexcept {                                        \
    if (!is_in_sysfs(path)) return NEXT(name)(path, status);                                          \
    return ask_about(path, flags, [=](int descriptor) { return by_descriptor(descriptor, status); }); \
  }
AQLET_REPLACE_STAT(stat, stat, fstat, 0)
AQLET_REPLACE_STAT(stat64, stat64, fstat64, 0)
AQLET_REPLACE_STAT(lstat, stat, fstat, O_NOFOLLOW)
AQLET_REPLACE_STAT(lstat64, stat64, fstat64, O_NOFOLLOW)

int access(const char* path, int mode) noexcept {
  if (!is_in_sysfs(path)) return NEXT(access)(path, mode);
  return ask_about(path, 0, [=](int) { return mode & W_OK ? (errno = EACCES, -1) : 0; });
}

ssize_t readlink(const char* path, char* text, size_t size) noexcept {
  if (!is_in_sysfs(path)) return NEXT(readlink)(path, text, size);
  return ask_about(path, O_NOFOLLOW, [=](int descriptor) { return readlinkat(descriptor, "", text, size); });
}

int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  const Entry* const entry = g_entry;
  if (entry && _IOC_TYPE(request) == 'K' && entry->is_kfd(descriptor)) return entry->ioctl(request, argument);
  return NEXT(ioctl)(descriptor, request, argument);
}

// The rocminfo of ROCm 5 looks for the kernel module with a shell pipeline before it starts ROCr.
FILE* popen(const char* command, const char* mode) {
  const bool asks_for_module =
      std::strcmp(program_invocation_short_name, "rocminfo") == 0 && starts_with(command, "lsmod");
  return NEXT(popen)(asks_for_module ? "echo amdgpu" : command, mode);
}

int amdgpu_device_initialize(int descriptor, uint32_t* major, uint32_t* minor, amdgpu_device_handle* device) {
  const Entry* const entry = g_entry;
  if (!entry || !entry->is_render_node(descriptor))
    return NEXT(amdgpu_device_initialize)(descriptor, major, minor, device);
  // As libdrm does, the handle has a descriptor of its own.
  if (!entry->is_render_node(g_render_node)) g_render_node = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
  *major = 3;
  *minor = 49;
  *device = reinterpret_cast<amdgpu_device_handle>(&g_render_node);
  return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle device) {
  return is_virtual(device) ? 0 : NEXT(amdgpu_device_deinitialize)(device);
}

int amdgpu_device_get_fd(amdgpu_device_handle device) {
  return is_virtual(device) ? g_render_node.load() : NEXT(amdgpu_device_get_fd)(device);
}

const char* amdgpu_get_marketing_name(amdgpu_device_handle device) {
  return is_virtual(device) ? "aqlet software GPU" : NEXT(amdgpu_get_marketing_name)(device);
}

int amdgpu_query_gpu_info(amdgpu_device_handle device, amdgpu_gpu_info* info) {
  if (!is_virtual(device)) return NEXT(amdgpu_query_gpu_info)(device, info);
  *info = {};
  info->family_id = g_entry.load()->family();
  info->gpu_counter_freq = kClockMegahertz * 1000;
  return 0;
}

}  // extern "C"
#pragma GCC visibility pop
