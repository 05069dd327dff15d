#include "conform/worker.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <mutex>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

#include "common/signals.hpp"

namespace aqlet::conform {
namespace {

using cli::Json;

[[noreturn]] void serve(int pipe, const std::function<void(const Worker::Send&)>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Ctrl-C reaches the whole group. It is the parent's to answer, and must not make a case fail.
  std::signal(SIGINT, SIG_IGN);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::mutex mutex;
  work([&](const Json& message) {
    const std::lock_guard lock(mutex);
    if (dprintf(pipe, "%s\n", cli::to_text(message).c_str()) < 0) _exit(1);
  });
  _exit(0);
}

}  // namespace

std::optional<Worker::Clock::time_point> Countdown::next() {
  constexpr std::chrono::nanoseconds kStep = std::chrono::milliseconds(500);
  const auto before = std::exchange(asked_, Worker::Clock::now());
  left_ -= std::min<std::chrono::nanoseconds>(asked_ - before, 2 * kStep);
  return left_.count() > 0 ? std::optional(asked_ + std::min(left_, kStep)) : std::nullopt;
}

Worker::Worker(const std::function<void(const Send&)>& work) {
  int ends[2];
  std::fflush(nullptr);
  if (pipe(ends) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  child_ = fork();
  if (child_ == 0) serve(ends[1], work);
  const int failure = errno;
  close(ends[1]);
  pipe_ = ends[0];
  if (child_ < 0) throw std::system_error(failure, std::generic_category(), "cannot start a process");
}

Worker::~Worker() {
  stop();
  close(pipe_);
}

Json Worker::receive(Clock::time_point deadline) {
  size_t end = 0;
  for (size_t searched = 0; (end = received_.find('\n', searched)) == std::string::npos;) {
    searched = received_.size();
    cli::HeldSignals::check();
    const int64_t left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    pollfd waiting{pipe_, POLLIN, 0};
    const int ready = poll(&waiting, 1, static_cast<int>(std::clamp<int64_t>(left, 0, INT32_MAX)));
    if (ready == 0) return {};
    if (ready < 0 && errno == EINTR) continue;
    char block[16384];
    const ssize_t count = read(pipe_, block, sizeof block);
    if (count > 0) {
      received_.append(block, count);
      continue;
    }
    const int status = stop();
    return WIFSIGNALED(status) ? fmt::format("the process died: {}", strsignal(WTERMSIG(status)))
                               : fmt::format("the process ended with status {}", WEXITSTATUS(status));
  }
  Json message = Json::parse(received_.substr(0, end));
  received_.erase(0, end + 1);
  return message;
}

int Worker::stop() {
  int status = 0;
  if (child_ > 0 && kill(child_, SIGKILL) == 0)
    while (waitpid(child_, &status, 0) < 0 && errno == EINTR) continue;
  child_ = 0;
  return status;
}

}  // namespace aqlet::conform
