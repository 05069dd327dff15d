// For the `leak` check. Thread-safe.
#pragma once

#include <cstdint>
#include <vector>

namespace aqlet::runtime {

class Driver;

// The addresses of the driver's buffers that the program still has a handle to.
std::vector<uint64_t> held_buffers(const Driver& driver);

}  // namespace aqlet::runtime
