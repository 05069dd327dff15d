#include "common/progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace aqlet::cli {

void ProgressLine::show(uint64_t done, uint64_t total, std::string_view unit) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  if (elapsed.count() < 0.5 || !isatty(STDERR_FILENO)) return;
  constexpr uint64_t kWidth = 30;
  const uint64_t filled =
      total ? std::min(kWidth, static_cast<uint64_t>(static_cast<double>(done) * kWidth / total)) : 0;
  const std::string bar =
      total ? fmt::format("[{:<{}}] {} of {} {}", std::string(filled, '#'), kWidth, done, total, unit) : "running";
  std::fprintf(stderr, "\r%s, %.0f s\x1b[K", bar.c_str(), elapsed.count());
  shown_ = true;
}

void ProgressLine::clear() {
  if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace aqlet::cli
