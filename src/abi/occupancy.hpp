// How many work-groups a compute unit holds at once. Header-only, so that the plugin and the planner share the rule.
#pragma once

#include <algorithm>
#include <cstdint>

#include "abi/processors.hpp"
#include "support/bits.hpp"

namespace aqlet::abi {

constexpr uint32_t waves_by_vgprs(const Processor& processor, uint32_t wave_size, uint32_t vgprs) {
  const uint64_t allocated = round_up(std::max(vgprs, 1U), processor.per_lane(processor.vgpr_step, wave_size));
  return static_cast<uint32_t>(processor.per_lane(processor.vgprs_per_simd, wave_size) / allocated);
}

constexpr uint32_t waves_by_sgprs(const Processor& processor, uint32_t sgprs) {
  if (!processor.has(kAllocatedSgprs)) return UINT32_MAX;
  return sgprs <= 80 ? 10 : sgprs <= 88 ? 9 : sgprs <= 100 ? 8 : 7;
}

// In CU mode, an RDNA kernel has one half of a work-group processor: two SIMDs and half of the LDS.
constexpr bool uses_half_unit(const Processor& processor, bool wgp_mode) {
  return processor.has(kWgpMode) && !wgp_mode;
}
constexpr uint32_t simds_per_unit(const Processor& processor, bool wgp_mode) {
  return uses_half_unit(processor, wgp_mode) ? 2 : 4;
}
constexpr uint32_t lds_per_unit(const Processor& processor, bool wgp_mode) {
  return uses_half_unit(processor, wgp_mode) ? processor.lds_pool / 2 : processor.lds_pool;
}

constexpr uint32_t groups_by_lds(const Processor& processor, bool wgp_mode, uint64_t lds_bytes) {
  if (lds_bytes == 0) return UINT32_MAX;
  return static_cast<uint32_t>(lds_per_unit(processor, wgp_mode) / round_up(lds_bytes, processor.lds_granule));
}

// The groups whose waves fit on a unit, when a SIMD holds `waves_per_simd` of them.
constexpr uint32_t groups_by_waves(const Processor& processor, bool wgp_mode, uint32_t waves_per_simd,
                                   uint32_t waves_per_group) {
  return simds_per_unit(processor, wgp_mode) * waves_per_simd / waves_per_group;
}

// A compute unit has 16 barriers and one group's worth of LDS. A group of one wave needs no barrier.
constexpr uint32_t groups_by_barriers(const Processor& processor, bool wgp_mode, uint32_t waves_per_group) {
  return waves_per_group == 1 ? UINT32_MAX : 16 * (lds_per_unit(processor, wgp_mode) / processor.max_lds);
}

constexpr uint32_t resident_groups(const Processor& processor, bool wgp_mode, uint32_t waves_per_simd,
                                   uint32_t waves_per_group, uint64_t lds_bytes) {
  if (lds_bytes > processor.max_lds) return 0;
  return std::min({groups_by_waves(processor, wgp_mode, waves_per_simd, waves_per_group),
                   groups_by_lds(processor, wgp_mode, lds_bytes),
                   groups_by_barriers(processor, wgp_mode, waves_per_group)});
}

}  // namespace aqlet::abi
