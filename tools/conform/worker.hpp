// A forked child that sends lines of JSON. For the main thread only. Destroying it kills the child.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "common/json.hpp"

namespace aqlet::conform {

class Worker {
 public:
  // Any thread of the child may call it.
  using Send = std::function<void(const cli::Json&)>;
  using Clock = std::chrono::steady_clock;

  explicit Worker(const std::function<void(const Send&)>& work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // The next message; null at the deadline; or a string that says how the child ended.
  cli::Json receive(Clock::time_point deadline);

 private:
  int stop();

  pid_t child_ = 0;
  int pipe_ = -1;
  std::string received_;
};

// A time limit that stands still while the process is stopped, so that Ctrl-Z makes no case fail. For one thread.
class Countdown {
 public:
  explicit Countdown(std::chrono::nanoseconds limit) : left_(limit) {}

  // When to ask again, which is within half a second; nothing once the time is up.
  std::optional<Worker::Clock::time_point> next();

 private:
  std::chrono::nanoseconds left_;
  Worker::Clock::time_point asked_ = Worker::Clock::now();
};

}  // namespace aqlet::conform
