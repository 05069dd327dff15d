// Demangles names from files that may be hostile.
#pragma once

#include <string>
#include <string_view>

namespace aqlet::object {

struct Spellings {
  // With the return and parameter types, and without.
  std::string full, brief;
};

// Both are `name` itself if it is not mangled, or would be unreasonably long.
Spellings spellings_of(std::string_view name);

}  // namespace aqlet::object
