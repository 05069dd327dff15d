// The element types of --arg.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "abi/value_types.hpp"

namespace aqlet::cli {

// A value is held in the low `size` bytes of a word.
struct ScalarType {
  std::string_view name;
  uint32_t size;
  ValueType type;
  bool is_signed;
  // NumPy's name for it, without the byte order.
  std::string_view numpy;
  ElementType as_element;

  bool is_float() const { return abi::is_float(type); }

  // Throws invalid_argument for a value that does not fit.
  uint64_t parse(std::string_view text, std::string_view what) const;
  // Integers wrap around.
  uint64_t from_index(uint64_t index) const;
  // Any integer, or a float from 0 to 1.
  uint64_t from_random(uint64_t bits) const;
  std::string to_text(uint64_t bits) const;
};

// Null if there is none.
const ScalarType* find_scalar_type(std::string_view name);
std::string scalar_type_names();

}  // namespace aqlet::cli
