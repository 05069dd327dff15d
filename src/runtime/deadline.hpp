// The end of a wait. Waits sleep in slices, because a failed queue never fires its signals.
#pragma once

#include <algorithm>
#include <chrono>

#include "aqlet/duration.hpp"

namespace aqlet::runtime {

class Deadline {
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::nanoseconds;

 public:
  // With no timeout it never passes.
  explicit Deadline(Timeout timeout = {})
      : limit_(std::max<Nanoseconds>(timeout.value_or(Nanoseconds::max()), Nanoseconds(0))) {}

  Nanoseconds elapsed() const { return Clock::now() - start_; }
  bool passed() const { return elapsed() >= limit_; }
  Nanoseconds slice() const { return std::clamp(limit_ - elapsed(), Nanoseconds(0), kSlice); }
  int64_t milliseconds() const { return limit_.count() / 1'000'000; }

 private:
  static constexpr Nanoseconds kSlice = std::chrono::milliseconds(20);

  Nanoseconds limit_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace aqlet::runtime
