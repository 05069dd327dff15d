// The kernarg segment as a whole: for packet records, and for the planted faults that tamper with it.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/device/dispatch.hpp"

namespace aqlet::sim {

// The segment as the kernel sees it, without the rounding. Empty if its size is not known or it is not mapped.
// `memory` is pinned.
std::vector<std::byte> read_kernarg(const Launch& launch, const MemoryView& memory);

// One for each queue.
class KernargTamperer {
 public:
  // Does nothing unless the dispatch has one of the faults that concern its arguments.
  void apply(Dispatch& dispatch, const MemoryView& memory);

 private:
  // By kernel, the arguments of its last dispatch.
  std::unordered_map<uint64_t, std::vector<std::byte>> previous_;
};

}  // namespace aqlet::sim
