#include "runtime/output.hpp"

#include <utility>

namespace aqlet::runtime {

void Output::set_sink(OutputSink sink) {
  const std::lock_guard lock(mutex_);
  sink_ = sink ? std::make_shared<const OutputSink>(std::move(sink)) : nullptr;
  if (const std::string collected = sink_ ? take() : ""; !collected.empty()) write(OutputStream::out, collected);
}

bool Output::write(OutputStream stream, std::string_view text) noexcept try {
  constexpr size_t kMostCollected = 16 << 20;
  const std::lock_guard lock(mutex_);
  if (const std::shared_ptr<const OutputSink> sink = sink_)
    (*sink)(stream, text);
  else if (dropped_ == 0 && collected_.size() + text.size() <= kMostCollected)
    collected_ += text;
  else
    dropped_ += text.size();
  return true;
} catch (...) {
  return false;
}

std::string Output::take() {
  const std::lock_guard lock(mutex_);
  if (const uint64_t dropped = std::exchange(dropped_, 0))
    collected_ += "[aqlet dropped " + std::to_string(dropped) + " more bytes of device output; set an output sink]\n";
  return std::exchange(collected_, {});
}

}  // namespace aqlet::runtime
