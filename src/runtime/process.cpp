#include "runtime/process.hpp"

#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <system_error>

#include "runtime/signal.hpp"
#include "support/error.hpp"

namespace aqlet::runtime {
namespace {

// A destructor that takes longer is waiting for a kernel, and exit waits for none.
constexpr std::chrono::milliseconds kExitPatience{200};

std::atomic<bool> g_exiting = false;
std::atomic<unsigned> g_uses = 0, g_cleaning_up = 0;

struct KeptForEver {
  const void* object;
  KeptForEver* next;
};
std::atomic<KeptForEver*> g_kept = nullptr;

}  // namespace

std::atomic<bool> g_forked = false;

void watch_exit() {
  std::atexit([] {
    g_exiting = true;
    for (const Deadline deadline(kExitPatience); !g_forked && g_cleaning_up != 0 && !deadline.passed();) nap(deadline);
  });
}

InUse::InUse() {
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { g_forked = g_uses != 0; });
  check_not_forked();
  ++g_uses;
}

InUse::~InUse() { g_uses -= g_forked ? 0 : 1; }

void refuse_forked() {
  throw make_error(Errc::forked,
                   "this process was forked from one that had a device open, and a GPU cannot be used across a fork; "
                   "close every device before forking, or start the child with exec");
}

bool may_clean_up() noexcept { return !g_forked && !g_exiting; }

void before_exit(const std::function<void()>& clean_up) {
  struct Counted {
    Counted() { ++g_cleaning_up; }
    ~Counted() { --g_cleaning_up; }
  } const counted;
  if (!g_exiting) clean_up();
}

void keep_for_ever(const void* object) noexcept {
  if (auto* kept = new (std::nothrow) KeptForEver{object, nullptr}) kept->next = g_kept.exchange(kept);
}

std::thread start_thread(const char* name, std::function<void()> body) try {
  return std::thread([name, body = std::move(body)] {
    sigset_t signals;
    sigfillset(&signals);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigdelset(&signals, fault);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    pthread_setname_np(pthread_self(), name);
    body();
  });
} catch (const std::system_error& error) {
  throw make_error(Errc::out_of_memory, "cannot start the thread {thread}: {cause}; raise `ulimit -u` or `ulimit -v`",
                   {{"thread", name}, {"cause", error.code().message()}});
}

void finish_thread(std::thread& thread) noexcept {
  if (thread.get_id() == std::this_thread::get_id())
    thread.detach();
  else if (thread.joinable())
    thread.join();
}

}  // namespace aqlet::runtime
