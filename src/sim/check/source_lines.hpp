// Source lines from DWARF, by LLVM.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace aqlet::sim {

struct SourceLine {
  std::string file;
  // Zero if it is not known.
  uint32_t line = 0;
};

// `address` is in the code object's own address space.
SourceLine find_source_line(std::string_view image, uint64_t address);

}  // namespace aqlet::sim
