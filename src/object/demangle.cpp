#include "object/demangle.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "aqlet/kernel_info.hpp"
#include "object/llvm_demangle.hpp"

namespace aqlet {
namespace object {

Spellings spellings_of(std::string_view name) {
  const NameParser parser(name);
  if (!parser.is_printable()) return {std::string(name), std::string(without_suffix(name))};
  const itanium::Node* brief = parser.unsuffixed();
  if (brief->getKind() == itanium::Node::KFunctionEncoding)
    brief = static_cast<const itanium::FunctionEncoding*>(brief)->getName();
  return {print(*parser.root), print(*brief)};
}

// Other dots belong to the name, as in OpenCL's KERNEL.VARIABLE.
std::string_view without_suffix(std::string_view symbol) {
  if (symbol.starts_with("_Z")) return symbol.substr(0, symbol.find('.'));
  constexpr std::string_view kMarks[] = {"intern.", "static.", "anon.", "llvm.", "__uniq."};
  for (size_t dot = 0; (dot = symbol.find('.', dot + 1)) != std::string_view::npos;) {
    const std::string_view rest = symbol.substr(dot + 1);
    if ((!rest.empty() && llvm::isDigit(rest.front())) ||
        std::any_of(std::begin(kMarks), std::end(kMarks), [&](auto mark) { return rest.starts_with(mark); }))
      return symbol.substr(0, dot);
  }
  return symbol;
}

// clang calls an unnamed namespace _GLOBAL__N_1, and an unnamed type without linkage $_N.
bool has_internal_linkage(std::string_view symbol) {
  return symbol.find("_GLOBAL__N") != std::string_view::npos || symbol.find("$_") != std::string_view::npos ||
         symbol.starts_with("_ZL") || NameParser(symbol).has_static_name;
}

}  // namespace object

std::string demangle(std::string_view name) { return object::spellings_of(name).full; }

}  // namespace aqlet
