#include "launch.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace aqlet::hip {

std::string_view obstacle_to_testing(const detail::KernelState& kernel, const Launch& config,
                                     const plan::Shape& shape) {
  if (typeid(*kernel.code) != typeid(HipCode))
    return "it refused the code object (HIP 5 takes only -mcode-object-version=4)";
  if (config.global_offset != Launch().global_offset || config.dimensions != 3 || config.stack != 0)
    return "it has no global offset, dimension count or stack size for one launch";
  const auto is_local = [](const plan::Parameter& arg) { return arg.info->kind == ArgKind::dynamic_shared_pointer; };
  if (std::ranges::any_of(kernel.plan.parameters, is_local)) return "it has no __local arguments";
  if (shape.remainder != 0 && static_cast<const HipCode*>(kernel.code)->host_function())
    return "it launches a __global__ function in whole groups only";
  if (std::ranges::count(shape.full_groups, 0U) != 0) return "it would shrink the block to the size of the grid";

  if (api().is_before(5, 3) && kernel.plan.declares(ArgKind::hidden_default_queue))
    return "it crashes on a kernel that declares hidden_default_queue, as clang 15 never does";
  return {};
}

std::string_view obstacle_to(const detail::KernelState& kernel, const Launch& config, const plan::Shape& shape) {
  // Nothing stands in the way of the commonest launch, which is worth knowing at once.
  const bool is_hips = typeid(*kernel.code) == typeid(HipCode);
  if (is_hips && static_cast<const HipCode*>(kernel.code)->host_function() && detail::UsualLaunch::holds(config) &&
      !api().is_before(5, 3))
    return {};
  if (api().is_before(5, 3) && kernel.plan.info.kernarg_align > 128)
    return "it crashes on an argument that is aligned to 256 bytes";
  return obstacle_to_testing(kernel, config, shape);
}

void refuse_obstacle(const detail::KernelState& kernel, std::string_view obstacle) {
  if (!obstacle.empty())
    throw make_error(
        Errc::unsupported,
        "kernel '{kernel}' cannot go through {runtime}: {reason}; launch it in a batch on the stream instead",
        {{"kernel", kernel.plan.info.name}, {"runtime", api().version}, {"reason", obstacle}});
}

void launch_through_hip(StreamHandle stream, const detail::KernelState& kernel, const plan::Shape& shape,
                        void** values) {
  const auto& code = static_cast<const HipCode&>(*kernel.code);
  const Size3 block{plan::axis_of(shape.block, 0), plan::axis_of(shape.block, 1), plan::axis_of(shape.block, 2)};
  const auto [x, y, z] = shape.full_groups;
  if (code.host_function())
    return AQLET_HIP(hipLaunchKernel, code.host_function(), {x, y, z}, block, values, shape.dynamic_lds, stream);
  void* const function = code.function(kernel.plan.info);
  // The usual call has limits of its own on the grid, but profilers and graphs know it best.
  if (shape.remainder == 0 && x <= INT32_MAX && std::max(y, z) <= UINT16_MAX)
    return AQLET_HIP(hipModuleLaunchKernel, function, x, y, z, block.x, block.y, block.z, shape.dynamic_lds, stream,
                     values, nullptr);
  AQLET_HIP(hipExtModuleLaunchKernel, function, shape.items[0], shape.items[1], shape.items[2], block.x, block.y,
            block.z, shape.dynamic_lds, stream, values, nullptr, nullptr, nullptr, 0);
}

}  // namespace aqlet::hip
