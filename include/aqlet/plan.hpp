// What a launch would send, and how many work-groups fit. Pure functions that need no device; any thread may call them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "aqlet/args.hpp"
#include "aqlet/export.h"
#include "aqlet/kernel_info.hpp"
#include "aqlet/launch.hpp"
#include "aqlet/target.hpp"

namespace aqlet {

// The block of an OpenCL __local argument.
struct LocalBlock {
  // Counts the arguments that the caller passes, from 0.
  uint32_t argument = 0;
  uint32_t offset = 0;
  uint32_t size = 0;
};

// Static variables, then `extern __shared__` at dynamic_base, then the __local blocks.
struct LdsPlan {
  uint32_t static_size = 0;
  uint32_t dynamic_base = 0;
  uint32_t dynamic_size = 0;
  std::vector<LocalBlock> locals;
  uint32_t total = 0;
  uint32_t limit = 0;
};

struct LaunchPlan {
  LdsPlan lds;
  // The whole segment. Hidden arguments that depend on a queue are zero.
  std::vector<std::byte> kernarg;
  // The packet's fields. `items` is its grid.
  std::array<uint32_t, 3> items{};
  std::array<uint32_t, 3> block{};
  uint32_t private_size = 0;
};

// Throws what a launch would throw.
AQLET_API LaunchPlan plan_launch(const KernelInfo& kernel, const Target& device, const Launch& launch,
                                 const Args& args);

enum class OccupancyLimit : uint8_t { waves, vgprs, sgprs, lds, barriers };
// The text is static and ends in a NUL.
AQLET_API std::string_view to_string(OccupancyLimit limit) noexcept;

// An upper bound. A unit is a compute unit, or a work-group processor for an RDNA kernel in WGP mode.
struct Occupancy {
  uint32_t groups_per_unit = 0;
  // On the fullest SIMD, which is the figure that LLVM reports.
  uint32_t waves_per_simd = 0;
  OccupancyLimit limited_by = OccupancyLimit::waves;
};

// `block_size` counts work-items. These throw block_limit, lds_limit or private_limit where a launch would.
AQLET_API Occupancy occupancy(const KernelInfo& kernel, const Target& device, uint64_t block_size,
                              uint64_t dynamic_lds = 0);
// The most dynamic LDS with which a unit's LDS still holds this many groups.
AQLET_API uint32_t max_dynamic_lds(const KernelInfo& kernel, const Target& device, uint32_t groups_per_unit = 1);
// The largest block size that keeps the most work-items resident, for dynamic LDS of so much per group and per item.
AQLET_API uint32_t suggest_block_size(const KernelInfo& kernel, const Target& device, uint64_t lds_per_group = 0,
                                      uint64_t lds_per_item = 0);

}  // namespace aqlet
