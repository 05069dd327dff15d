// Checks and stores arguments of any form, one at a time. The packer comes here for whatever its quick path turns down.
#pragma once

#include <cstddef>
#include <vector>

#include "aqlet/plan.hpp"
#include "plan/kernel_plan.hpp"

namespace aqlet::plan {

using detail::ArgSource;
using detail::ArgView;

// Places __local blocks after `lds_end`, and returns the new end.
uint32_t write_any_arguments(const KernelPlan& plan, const ArgSource& args, uint32_t lds_end, std::byte* block,
                             std::vector<LocalBlock>* locals = nullptr);
// For an argument that is not a __local block. `index` counts the explicit arguments.
void write_argument(const KernelPlan& plan, size_t index, ArgView value, std::byte* block);

}  // namespace aqlet::plan
