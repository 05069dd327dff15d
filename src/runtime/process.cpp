#include "runtime/process.hpp"

#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <mutex>

#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

std::atomic<bool> g_exiting = false;

struct Kept {
  const void* object;
  Kept* next;
};
std::atomic<Kept*> g_kept = nullptr;

}  // namespace

std::atomic<bool> g_forked = false;

void watch_process() {
  static std::once_flag once;
  std::call_once(once, [] { pthread_atfork(nullptr, nullptr, [] { g_forked = true; }); });
  std::atexit([] { g_exiting = true; });
}

void refuse_forked() {
  throw make_error(Errc::forked,
                   "this process was forked from one that had opened a device, and a GPU cannot be used across a fork; "
                   "open devices only after forking, or start the child with exec");
}

bool may_clean_up() noexcept { return !g_forked && !g_exiting; }

void keep_for_ever(const void* object) noexcept {
  if (auto* kept = new (std::nothrow) Kept{object, nullptr}) kept->next = g_kept.exchange(kept);
}

void block_signals_on_this_thread() noexcept {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace aqlet::runtime
