// A name states a template's parameter types in terms of its template parameters: T_* for `T*`. A later T_* is written
// as a reference to the first, even if that belonged to another function, such as the one around a lambda. A demangler
// then prints that function's argument, which is the wrong type. So this file binds the template parameters itself.
#include "object/mangled_types.hpp"

#include <llvm/ADT/StringRef.h>

#include <bit>

#include "object/llvm_demangle.hpp"

namespace aqlet::object {
namespace {

using itanium::Node;

template <class Kind>
const Kind* as(const Node* node) {
  return node && node->getKind() == itanium::NodeKind<Kind>::Kind ? static_cast<const Kind*>(node) : nullptr;
}

// A node's part at `index`, in the order of its constructor.
template <size_t index, class Part = const Node*, class Kind>
Part part(const Kind* node) {
  Part found{};
  node->match([&](auto... parts) { found = std::get<index>(std::tuple(parts...)); });
  return found;
}

itanium::NodeArray arguments_of(const itanium::NameWithTemplateArgs* name) {
  const auto* const list = name ? as<itanium::TemplateArgs>(name->TemplateArgs) : nullptr;
  return list ? part<0, itanium::NodeArray>(list) : itanium::NodeArray();
}

// 0 for anything but a plain number.
uint64_t number_in(const Node* node) {
  std::string_view digits;
  if (const auto* const name = as<itanium::NameType>(node)) digits = name->getName();
  if (const auto* const literal = as<itanium::IntegerLiteral>(node)) digits = part<1, std::string_view>(literal);
  uint64_t number = 0;
  return llvm::StringRef(digits).getAsInteger(10, number) ? 0 : number;
}

class MangledTypeReader {
 public:
  MangledTypeReader(std::string_view name, const NameParser& parser, const itanium::FunctionEncoding& function)
      : name_(name), parser_(parser), arguments_(arguments_of(as<itanium::NameWithTemplateArgs>(function.getName()))) {}

  // The size of the pack that `pattern` expands, if that lies where read() looks.
  std::optional<size_t> pack_size(const Node* pattern) {
    parameter(pattern, 0, 0, 0);
    return pack_size_;
  }

  SourceType parameter(const Node* node, uint32_t size, size_t index, size_t count) {
    index_ = index, count_ = count, depth_ = 0;
    pack_size_.reset();
    is_class_or_enum_ = is_class_ = false;
    SourceType type = read(node, arguments_.empty(), true);
    const bool fits_no_enum = !std::has_single_bit(size) || size > 16;
    if (is_class_ || (is_class_or_enum_ && fits_no_enum)) type.declared.form = DeclaredType::Form::structure;
    return type;
  }

 private:
  // Null if `node` is not a template parameter of the kernel.
  const Node* argument_for(const Node* node) {
    llvm::StringRef parameter = parser_.marks.lookup(node);
    if (!parameter.consume_front("T") || !parameter.consume_back("_")) return nullptr;
    // T_ is the first, and T0_ the second.
    uint32_t number = 0;
    if (!parameter.empty() && parameter.getAsInteger(10, number)) return nullptr;
    const size_t position = parameter.empty() ? 0 : size_t{number} + 1;
    if (position >= arguments_.size()) return nullptr;
    const Node* argument = arguments_[position];
    if (const auto* const constrained = as<itanium::TemplateParamQualifiedArg>(argument))
      argument = part<1>(constrained);
    const auto* const pack = as<itanium::TemplateArgumentPack>(argument);
    if (!pack) return argument;
    pack_size_ = pack->getElements().size();
    return index_ < *pack_size_ ? pack->getElements()[index_] : nullptr;
  }

  uint64_t count_in(const Node* node) { return number_in(parser_.marks.contains(node) ? argument_for(node) : node); }

  // A `concrete` node depends on no template parameter. An `outer` one is the parameter's own type.
  SourceType read(const Node* node, bool concrete, bool outer = false) {
    constexpr unsigned kDeepestNode = 64;
    if (!node || ++depth_ > kDeepestNode) return {};
    if (parser_.marks.contains(node)) return concrete ? SourceType() : read(argument_for(node), true, outer);
    if (const auto* const type = as<itanium::QualType>(node)) {
      SourceType inner = read(type->getChild(), concrete, outer);
      if (!outer && (type->getQuals() & itanium::QualVolatile)) inner = qualified(std::move(inner), "volatile");
      if (!outer && (type->getQuals() & itanium::QualConst)) inner = qualified(std::move(inner), "const");
      return inner;
    }
    if (const auto* const type = as<itanium::VendorExtQualType>(node))
      return type->getExt().starts_with("AS") || type->getExt().starts_with("CL") ? read(type->getTy(), concrete, outer)
                                                                                  : SourceType();
    if (const auto* const type = as<itanium::PointerType>(node)) {
      if (as<itanium::FunctionType>(type->getPointee())) return {{.form = DeclaredType::Form::pointer}};
      return pointer_to(read(type->getPointee(), concrete));
    }
    if (const auto* const type = as<itanium::ReferenceType>(node)) {
      SourceType inner = read(part<0>(type), concrete);
      // A reference to a reference is one reference.
      if (inner.declared.form == DeclaredType::Form::pointer && inner.declared.text.ends_with('&')) return inner;
      const bool is_lvalue = part<1, itanium::ReferenceKind>(type) == itanium::ReferenceKind::LValue;
      return pointer_to(std::move(inner), is_lvalue ? "&" : "&&");
    }
    if (const auto* const type = as<itanium::ArrayType>(node))
      return outer ? pointer_to(read(part<0>(type), concrete))
                   : array_of(read(part<0>(type), concrete), count_in(part<1, Node*>(type)));
    // A dependent dimension counts bytes or lanes, by the attribute, which the name does not keep.
    if (const auto* const type = as<itanium::VectorType>(node))
      return concrete ? vector_of(read(type->getBaseType(), true), number_in(type->getDimension()))
                      : plain_vector(*type);
    return named(node, concrete, outer);
  }

