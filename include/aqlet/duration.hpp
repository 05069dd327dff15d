// Lengths of time. Plain values.
#pragma once

#include <chrono>
#include <optional>

namespace aqlet {

// Any std::chrono duration converts to this. One of 292 years or more, such as hours::max(), means "no limit".
class Duration : public std::chrono::nanoseconds {
  using Nanoseconds = std::chrono::nanoseconds;

 public:
  constexpr Duration() : Nanoseconds(0) {}
  template <class Count, class Unit>
  constexpr Duration(std::chrono::duration<Count, Unit> given) : Nanoseconds(saturated(given)) {}

 private:
  static constexpr Nanoseconds saturated(std::chrono::duration<long double, std::nano> exact) {
    if (exact >= max()) return max();
    return exact > min() ? Nanoseconds(static_cast<rep>(exact.count())) : min();
  }
};

// Left out, it is the queue's own QueueOptions::timeout. Zero or less expires at once.
using Timeout = std::optional<Duration>;

}  // namespace aqlet
