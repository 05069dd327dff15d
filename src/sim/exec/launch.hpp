// What all the work-groups of a dispatch have in common. It does not change while they run.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "abi/descriptor.hpp"
#include "abi/packet.hpp"
#include "sim/exec/faults.hpp"
#include "sim/exec/interpreter.hpp"
#include "sim/memory/view.hpp"

namespace aqlet::sim {

struct LoadedKernel;

using Triple = std::array<uint32_t, 3>;

// The coordinates of the `index`th element, with x running fastest.
constexpr Triple coordinates(uint64_t index, const Triple& shape) {
  return {static_cast<uint32_t>(index % shape[0]), static_cast<uint32_t>(index / shape[0] % shape[1]),
          static_cast<uint32_t>(index / shape[0] / shape[1])};
}

struct Launch {
  const Isa& isa() const { return code.decoder->isa(); }
  uint32_t waves_per_group() const {
    return ceil_div(uint64_t{packet.workgroup[0]} * packet.workgroup[1] * packet.workgroup[2], isa().lanes);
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
  Checks checks = Checks::none;
  Fault fault = Fault::none;
  // For Fault::lds_shared_between_groups.
  std::byte* shared_lds = nullptr;
  // For checks and reports only. Null if the code was not announced.
  std::shared_ptr<const LoadedKernel> kernel;
};

// Where one work-group lies in the grid. The last group of an axis may be smaller than the others.
struct GroupPlace {
  Triple id{}, shape{};
};

}  // namespace aqlet::sim
