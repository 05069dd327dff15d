#include "object/demangle.hpp"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/ItaniumDemangle.h>
#include <llvm/Support/Allocator.h>

#include <algorithm>
#include <cstdlib>

#include "aqlet/kernel_info.hpp"

namespace aqlet {
namespace object {
namespace {

namespace itanium = llvm::itanium_demangle;

// The parser recurses once per character at worst, so this bounds its stack.
constexpr size_t kLongestMangled = 4096;
constexpr uint64_t kLongestDemangled = 1 << 18;

// A mangled name can refer back to its own parts, so a few hundred bytes can print as terabytes. This allocator bounds
// the printed length of each node as the parser makes it.
class MeasuringAllocator {
 public:
  void reset() {}

  template <class T, class... Parts>
  T* makeNode(Parts&&... parts) {
    uint64_t length = (uint64_t{8} + ... + measure(parts));
    if constexpr (std::is_same_v<T, itanium::ParameterPackExpansion>) length *= widest_pack_;
    if constexpr (std::is_same_v<T, itanium::ForwardTemplateReference>) length = kLongestDemangled;
    if constexpr (std::is_same_v<T, itanium::ParameterPack>) widest_pack_ = std::max({widest_pack_, parts.size()...});
    T* node = new (arena_.Allocate<T>()) T(std::forward<Parts>(parts)...);
    lengths_[node] = std::min(length, kLongestDemangled);
    return node;
  }

  void* allocateNodeArray(size_t count) { return arena_.Allocate<itanium::Node*>(count); }

  template <class Part>
  uint64_t measure(const Part& part) const {
    if constexpr (std::is_convertible_v<Part, const itanium::Node*>) {
      return lengths_.lookup(part);
    } else if constexpr (std::is_same_v<Part, itanium::NodeArray>) {
      uint64_t length = 0;
      for (const itanium::Node* element : part) length += measure(element);
      return length;
    } else if constexpr (std::is_same_v<Part, std::string_view>) {
      return part.size();
    }
    return 0;
  }

 private:
  llvm::BumpPtrAllocator arena_;
  llvm::DenseMap<const itanium::Node*, uint64_t> lengths_;
  size_t widest_pack_ = 1;
};

class Parser : public itanium::AbstractManglingParser<Parser, MeasuringAllocator> {
 public:
  explicit Parser(std::string_view name) : AbstractManglingParser(name.data(), name.data() + name.size()) {
    if (name.starts_with("_Z") && name.size() <= kLongestMangled) root = parse();
  }

  // LLVM skips the mark of a static name, and no search of the text could tell it from a literal's L.
  template <class... Context>
  itanium::Node* parseUnqualifiedName(Context... context) {
    has_static_name |= look() == 'L';
    return AbstractManglingParser::parseUnqualifiedName(context...);
  }

  // Null for a name that is not mangled.
  const itanium::Node* root = nullptr;
  bool has_static_name = false;
};

std::string print(const itanium::Node& node) {
  itanium::OutputBuffer buffer;
  node.print(buffer);
  std::string text(buffer.getBuffer(), buffer.getCurrentPosition());
  std::free(buffer.getBuffer());
  return text;
}

}  // namespace

Spellings spellings_of(std::string_view name) {
  const Parser parser(name);
  if (!parser.root || parser.ASTAllocator.measure(parser.root) >= kLongestDemangled)
    return {std::string(name), std::string(without_suffix(name))};
  const itanium::Node* brief = parser.root;
  if (brief->getKind() == itanium::Node::KDotSuffix)
    static_cast<const itanium::DotSuffix*>(brief)->match([&](const itanium::Node* prefix, auto) { brief = prefix; });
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
         symbol.starts_with("_ZL") || Parser(symbol).has_static_name;
}

}  // namespace object

std::string demangle(std::string_view name) { return object::spellings_of(name).full; }

}  // namespace aqlet
