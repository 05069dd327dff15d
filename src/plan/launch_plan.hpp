// A launch that is not sent: the same checks and bytes as a real one, in memory of its own.
#pragma once

#include "aqlet/plan.hpp"
#include "plan/kernel_plan.hpp"

namespace aqlet::plan {

LaunchPlan describe(const KernelPlan& plan, const Launch& launch, const Args& args);

}  // namespace aqlet::plan
