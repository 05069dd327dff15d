// What the user of `aqlet exec` has chosen to check, and to set aside. Any thread may call these.
#pragma once

#include <string>
#include <vector>

#include "aqlet/error.hpp"
#include "sim/machine.hpp"

namespace aqlet::kfd {

// It is never destroyed.
sim::Supervisor& supervisor();

// The places in Settings::rules of the rules that suppress the finding.
std::vector<size_t> rules_matching(const Error& finding);
// A rule that would suppress it, and little else. Empty if none can.
std::string rule_for(const Error& finding);

}  // namespace aqlet::kfd
