// Where the text of device printf and assert goes. Thread-safe.
#pragma once

#include <mutex>
#include <string>

#include "aqlet/device.hpp"
#include "runtime/health.hpp"
#include "runtime/services/device_printf.hpp"

namespace aqlet::runtime {

class Output {
 public:
  // With none, text goes to the process's standard output and error.
  void set_sink(OutputSink sink);
  // Sets the sink that collects for take().
  void collect();
  std::string take();

  // A kernel's text. If the sink throws, the kernel's queue gets a finding.
  void print(const DeviceText& message, Health& health);
  // An error that has nobody to be thrown to. It goes to standard error whatever the sink, which may never be read.
  static void complain(std::string_view text) noexcept;

 private:
  // Recursive, so that a sink may replace itself.
  std::recursive_mutex mutex_;
  std::shared_ptr<const OutputSink> sink_;
  std::string collected_;
  uint64_t dropped_ = 0;
};

}  // namespace aqlet::runtime
