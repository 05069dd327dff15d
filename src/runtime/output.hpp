// Where the text of device printf and assert goes. Thread-safe.
#pragma once

#include <mutex>
#include <string>

#include "aqlet/device.hpp"

namespace aqlet::runtime {

class Output {
 public:
  void set_sink(OutputSink sink);
  // False if the sink threw.
  bool write(OutputStream stream, std::string_view text) noexcept;
  std::string take();

 private:
  // Recursive, so that a sink may replace itself.
  std::recursive_mutex mutex_;
  std::shared_ptr<const OutputSink> sink_;
  std::string collected_;
  uint64_t dropped_ = 0;
};

}  // namespace aqlet::runtime
