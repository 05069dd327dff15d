// The counters of one `aqlet exec`, in a file that the command fills with zeros and all its processes map. Counting
// needs no system call, so it survives a full disk, a lack of descriptors and a kill.
#pragma once

#include <cstdint>

namespace aqlet::virtual_device {

// The processes access these atomically.
struct Tally {
  uint64_t dispatches = 0;
  // Counted before they are written, so the command can tell that some never arrived.
  uint64_t findings = 0;
};

}  // namespace aqlet::virtual_device
