// How the thread that watches the queues waits for work. It belongs to that thread, and reads no clock itself.
//
// After its last work the thread yields for a moment. Then it naps, for longer the longer it has been idle.
//
// ROCr waits for its own copies and fills by spinning. On a core that the two share, a yield hands the spinner a whole
// time slice of milliseconds, whereas a thread that wakes from a nap takes the core back, if it has not had more than
// its share. So after a slow yield the thread only naps for a while, and at least as long as it last worked.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

namespace aqlet::sim {

class Pacer {
 public:
  using Clock = std::chrono::steady_clock;

  void note_work() { idle_since_.reset(); }
  // Starts the idle time, unless it is running.
  Clock::duration idle_time(Clock::time_point now) {
    if (!idle_since_) idle_since_ = now;
    return now - *idle_since_;
  }

  bool should_yield(Clock::time_point now) { return idle_time(now) < kSpin && now >= shared_until_; }
  void note_yield(Clock::time_point start, Clock::time_point end) {
    if (end - start > kSlowYield) shared_until_ = end + kRetryAfter;
    awake_since_ = end;
  }

  Clock::duration nap(Clock::time_point now) {
    const Clock::duration usual = std::clamp(idle_time(now) / kIdlePerNap, kShortestNap, kLongestNap);
    if (now >= shared_until_) return usual;
    return std::max(usual, std::min(now - awake_since_, kSlowYield) + 2 * kShortestNap);
  }
  void note_awake(Clock::time_point now) { awake_since_ = now; }

 private:
  static constexpr Clock::duration kSpin = std::chrono::microseconds(50), kSlowYield = std::chrono::microseconds(500),
                                   kRetryAfter = std::chrono::milliseconds(250);
  static constexpr Clock::duration kShortestNap = std::chrono::microseconds(10),
                                   kLongestNap = std::chrono::milliseconds(10);
  static constexpr int kIdlePerNap = 16;

  std::optional<Clock::time_point> idle_since_;
  Clock::time_point awake_since_, shared_until_;
};

}  // namespace aqlet::sim
