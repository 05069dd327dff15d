#include "plan/launch_plan.hpp"

#include "plan/kernarg.hpp"

namespace aqlet {

LaunchPlan plan::describe(const KernelPlan& plan, const Launch& launch, const Args& args) {
  Shape shape = shape_of(plan, launch);
  LaunchPlan result;
  result.kernarg.resize(plan.block_bytes);
  pack(plan, launch, source_of(args), shape, result.kernarg.data(), &result.lds.locals);
  result.kernarg.resize(plan.info.kernarg_size);

  result.lds.static_size = plan.info.static_lds;
  result.lds.dynamic_base = plan.dynamic_base;
  result.lds.dynamic_size = shape.dynamic_lds;
  result.lds.total = shape.total_lds;
  result.lds.limit = plan.limits.max_lds;
  for (unsigned axis = 0; axis < 3; ++axis) {
    result.items[axis] = shape.items[axis];
    result.block[axis] = axis_of(shape.block, axis);
  }
  result.private_size = shape.private_size;
  return result;
}

}  // namespace aqlet
