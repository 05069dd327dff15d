// The part of the preload that gives each HIP stream a hardware queue of its own, for `launch-race`. Streams that share
// a queue are ordered by accident. HIP reads its variables before it opens the driver, and tests set them in their
// environment and in their code, so each process sets them when it starts, and again after each change.
#include <dlfcn.h>

#include <cstdlib>

#include "virtual_device/names.hpp"

namespace {

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// Returns `result`.
int insist(int result) {
  if (result != 0 || !std::getenv(aqlet::virtual_device::kOwnQueuesVariable)) return result;
  const auto set = next<decltype(setenv)>("setenv");
  // For each priority and GPU. The virtual driver has 1,024 queues.
  set("GPU_MAX_HW_QUEUES", "256", 1);
  // HIP 7 would hand the queue of an idle stream to another.
  set("DEBUG_HIP_DYNAMIC_QUEUES", "0", 1);
  return result;
}

[[gnu::constructor]] void start() { insist(0); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int setenv(const char* name, const char* value, int replace) noexcept {
  return insist(next<decltype(setenv)>("setenv")(name, value, replace));
}
int putenv(char* entry) noexcept { return insist(next<decltype(putenv)>("putenv")(entry)); }
int unsetenv(const char* name) noexcept { return insist(next<decltype(unsetenv)>("unsetenv")(name)); }

}  // extern "C"
#pragma GCC visibility pop
