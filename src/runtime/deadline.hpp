// The end of a wait. Waits sleep in slices, because a failed queue never fires its signals.
#pragma once

#include <algorithm>
#include <chrono>

#include "aqlet/event.hpp"

namespace aqlet::runtime {

class Deadline {
  using Clock = std::chrono::steady_clock;

 public:
  explicit Deadline(Timeout timeout) : timeout_(timeout), start_(timeout ? Clock::now() : Clock::time_point()) {}

  bool passed() const { return timeout_ && Clock::now() - start_ >= *timeout_; }
  std::chrono::nanoseconds slice() const {
    constexpr std::chrono::nanoseconds kSlice = std::chrono::milliseconds(20), kNone(0);
    return timeout_ ? std::clamp(std::max<std::chrono::nanoseconds>(*timeout_, kNone) - (Clock::now() - start_), kNone,
                                 kSlice)
                    : kSlice;
  }
  int64_t milliseconds() const { return timeout_ ? timeout_->count() / 1'000'000 : 0; }

 private:
  Timeout timeout_;
  Clock::time_point start_;
};

}  // namespace aqlet::runtime
