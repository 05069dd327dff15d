// What the copies of a code object's KernelInfos keep alive between them.
#pragma once

#include <optional>
#include <string>

#include "object/dwarf_types.hpp"

namespace aqlet::detail {

struct KernelStorage {
  std::string text;
  std::optional<object::DebugInfo> debug_info;
};

}  // namespace aqlet::detail
