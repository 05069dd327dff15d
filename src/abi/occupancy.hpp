// How many work-groups a compute unit holds at once. Header-only, so that the plugin and the planner share the rule.
#pragma once

#include <algorithm>
#include <cstdint>

#include "abi/bits.hpp"
#include "abi/processors.hpp"

namespace aqlet::abi {

constexpr uint32_t waves_by_vgprs(const Processor& processor, uint32_t wave_size, uint32_t vgprs) {
  const uint64_t allocated = round_up(std::max(vgprs, 1U), processor.per_lane(processor.vgpr_step, wave_size));
  return static_cast<uint32_t>(processor.per_lane(processor.vgprs_per_simd, wave_size) / allocated);
}

// From gfx10 on, every wave has its own scalar registers.
constexpr uint32_t waves_by_sgprs(const Processor& processor, uint32_t sgprs) {
  if (processor.major >= 10) return UINT32_MAX;
  return sgprs <= 80 ? 10 : sgprs <= 88 ? 9 : sgprs <= 100 ? 8 : 7;
}

// In CU mode, an RDNA kernel has one half of a work-group processor: two SIMDs and half of the LDS.
constexpr bool uses_half_unit(const Processor& processor, bool wgp_mode) {
  return processor.lds_pool > processor.max_lds && !wgp_mode;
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

}  // namespace aqlet::abi
