// The `leak` check of a sim: device. Its buffers keep it open, so a leak shows only when the process ends. Thread-safe.
#pragma once

#include "runtime/held_buffers.hpp"
#include "sim/machine.hpp"

namespace aqlet::sim {

// If one still exists at exit, the buffers that the program holds are reported on standard error.
class LeakWatch {
 public:
  LeakWatch(const runtime::Driver& driver, const Machine& machine);
  LeakWatch(const LeakWatch&) = delete;
  LeakWatch& operator=(const LeakWatch&) = delete;
  ~LeakWatch();

 private:
  static void report_all();

  const runtime::Driver& driver_;
  const Machine& machine_;
};

}  // namespace aqlet::sim
