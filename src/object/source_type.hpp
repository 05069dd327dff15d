// Builds DeclaredTypes, so that DWARF, mangled names and metadata give one type the same description and spelling.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "aqlet/declarations.hpp"

namespace aqlet::object {

struct SourceType {
  DeclaredType declared = {};
  // In bytes; 0 if it is not known.
  uint64_t size = 0;
  // What follows the name in a declaration, such as "[4]". The spelling is declared.text and then this.
  std::string suffix = {};

  std::string spelling() const { return declared.text + suffix; }
};

struct Parameter {
  std::string name;
  SourceType type;
};

enum class Sign : uint8_t { unknown, with, without };

// 0 for an unknown type and for a pointer, whose size depends on its address space.
uint32_t size_of(ElementType element);

SourceType opaque_type(std::string_view text);
SourceType scalar_type(std::string_view text, ElementType element, Sign sign = Sign::unknown);
// The scalars of C++, as a demangler spells them.
std::optional<SourceType> builtin_type(std::string_view name);
// The structs that stand for HIP's 16-bit floats and their pairs.
std::optional<SourceType> hip_float_type(std::string_view name);

SourceType qualified(SourceType type, std::string_view qualifier);
// `mark` is "*", "&" or "&&".
SourceType pointer_to(SourceType type, std::string_view mark = "*");
// A count of 0 is not known.
SourceType array_of(SourceType type, uint64_t count);
SourceType vector_of(SourceType type, uint64_t lanes);
// HIP_vector_type, whose size with three lanes depends on the release.
SourceType hip_vector_of(SourceType type, uint64_t lanes, std::string_view text);

}  // namespace aqlet::object
