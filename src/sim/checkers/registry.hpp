// Every checker. A new one is a file in this folder and a row here. If users can choose it, its name and its error
// codes are also a row of aqlet/detail/check_table.hpp.
#pragma once

#include <memory>
#include <string_view>

#include "sim/check/checker.hpp"

namespace aqlet::sim {

using CheckerFactory = std::unique_ptr<Checker>();
CheckerFactory make_halt_checker, make_bounds_checker, make_red_zone_checker, make_variable_checker,
    make_lds_race_checker, make_lds_init_checker;
CheckerFactory make_barrier_checker, make_missing_wait_checker, make_direct_copy_checker, make_missing_nop_checker,
    make_global_init_checker;
CheckerFactory make_global_order_checker, make_faulty_caches;

struct CheckerRow {
  // The check that turns it on. Empty if it is always on, or decides that by itself.
  std::string_view check;
  CheckerFactory* make;
};

// Findings are reported in this order, so a cause comes before what it may lead to.
// clang-format off
inline constexpr CheckerRow kCheckers[] = {
    {"", make_halt_checker},
    {"bounds", make_bounds_checker},
    {"bounds", make_red_zone_checker},
    {"bounds", make_variable_checker},
    {"barrier-mismatch", make_barrier_checker},
    {"missing-wait", make_missing_wait_checker},
    {"missing-wait", make_direct_copy_checker},
    {"missing-nop", make_missing_nop_checker},
    {"lds-race", make_lds_race_checker},
    {"lds-init", make_lds_init_checker},
    {"global-uninitialised", make_global_init_checker},
    // It holds locks until the access is made, so no checker that may take lanes out of one comes after it.
    {"", make_global_order_checker},
    {"", make_faulty_caches},
};
// clang-format on

}  // namespace aqlet::sim
