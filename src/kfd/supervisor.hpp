// What the user of `aqlet exec` has chosen to check, and to set aside. Any thread may call these.
#pragma once

#include <string>
#include <vector>

#include "aqlet/error.hpp"
#include "sim/machine.hpp"

namespace aqlet::kfd {

// It is never destroyed.
sim::Supervisor& supervisor();

// A race has two sides, known by the prefixes of their fields: "" and "other_". Reports lead with the first, unless
// only the other has a source line, as against one of the runtime's copies.
std::string leading_side(const Error& finding);
// The field `kernel` or `demangled` of that side.
std::string_view kernel_of(const Error& finding, const std::string& side, const std::string& field = "kernel");

// The places in Settings::rules of the rules that suppress the finding.
std::vector<size_t> rules_matching(const Error& finding);
// A rule that would suppress it, and little else. Empty if none can.
std::string rule_for(const Error& finding);

}  // namespace aqlet::kfd
