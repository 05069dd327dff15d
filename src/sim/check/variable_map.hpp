// Where the device variables of one loaded code object lie. Immutable. Addresses are as loaded.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "object/elf_image.hpp"

namespace aqlet::sim {

class VariableMap {
 public:
  struct Variable {
    // The symbol, in the image's bytes.
    std::string_view name;
    uint64_t begin, end;
    // The bytes from `end` up to here are certainly nobody's. Others may be constants that have no symbol.
    uint64_t padding_end;
  };

  VariableMap() = default;
  // Throws bad_file.
  VariableMap(const object::ElfImage& image, uint64_t load_bias);

  bool empty() const { return variables_.empty(); }
  // Whether any variable or its padding is in [begin, end).
  bool meets(uint64_t begin, uint64_t end) const {
    return !empty() && begin < variables_.back().padding_end && variables_.front().begin < end;
  }
  // The variable that has this address in its bytes or its padding, or null.
  const Variable* find(uint64_t address) const;

 private:
  // Sorted, and apart from each other.
  std::vector<Variable> variables_;
};

}  // namespace aqlet::sim
