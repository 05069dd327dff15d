// One line on standard error, if that is a terminal, and only once the work has lasted a moment. Not thread-safe.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace aqlet::cli {

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // `total` may be 0 for "not known".
  void show(uint64_t done, uint64_t total, std::string_view unit);
  void clear();

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool shown_ = false;
};

}  // namespace aqlet::cli
