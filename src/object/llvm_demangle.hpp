// LLVM's parser of mangled names, with bounds for hostile ones. Only this room's source files include it.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Demangle/ItaniumDemangle.h>
#include <llvm/Support/Allocator.h>

#include <algorithm>
#include <cstdlib>
#include <string>

namespace aqlet::object {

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

class NameParser : public itanium::AbstractManglingParser<NameParser, MeasuringAllocator> {
 public:
  explicit NameParser(std::string_view name, bool marks_parameters = false)
      : AbstractManglingParser(name.data(), name.data() + name.size()), marks_parameters_(marks_parameters) {
    if (name.starts_with("_Z") && name.size() <= kLongestMangled) root = parse();
  }

  bool is_printable() const { return root && ASTAllocator.measure(root) < kLongestDemangled; }

  // The root, without what the compiler appended to the name.
  const itanium::Node* unsuffixed() const {
    const itanium::Node* node = root;
    if (node->getKind() == itanium::Node::KDotSuffix)
      static_cast<const itanium::DotSuffix*>(node)->match([&](const itanium::Node* prefix, auto) { node = prefix; });
    return node;
  }

  template <class... Context>
  itanium::Node* parseEncoding(Context... context) {
    ++encodings;
    return AbstractManglingParser::parseEncoding(context...);
  }

  // LLVM replaces a template parameter by its argument at once. A mark, which prints nothing, keeps which it was.
  itanium::Node* parseTemplateParam() {
    const char* const start = First;
    itanium::Node* const argument = AbstractManglingParser::parseTemplateParam();
    if (!argument || !marks_parameters_) return argument;
    itanium::Node* const mark = make<itanium::QualType>(argument, itanium::QualNone);
    marks[mark] = {start, static_cast<size_t>(First - start)};
    return mark;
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
  // More than one if the name has another function's inside it.
  unsigned encodings = 0;
  // Each mark's parameter, as in "T0_".
  llvm::DenseMap<const itanium::Node*, std::string_view> marks;

 private:
  bool marks_parameters_;
};

// Inside a pack expansion of `count` elements, it prints the one at `index`.
inline std::string print(const itanium::Node& node, unsigned index = ~0U, unsigned count = ~0U) {
  itanium::OutputBuffer buffer;
  buffer.CurrentPackIndex = index;
  buffer.CurrentPackMax = count;
  node.print(buffer);
  std::string text(buffer.getBuffer(), buffer.getCurrentPosition());
  std::free(buffer.getBuffer());
  return text;
}

}  // namespace aqlet::object
