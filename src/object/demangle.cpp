#include "object/demangle.hpp"

#include <llvm/ADT/DenseMap.h>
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

std::string print(const itanium::Node& node) {
  itanium::OutputBuffer buffer;
  node.print(buffer);
  std::string text(buffer.getBuffer(), buffer.getCurrentPosition());
  std::free(buffer.getBuffer());
  return text;
}

}  // namespace

Spellings spellings_of(std::string_view name) {
  if (name.starts_with("_Z") && name.size() <= kLongestMangled) {
    itanium::ManglingParser<MeasuringAllocator> parser(name.data(), name.data() + name.size());
    const itanium::Node* root = parser.parse();
    if (root && parser.ASTAllocator.measure(root) < kLongestDemangled) {
      const bool is_function = root->getKind() == itanium::Node::KFunctionEncoding;
      return {print(*root),
              print(is_function ? *static_cast<const itanium::FunctionEncoding*>(root)->getName() : *root)};
    }
  }
  return {std::string(name), std::string(name)};
}

}  // namespace object

std::string demangle(std::string_view name) { return object::spellings_of(name).full; }

}  // namespace aqlet
