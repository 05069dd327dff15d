// What the compiler knew of a kernel's argument. aqlet's LLVM plugin leaves it in the code object.
#pragma once

#include <cstdint>
#include <string_view>

#include "aqlet/export.h"

namespace aqlet {

// Integers have no sign, which the compiler does not keep. The numbers are stored in code objects.
enum class ElementType : uint8_t { unknown, boolean, i8, i16, i32, i64, f16, bf16, f32, f64, pointer };

// As in "f32". The text is static and ends in a NUL.
AQLET_API std::string_view to_string(ElementType type) noexcept;

// The defaults claim nothing.
struct ArgFacts {
  // The type of a scalar, of a vector's elements, or of what a pointer points to.
  ElementType element = ElementType::unknown;
  // The declaration was lost, so `element` is the one type as which the kernel accesses the pointer's memory.
  bool inferred = false;

  // False only for a pointer, and then it is certain: no run of the kernel does that through this argument. Another
  // argument, or a pointer in memory, may still lead to the same bytes.
  bool may_read = true;
  bool may_write = true;
  // The pointer goes where the compiler cannot follow it. Reads and writes are then unknown, and both are set.
  bool may_escape = true;

  bool operator==(const ArgFacts&) const = default;
};

}  // namespace aqlet
