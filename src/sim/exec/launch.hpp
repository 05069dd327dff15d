// What all the work-groups of a dispatch have in common. It does not change while they run.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "abi/descriptor.hpp"
#include "abi/packet.hpp"
#include "sim/exec/faults.hpp"
#include "sim/exec/interpreter.hpp"
#include "sim/memory/view.hpp"

namespace aqlet::sim {

class LoadedCode;
struct LaunchRecord;
struct LoadedKernel;
struct PacketPlace;

// The last group of an axis may be smaller than the others.
inline Triple group_shape(const abi::DispatchPacket& packet, const Triple& id) {
  Triple shape{};
  for (unsigned axis = 0; axis < 3; ++axis)
    shape[axis] = std::min<uint32_t>(packet.workgroup[axis], packet.grid[axis] - id[axis] * packet.workgroup[axis]);
  return shape;
}

struct Launch {
  const Isa& isa() const { return code.decoder->isa(); }
  uint32_t waves_per_group() const {
    return ceil_div(uint64_t{packet.workgroup[0]} * packet.workgroup[1] * packet.workgroup[2], isa().lanes);
  }
  // Whether the address is in its arguments or its packet, which no kernel writes.
  bool is_own(uint64_t address) const {
    return address - kernarg < memory.kernarg_size || memory.packet.holds(address);
  }

  // The device's own copy, which is the one that the kernel reads.
  abi::DispatchPacket packet{};
  abi::KernelDescriptor descriptor{};
  uint64_t packet_index = 0;
  CodeContext code;
  DispatchMemory memory;
  // What the kernel's kernarg pointer is.
  uint64_t kernarg = 0;
  Triple groups{};
  // The bytes that are in bounds.
  uint32_t lds_size = 0, private_size = 0;
  // Segments and allocations end at their last byte. Otherwise they are rounded up, as on hardware.
  bool exact_bounds = false;
  // Zero means no limit.
  std::chrono::nanoseconds deadline{0};
  Fault fault = Fault::none;
  // For Fault::lds_shared_between_groups.
  std::byte* shared_lds = nullptr;
  // If this is set, a stray access is dropped unless an observer throws its halt.
  Supervisor* lenient = nullptr;

  // The rest is for checks and reports only. The kernel is null if the code was not announced.
  std::shared_ptr<const LoadedKernel> kernel;
  std::shared_ptr<const LaunchRecord> record;
  LoadedCode* loaded_code = nullptr;
  UnwrittenMemory* unwritten = nullptr;
  Checks checks = Checks::none;
  // Null unless a GPU of the machine has a check that needs the order of packets.
  std::shared_ptr<PacketPlace> place;
  // It runs as under the checks `none`. Checkers see it only to keep track of what it does: their findings are dropped.
  bool is_skipped = false;
  // One of the runtimes' own kernels, for copies and fills.
  bool is_runtime = false;
};

}  // namespace aqlet::sim
