// Where the host was when it allocated or freed a buffer. Immutable; any thread may use it.
#pragma once

#include <vector>

#include "sim/check/source_lines.hpp"

namespace aqlet::sim {

class HostStack {
 public:
  // Of the calling thread. It takes only addresses, so it is cheap.
  HostStack();

  // Without the calls inside aqlet, ROCm's runtimes and the system's libraries. This reads their files.
  Frames frames() const;

 private:
  std::vector<void*> returns_;
};

}  // namespace aqlet::sim
