// Chooses among the sources of a kernel's parameters. Launches are refused on the result, so each source must fit the
// arguments that the metadata lists.
#include "aqlet/declarations.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "object/kernel_storage.hpp"
#include "object/mangled_types.hpp"
#include "support/access.hpp"

namespace aqlet {
namespace {

using llvm::StringRef;
using object::Parameter;
using object::SourceType;
using Form = DeclaredType::Form;
using Source = DeclaredArg::Source;

bool is_pointer(const ArgInfo& arg) {
  return arg.kind == ArgKind::global_buffer || arg.kind == ArgKind::dynamic_shared_pointer;
}

bool fits(const SourceType& type, const ArgInfo& arg) {
  const DeclaredType& declared = type.declared;
  if (arg.kind != ArgKind::by_value && !is_pointer(arg)) return true;
  if (declared.form == Form::pointer) return is_pointer(arg);
  if (declared.form == Form::scalar || declared.form == Form::vector) {
    const uint32_t unpadded = declared.lanes * object::size_of(declared.element);
    return !is_pointer(arg) &&
           (type.size == arg.size || (type.size == 0 && (unpadded == arg.size || unpadded / 3 * 4 == arg.size)));
  }
  return type.size == 0 || type.size == arg.size;
}

bool all_fit(const std::vector<Parameter>& parameters, const std::vector<const ArgInfo*>& args) {
  return std::ranges::equal(parameters, args, [](auto& parameter, auto* arg) { return fits(parameter.type, *arg); });
}

// As in "i32" and "!tt.ptr<f16>". Triton's integers have no sign.
SourceType triton_type(StringRef name) {
  const std::string text = name.str();
  const bool points = name.consume_front("!tt.ptr<");
  if (points) name = name.take_until([](char c) { return c == '>' || c == ','; });
  SourceType type;
  using enum ElementType;
  for (const ElementType element : {boolean, i8, i16, i32, i64, f16, bf16, f32, f64})
    if (name == StringRef(element == boolean ? "i1" : to_string(element))) type = object::scalar_type("", element);
  if (points) type = object::pointer_to(std::move(type));
  type.declared.text = type.declared.resolved = text;
  return type;
}

// Nothing for a typedef, which `.type_name` does not resolve.
std::optional<SourceType> opencl_value(StringRef name) {
  constexpr std::pair<std::string_view, std::string_view> kNames[] = {
      {"char", "signed char"}, {"uchar", "unsigned char"}, {"short", "short"},   {"ushort", "unsigned short"},
      {"int", "int"},          {"uint", "unsigned int"},   {"long", "long"},     {"ulong", "unsigned long"},
      {"half", "half"},        {"float", "float"},         {"double", "double"}, {"bool", "bool"}};
  if (name == "void") return object::opaque_type(name);
  const StringRef scalar = name.rtrim("0123456789"), count = name.substr(scalar.size());
  const auto* const row =
      std::ranges::find(kNames, std::string_view(scalar), &std::ranges::range_value_t<decltype(kNames)>::first);
  if (row == std::end(kNames)) return std::nullopt;
  std::optional<SourceType> type = object::builtin_type(row->second);
  if (count.empty()) return type;
  for (const unsigned lanes : {2, 3, 4, 8, 16})
    if (count == std::to_string(lanes)) return object::vector_of(*std::move(type), lanes);
  return std::nullopt;
}

SourceType opencl_type(const ArgInfo& arg) {
  StringRef name = arg.type_name;
  const bool points = name.consume_back("*");
  const std::optional<SourceType> known = opencl_value(name);
  SourceType type = known.value_or(SourceType());
  if (name.ends_with("*")) type.declared.element = ElementType::pointer;
  if (points) type = object::pointer_to(std::move(type));
  const bool is_const = arg.points_to_const && points && !name.ends_with("*");
  type.declared.text = (is_const ? "const " : "") + std::string(arg.type_name);
  if (known) type.declared.resolved = type.declared.text;
  return type;
}

// The note has the type that the compiler passes, also where the declaration names an enum or a typedef.
void add_note(const ArgInfo& arg, DeclaredArg& result) {
  DeclaredType& type = result.type;
  const ArgFacts facts = arg.facts.value_or(ArgFacts());
  if (facts.element == ElementType::unknown || type.element != ElementType::unknown) return;
  if (is_pointer(arg)) {
    // The plugin adds nothing to a declaration that was read here, except by resolving OpenCL's typedefs.
    if (result.source != Source::none && (result.source != Source::metadata || facts.inferred)) return;
    type.form = Form::pointer;
  } else {
    const uint32_t size = object::size_of(facts.element);
    if (arg.kind != ArgKind::by_value || type.form != Form::unknown || size == 0 || arg.size % size != 0) return;
    type.form = arg.size == size ? Form::scalar : Form::vector;
  }
  type.element = facts.element;
  result.source = facts.inferred ? Source::inferred : Source::note;
}

DeclaredArg declare(const ArgInfo& arg, std::optional<Parameter> parameter, Source source) {
  if (arg.type != ValueType::bytes) {
    parameter = Parameter{{}, triton_type(arg.type_name)};
    source = Source::side_files;
  } else if (!parameter && !arg.type_name.empty()) {
    parameter = Parameter{{}, opencl_type(arg)};
    source = Source::metadata;
  }

  DeclaredArg result{std::string(arg.name)};
  if (parameter && fits(parameter->type, arg)) {
    if (!parameter->name.empty()) result.name = std::move(parameter->name);
    parameter->type.declared.text += parameter->type.suffix;
    result.type = std::move(parameter->type.declared);
    result.source = source;
  }
  // Images, samplers and pipes are handles, whatever the language makes of them.
  if (!is_pointer(arg) && arg.kind != ArgKind::by_value) result.type = {.text = std::move(result.type.text)};
  if (is_pointer(arg) && result.type.form == Form::structure) result.type.form = Form::unknown;
  add_note(arg, result);
  return result;
}

}  // namespace

std::string_view to_string(Form form) noexcept {
  constexpr std::string_view kNames[] = {"unknown", "scalar", "vector", "structure", "pointer"};
  return kNames[static_cast<size_t>(form)];
}

std::string_view to_string(Source source) noexcept {
  constexpr std::string_view kNames[] = {"none", "dwarf", "metadata", "mangled-name", "note", "inferred", "side-files"};
  return kNames[static_cast<size_t>(source)];
}

std::vector<DeclaredArg> declared_args(const KernelInfo& kernel) {
  std::vector<const ArgInfo*> args;
  std::vector<uint32_t> sizes;
  for (const ArgInfo& arg : kernel.args) {
    if (is_hidden(arg.kind)) continue;
    args.push_back(&arg);
    sizes.push_back(arg.size);
  }
  if (args.empty()) return {};

  std::vector<Parameter> parameters;
  Source source = Source::dwarf;
  if (const auto& storage = detail::Access::state(kernel.storage); storage && storage->debug_info)
    parameters = storage->debug_info->parameters(kernel.name);
  if (!all_fit(parameters, args)) {
    parameters = object::mangled_parameters(kernel.name, sizes);
    source = Source::mangled_name;
    if (!all_fit(parameters, args)) parameters.clear();
  }

  std::vector<DeclaredArg> declared;
  declared.reserve(args.size());
  for (size_t i = 0; i < args.size(); ++i)
    declared.push_back(
        declare(*args[i], parameters.empty() ? std::nullopt : std::optional(std::move(parameters[i])), source));
  return declared;
}

}  // namespace aqlet
