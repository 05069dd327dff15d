// What a report says of a launch. It is immutable and shared, and keeps its code, so a checker may hold it for as long
// as it remembers the launch's accesses.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/check/loaded_code.hpp"
#include "sim/exec/launch.hpp"

namespace aqlet::sim {

struct LaunchRecord {
  // The rest of `launch` is prepared, and `memory` is pinned.
  LaunchRecord(const Launch& launch, const MemoryView& memory);

  // The kernel's symbol, or the address of its descriptor if that is not known.
  std::string symbol() const;
  // As in "out=0x7f0000001000, scale=2.5, 1024".
  std::string arguments_text() const;

  // The ID in the queue's record, and the packet's index there.
  uint64_t queue, index;
  abi::DispatchPacket packet;
  Triple groups;
  Isa isa;
  // Null if the code was not announced.
  std::shared_ptr<const LoadedKernel> kernel;
  bool is_runtime;
  // The kernarg segment up to the hidden arguments, when the launch started.
  std::vector<std::byte> arguments;
};

// Whether it is one of the copy and fill kernels of ROCr, which have no name, or of HIP or aqlet.
bool is_runtime_kernel(const LoadedKernel* kernel);

}  // namespace aqlet::sim
