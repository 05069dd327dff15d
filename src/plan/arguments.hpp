// Checks and stores arguments of any form, one at a time. The packer comes here for whatever its quick path turns down.
#pragma once

#include <cstddef>
#include <vector>

#include "aqlet/error.hpp"
#include "aqlet/plan.hpp"
#include "plan/kernel_plan.hpp"

namespace aqlet::plan {

using detail::ArgSource;

// Throws argument_count for a list of the wrong length.
void check_count(const KernelPlan& plan, size_t count);
// Places __local blocks after `lds_end`, and returns the new end.
uint32_t write_any_arguments(const KernelPlan& plan, const ArgSource& args, uint32_t lds_end, std::byte* block,
                             std::vector<LocalBlock>* locals = nullptr);
// The value as the kernel gets it, for an argument that is not a __local block. `index` counts the explicit arguments.
ArgView checked_value(const KernelPlan& plan, size_t index, ArgView given);

// Throws an error that names the argument, and goes on with `problem`.
[[noreturn, gnu::cold]] void refuse_argument(const KernelPlan& plan, size_t index, Errc code, std::string_view problem,
                                             std::vector<Field> fields = {});
// For a number that its parameter's type cannot hold.
[[noreturn, gnu::cold]] void refuse_number(const KernelPlan& plan, size_t index, ArgView given);

}  // namespace aqlet::plan
