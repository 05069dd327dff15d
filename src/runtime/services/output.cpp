#include "runtime/services/output.hpp"

#include <cstdio>
#include <utility>

#include "support/error.hpp"

namespace aqlet::runtime {

void Output::set_sink(OutputSink sink) {
  const std::lock_guard lock(mutex_);
  sink_ = sink ? std::make_shared<const OutputSink>(std::move(sink)) : nullptr;
}

void Output::collect() {
  set_sink([this](OutputStream, std::string_view text) {
    constexpr size_t kMostCollected = 16 << 20;
    if (dropped_ == 0 && collected_.size() + text.size() <= kMostCollected)
      collected_ += text;
    else
      dropped_ += text.size();
  });
}

std::string Output::take() {
  const std::lock_guard lock(mutex_);
  if (const uint64_t dropped = std::exchange(dropped_, 0))
    collected_ += "[aqlet dropped " + std::to_string(dropped) + " more bytes of device output; set an output sink]\n";
  return std::exchange(collected_, {});
}

void Output::print(const DeviceText& message, Health& health) try {
  const std::lock_guard lock(mutex_);
  if (const std::shared_ptr<const OutputSink> sink = sink_) return (*sink)(message.stream, message.text);
  // Flushed, because a kernel's last words often come just before the process ends.
  FILE* const file = message.stream == OutputStream::err ? stderr : stdout;
  std::fwrite(message.text.data(), 1, message.text.size(), file);
  std::fflush(file);
} catch (...) {
  health.add_finding(make_error(Errc::io_error, "the output sink threw an exception, so device output was lost"));
}

void Output::complain(std::string_view text) noexcept {
  std::fprintf(stderr, "aqlet: %.*s\n", static_cast<int>(text.size()), text.begin());
}

}  // namespace aqlet::runtime
