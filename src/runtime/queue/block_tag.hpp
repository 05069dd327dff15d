// Names what a block of kernargs was written for: a kernel, or a piece of a recording. Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>

namespace aqlet::runtime {

// No two things in a process ever have the same one, and none has 0.
using BlockTag = uint64_t;

// Returns the first of `count` new tags.
inline BlockTag take_tags(uint64_t count) {
  static std::atomic<BlockTag> next = 1;
  return next.fetch_add(count, std::memory_order_relaxed);
}

}  // namespace aqlet::runtime