  SourceType plain_vector(const itanium::VectorType& type) {
    const bool is_plain = as<itanium::NameType>(type.getDimension()) && !parser_.marks.contains(type.getBaseType());
    return is_plain ? vector_of(read(type.getBaseType(), true), number_in(type.getDimension())) : SourceType();
  }

  SourceType named(const Node* node, bool concrete, bool outer) {
    if (const auto* const plain = as<itanium::NameType>(node)) {
      const std::string_view name = plain->getName();
      // The text of a built-in type is the parser's own, which tells `half` from a struct of that name.
      const bool is_builtin = std::less()(name.data(), name_.data()) || !std::less()(name.data(), &name_.back() + 1);
      if (name == "std::bfloat16_t" || name == "__bf16") return *builtin_type("__bf16");
      if (is_builtin) return builtin_type(name).value_or(opaque_type(name));
      if (std::optional<SourceType> known = hip_float_type(name)) return *std::move(known);
      is_class_or_enum_ = outer;
      return opaque_type(name);
    }
    if (const auto* const real = as<itanium::BinaryFPType>(node); real && number_in(part<0>(real)) == 16)
      return *builtin_type("_Float16");

    const bool may_misprint = !concrete && parser_.encodings > 1;
    const std::string text = may_misprint ? "" : count_ == 0 || concrete ? print(*node) : print(*node, index_, count_);
    const auto* const instance = as<itanium::NameWithTemplateArgs>(node);
    const auto* const of = instance ? as<itanium::NameType>(instance->Name) : nullptr;
    if (const itanium::NodeArray given = arguments_of(instance);
        of && of->getName() == "HIP_vector_type" && given.size() == 2)
      return hip_vector_of(read(given[0], concrete), count_in(given[1]), text);
    // A dependent name, such as T::type, may stand for any type.
    is_class_ = outer && instance && (concrete || of);
    is_class_or_enum_ = outer && concrete && (as<itanium::NestedName>(node) || as<itanium::LocalName>(node));
    return opaque_type(text);
  }

  const std::string_view name_;
  const NameParser& parser_;
  const itanium::NodeArray arguments_;

  // Of the parameter that is being read.
  size_t index_ = 0, count_ = 0;
  unsigned depth_ = 0;
  std::optional<size_t> pack_size_;
  bool is_class_ = false, is_class_or_enum_ = false;
};

}  // namespace

std::vector<Parameter> mangled_parameters(std::string_view name, std::span<const uint32_t> sizes) {
  if (!name.starts_with("_Z")) return {};
  const NameParser parser(name, true);
  const auto* const function = parser.is_printable() ? as<itanium::FunctionEncoding>(parser.unsuffixed()) : nullptr;
  if (!function) return {};

  MangledTypeReader reader(name, parser, *function);
  const itanium::NodeArray declared = function->getParams();
  const auto packs = std::count_if(declared.begin(), declared.end(), as<itanium::ParameterPackExpansion>);
  if (declared.size() - packs > sizes.size()) return {};
  std::vector<Parameter> parameters;
  for (const Node* node : declared) {
    size_t count = 1;
    const auto* const expansion = as<itanium::ParameterPackExpansion>(node);
    if (expansion) {
      node = expansion->getChild();
      const std::optional<size_t> stated = reader.pack_size(node);
      if (!stated && packs > 1) return {};
      count = stated.value_or(sizes.size() + 1 - declared.size());
    }
    if (parameters.size() + count > sizes.size()) return {};
    for (size_t i = 0; i < count; ++i) {
      SourceType type = reader.parameter(node, sizes[parameters.size()], i, expansion ? count : 0);
      type.declared.resolved = type.spelling();
      parameters.push_back({{}, std::move(type)});
    }
  }
  if (parameters.size() != sizes.size()) parameters.clear();
  return parameters;
}

}  // namespace aqlet::object
