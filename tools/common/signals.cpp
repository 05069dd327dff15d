#include "common/signals.hpp"

#include <atomic>
#include <system_error>

namespace aqlet::cli {
namespace {

std::atomic<int> g_noted = 0;
std::atomic<pid_t> g_child = 0;
std::atomic<bool> g_child_decides = false;

void on_signal(int number, siginfo_t* info, void*) {
  // A terminal signals the whole group by itself.
  if (g_child != 0 && info->si_code != SI_KERNEL) kill(g_child, number);
  if (!g_child_decides) g_noted = number;
}

}  // namespace

HeldSignals::HeldSignals() {
  struct sigaction hold{};
  hold.sa_flags = SA_SIGINFO;
  hold.sa_sigaction = on_signal;
  for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE})
    if (sigaction(number, nullptr, &previous_[number]) == 0 && previous_[number].sa_handler != SIG_IGN)
      sigaction(number, &hold, nullptr);
}

// Inside another HeldSignals, raising the signal notes it again.
HeldSignals::~HeldSignals() {
  pass_to(0, false);
  for (const auto& [number, action] : previous_) sigaction(number, &action, nullptr);
  if (const int number = g_noted.exchange(0)) std::raise(number);
}

void HeldSignals::check() {
  if (g_noted != 0) throw std::system_error(EINTR, std::generic_category());
}

HeldSignals::Pause::Pause() : noted_(g_noted.exchange(0)) {}
HeldSignals::Pause::~Pause() {
  if (noted_ != 0) g_noted = noted_;
}

void HeldSignals::pass_to(pid_t child, bool child_decides) const {
  g_child = child;
  g_child_decides = child_decides;
  // This one came while the child was starting.
  if (child != 0 && g_noted != 0) kill(child, g_noted);
}

}  // namespace aqlet::cli
