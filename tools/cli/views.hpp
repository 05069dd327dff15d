// What inspect and plan both show of a kernel.
#pragma once

#include <string>

#include "aqlet/plan.hpp"
#include "common/json.hpp"

namespace aqlet::cli {

// Without a plan, it shows the static part.
void print_lds_map(const KernelInfo& kernel, const LdsPlan* plan = nullptr);
Json lds_layout_json(const LdsLayout& layout);

// Its declaration, as far as that is known.
std::string describe_argument(const ArgInfo& arg);
std::string describe_occupancy(const Occupancy& occupancy);

}  // namespace aqlet::cli
