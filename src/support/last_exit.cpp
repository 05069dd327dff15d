#include "support/last_exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace aqlet {
namespace {

std::atomic<void (*)()> g_action = nullptr;
std::atomic<pid_t> g_process = 0;

// The loader runs all libraries' destructors from one exit handler, so a handler that is added now comes after them.
// Unlike atexit, on_exit ties it to no library. Our libraries are never unloaded.
[[gnu::destructor]] void add_handler() {
  if (g_process == getpid()) on_exit([](int /*status*/, void* /*unused*/) { g_action.load()(); }, nullptr);
}

}  // namespace

void at_last_exit(void (*action)()) {
  g_action = action;
  g_process = getpid();
}

}  // namespace aqlet
