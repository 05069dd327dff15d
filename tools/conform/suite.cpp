#include "conform/suite.hpp"

#include <algorithm>

namespace aqlet::conform {

std::string_view to_string(Variant variant) {
  constexpr std::string_view kNames[] = {"any", "v4", "v5", "v6", "generic"};
  return kNames[static_cast<size_t>(variant)];
}

void Suite::add_variants(const Case& one, Variant first, Variant last) {
  for (auto index = static_cast<uint8_t>(first); index <= static_cast<uint8_t>(last); ++index) {
    Case& added = cases_.emplace_back(one);
    added.variant = static_cast<Variant>(index);
    added.name.append("/").append(to_string(added.variant));
  }
}

std::vector<Case> Suite::all() {
  Suite suite;
  add_lds_cases(suite);
  add_kernarg_cases(suite);
  add_dispatch_cases(suite);
  add_queue_cases(suite);
  std::sort(suite.cases_.begin(), suite.cases_.end(), [](const Case& a, const Case& b) { return a.name < b.name; });
  return std::move(suite.cases_);
}

}  // namespace aqlet::conform
