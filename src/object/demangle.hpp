// Demangles names from files that may be hostile.
#pragma once

#include <string>
#include <string_view>

namespace aqlet::object {

struct Spellings {
  // With the return type, the parameter types and the compiler's suffix, and without.
  std::string full, brief;
};

// A name that is not mangled, or would be unreasonably long, stays as it is.
Spellings spellings_of(std::string_view name);

// Without what the compiler appends to keep a local symbol apart from others: ".intern.HASH", ".llvm.N", ".1".
std::string_view without_suffix(std::string_view symbol);

// True if the symbol is static, is in an unnamed namespace, or is a template of something that is. Only such symbols
// can stand for different things in different translation units.
bool has_internal_linkage(std::string_view symbol);

}  // namespace aqlet::object
