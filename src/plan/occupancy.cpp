#include "abi/occupancy.hpp"

#include "aqlet/plan.hpp"
#include "plan/shape.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace {

Occupancy occupancy_of(const plan::KernelPlan& plan, uint64_t block_size, uint64_t dynamic_lds) {
  if (block_size == 0 || block_size > plan.max_block_size) plan::refuse_block(plan, block_size);
  if (dynamic_lds >= plan.dynamic_bound) plan::refuse_lds(plan, dynamic_lds);
  if (plan.exceeds_private) plan::refuse_private(plan, plan.private_size);
  const abi::Processor& processor = *plan.limits.processor;
  const KernelInfo& kernel = plan.info;

  const plan::Bound& waves = plan.waves_per_simd;
  const uint32_t simds = abi::simds_per_unit(processor, kernel.wgp_mode);
  const auto waves_per_group = static_cast<uint32_t>(ceil_div(block_size, kernel.wave_size));
  plan::Bound groups{abi::groups_by_waves(processor, kernel.wgp_mode, waves.value, waves_per_group), waves.cause};
  groups.tighten(abi::groups_by_lds(processor, kernel.wgp_mode, plan.dynamic_base + dynamic_lds), OccupancyLimit::lds);
  groups.tighten(abi::groups_by_barriers(processor, kernel.wgp_mode, waves_per_group), OccupancyLimit::barriers);
  return {groups.value, static_cast<uint32_t>(ceil_div(groups.value * waves_per_group, simds)), groups.cause};
}

}  // namespace

std::string_view to_string(OccupancyLimit limit) noexcept {
  constexpr std::string_view kNames[] = {"waves", "vgprs", "sgprs", "lds", "barriers"};
  return kNames[static_cast<size_t>(limit)];
}

Occupancy occupancy(const KernelInfo& kernel, const Target& device, uint64_t block_size, uint64_t dynamic_lds) {
  return occupancy_of({kernel, plan::limits_of(device)}, block_size,
                      std::max<uint64_t>(dynamic_lds, kernel.required_lds));
}

uint32_t max_dynamic_lds(const KernelInfo& kernel, const Target& device, uint32_t groups_per_unit) {
  if (groups_per_unit == 0)
    throw make_error(Errc::invalid_argument, "the number of groups per unit must be at least 1");
  const plan::KernelPlan plan(kernel, plan::limits_of(device));
  const abi::Processor& processor = *plan.limits.processor;
  const uint32_t share = abi::lds_per_unit(processor, kernel.wgp_mode) / groups_per_unit;
  const uint32_t most = std::min(share - share % processor.lds_granule, plan.limits.max_lds);
  if (plan.dynamic_base > most)
    throw make_error(
        Errc::lds_limit,
        "kernel '{kernel}' has {static} bytes of static LDS, but {groups} groups on a unit of {target} can "
        "have {limit} each; ask for fewer groups",
        {{"kernel", kernel.name},
         {"static", plan.dynamic_base},
         {"groups", groups_per_unit},
         {"target", processor.name},
         {"limit", most}});
  return most - plan.dynamic_base;
}

uint32_t suggest_block_size(const KernelInfo& kernel, const Target& device, uint64_t lds_per_group,
                            uint64_t lds_per_item) {
  const plan::KernelPlan plan(kernel, plan::limits_of(device));
  const auto lds_for = [&](uint64_t size) {
    return std::max<uint64_t>(
        std::min<uint64_t>(lds_per_group, UINT32_MAX) + std::min<uint64_t>(lds_per_item, UINT32_MAX) * size,
        kernel.required_lds);
  };
  const auto [x, y, z] = kernel.required_block;
  const uint64_t smallest =
      plan.required_block ? uint64_t{x} * y * z : std::clamp(kernel.max_block_size, 1U, kernel.wave_size);
  const uint64_t largest = plan.required_block ? smallest : plan.max_block_size;

  uint64_t best = smallest, best_resident = smallest * occupancy_of(plan, smallest, lds_for(smallest)).groups_per_unit;
  for (uint64_t size = smallest; size <= largest && lds_for(size) < plan.dynamic_bound; size += kernel.wave_size) {
    const uint64_t resident = size * occupancy_of(plan, size, lds_for(size)).groups_per_unit;
    if (resident < best_resident) continue;
    best = size;
    best_resident = resident;
  }
  return static_cast<uint32_t>(best);
}

}  // namespace aqlet
