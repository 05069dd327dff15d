// What inspect and plan both show of a kernel.
#pragma once

#include <string>

#include "aqlet/declarations.hpp"
#include "aqlet/plan.hpp"

namespace aqlet::cli {

// Without a plan, it shows the static part.
void print_lds_map(const KernelInfo& kernel, const LdsPlan* plan = nullptr);

// Its declaration, as far as that is known.
std::string describe_argument(const ArgInfo& arg, const DeclaredArg& declared = {});
std::string describe_occupancy(const Occupancy& occupancy);

}  // namespace aqlet::cli
