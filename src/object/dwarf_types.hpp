// Reads a kernel's parameters from DWARF.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "object/dwarf.hpp"
#include "object/source_type.hpp"

namespace aqlet::object {

// Thread-safe. The DWARF is indexed once, by the first call that needs it.
class DebugInfo {
 public:
  explicit DebugInfo(DwarfSections sections) : sections_(std::move(sections)) {}

  // Empty if the DWARF does not describe the function, or is damaged.
  std::vector<Parameter> parameters(std::string_view symbol) const;

 private:
  const Dwarf* tree() const;

  mutable std::mutex mutex_;
  mutable std::optional<DwarfSections> sections_;
  mutable std::optional<Dwarf> tree_;
};

}  // namespace aqlet::object
