// A kernel's parameters as its source declared them, as far as the code object tells. Plain values.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "aqlet/arg_facts.hpp"
#include "aqlet/export.h"
#include "aqlet/kernel_info.hpp"

namespace aqlet {

// A member of a struct. The members of a nested struct follow it, as "inner.x" or "items[0].x". Those of base classes
// and unnamed members count as the struct's own.
struct DeclaredField {
  std::string name;
  // With typedefs resolved.
  std::string type;
  // In bytes, from the start of the outermost struct.
  uint64_t offset = 0;
  uint64_t size = 0;
  // A bit-field has `bits` bits, from bit `first_bit` of the byte at `offset`. Both are 0 for other members.
  uint32_t first_bit = 0;
  uint32_t bits = 0;

  bool operator==(const DeclaredField&) const = default;
};

// The defaults claim nothing, and whatever is in doubt keeps its default. C sees the numbers.
struct DeclaredType {
  // An enum is a scalar where its underlying type is known, and a reference is a pointer. A struct that holds only a
  // pointer is passed as one, and is unknown. The plugin's note cannot tell a number from a struct that holds only it.
  enum class Form : uint8_t { unknown, scalar, vector, structure, pointer };

  Form form = Form::unknown;
  // Of the scalar, of the vector's lanes, or of what the pointer leads to, through vectors and arrays.
  ElementType element = ElementType::unknown;
  // Of an integer element. Plain char has no known sign.
  bool is_unsigned = false;
  bool sign_is_known = false;
  // Of the vector, or of the one that the pointer leads to. 0 if there is none, or their number is not known.
  uint32_t lanes = 0;
  // As in "const real*" and "const float*". Either is empty if it is not known. Neither has `restrict`, or a qualifier
  // of the parameter itself.
  std::string text = {};
  std::string resolved = {};
  // Of the struct, or of the one that the pointer leads to. Only DWARF has them.
  std::vector<DeclaredField> fields = {};

  bool operator==(const DeclaredType&) const = default;
};

struct DeclaredArg {
  // Where `type` comes from. `inferred` is no declaration: see ArgFacts::inferred.
  enum class Source : uint8_t { none, dwarf, metadata, mangled_name, note, inferred, side_files };

  // May be empty.
  std::string name = {};
  DeclaredType type = {};
  Source source = Source::none;

  bool operator==(const DeclaredArg&) const = default;
};

// As in "structure" and "mangled-name". The text is static and ends in a NUL.
AQLET_API std::string_view to_string(DeclaredType::Form form) noexcept;
AQLET_API std::string_view to_string(DeclaredArg::Source source) noexcept;

// One for each argument that is not hidden, in order. Any thread may call it. The first call for a code object indexes
// its DWARF; damaged DWARF, or a declaration that does not match the arguments in number and size, is left out.
AQLET_API std::vector<DeclaredArg> declared_args(const KernelInfo& kernel);

}  // namespace aqlet
