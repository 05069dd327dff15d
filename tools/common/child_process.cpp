#include "common/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <system_error>

#include "support/error.hpp"

namespace aqlet::cli {
namespace {

std::atomic<pid_t> g_child = 0;

class ForwardedSignals {
 public:
  ForwardedSignals() {
    struct sigaction forward{};
    forward.sa_flags = SA_SIGINFO | SA_RESTART;
    // A terminal signals the whole group by itself.
    forward.sa_sigaction = [](int number, siginfo_t* info, void*) {
      if (info->si_code != SI_KERNEL && g_child != 0) kill(g_child, number);
    };
    for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP})
      if (sigaction(number, nullptr, &previous_[number]) == 0 && previous_[number].sa_handler != SIG_IGN)
        sigaction(number, &forward, nullptr);
  }
  ForwardedSignals(const ForwardedSignals&) = delete;
  ForwardedSignals& operator=(const ForwardedSignals&) = delete;
  ~ForwardedSignals() {
    g_child = 0;
    for (const auto& [number, action] : previous_) sigaction(number, &action, nullptr);
  }

 private:
  std::map<int, struct sigaction> previous_;
};

}  // namespace

int run_to_end(const std::vector<std::string>& command, const std::filesystem::path& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!log.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  const ForwardedSignals forwarded;
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure)
    throw make_error(Errc::invalid_argument, "cannot run {program}: {cause}",
                     {{"program", command[0]}, {"cause", std::generic_category().message(failure)}});
  g_child = child;
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace aqlet::cli
