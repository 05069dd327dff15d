#include "object/dwarf_types.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>

#include <bit>

#include "object/demangle.hpp"

namespace aqlet::object {
namespace {

using namespace llvm::dwarf;
using Id = Dwarf::Id;
using Form = DeclaredType::Form;

// Types refer to each other, so a small file can describe a struct with billions of members. These bound the reading of
// one kernel's parameters. The work counts characters.
constexpr unsigned kDeepest = 128;
constexpr uint64_t kMostWork = 16 << 20, kWorkOfAnEntry = 64;

bool is_record(uint32_t tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool is_qualifier(uint32_t tag) {
  return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
         tag == DW_TAG_atomic_type;
}

bool is_pointer(uint32_t tag) {
  return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

// clang writes "Each<(lambda at /src/a.hip:3:9)>", which would differ between two builds of one source.
std::string without_places(std::string_view name) {
  std::string text;
  for (size_t at = 0; (at = name.find(" at ")) != std::string_view::npos;) {
    size_t end = at;
    const auto ends_a_place = [&] {
      llvm::StringRef before = name.substr(at, end - at);
      for (int number = 0; number < 2; ++number) {
        const size_t size = before.size();
        before = before.rtrim("0123456789");
        if (before.size() == size || !before.consume_back(":")) return false;
      }
      return true;
    };
    while ((end = name.find(')', end + 1)) != std::string_view::npos && !ends_a_place()) continue;
    if (end == std::string_view::npos) break;
    text += name.substr(0, at);
    name.remove_prefix(end);
  }
  return text.append(name);
}

class TypeReader {
 public:
  explicit TypeReader(const Dwarf& dwarf) : dwarf_(dwarf) {}

  Parameter parameter(Id entry) {
    const std::string_view name = dwarf_.text(entry, DW_AT_name);
    spend(name.size());
    Id id = type_of(entry);
    while (is_qualifier(dwarf_.tag(id))) id = type_of(id);
    SourceType type = read(id, false, 0);
    id = underlying(id);
    type.declared.resolved = read(id, true, 0).spelling();
    if (is_pointer(dwarf_.tag(id))) id = underlying(type_of(id));
    while (dwarf_.tag(id) == DW_TAG_array_type) id = underlying(type_of(id));
    if (type.declared.element == ElementType::unknown) type.declared.fields = fields_of(id);
    return {std::string(name), std::move(type)};
  }

 private:
  // A struct that is too large to list still has its name.
  std::vector<DeclaredField> fields_of(Id record) {
    std::vector<DeclaredField> fields;
    std::swap(work_, field_work_);
    try {
      add_fields(record, "", 0, 0, fields);
    } catch (const Error&) {
      fields = {};
    }
    std::swap(work_, field_work_);
    return fields;
  }

  void spend(uint64_t work, unsigned depth = 0) {
    work_ += work + kWorkOfAnEntry;
    if (work_ > kMostWork || depth > kDeepest) throw damaged(0, "a type in the DWARF has no end");
  }

  Id type_of(Id id) {
    spend(0);
    return dwarf_.reference(id, DW_AT_type);
  }

  Id underlying(Id id) {
    while (is_qualifier(dwarf_.tag(id)) || dwarf_.tag(id) == DW_TAG_typedef) id = type_of(id);
    return id;
  }

  std::vector<Id> children(Id id) {
    std::vector<Id> found;
    for (Id child = dwarf_.first_child(id); child != Dwarf::kNone; child = dwarf_.next_sibling(child)) {
      found.push_back(child);
      ++work_;
    }
    return found;
  }

  std::string name_of(Id id) {
    std::string name;
    for (unsigned depth = 0; depth == 0 || is_record(dwarf_.tag(id)) || dwarf_.tag(id) == DW_TAG_namespace; ++depth) {
      std::string own = without_places(dwarf_.text(id, DW_AT_name));
      if (own.empty()) own = dwarf_.tag(id) == DW_TAG_namespace ? "(anonymous namespace)" : "(unnamed)";
      name = depth == 0 ? own : own.append("::").append(name);
      spend(name.size(), depth);
      id = dwarf_.parent(id);
    }
    return name;
  }

  SourceType read(Id id, bool resolve, unsigned depth) {
    if (id == Dwarf::kNone) return opaque_type("void");
    spend(0, depth);
    SourceType type = describe(id, resolve, depth + 1);
    if (const std::optional<uint64_t> size = dwarf_.number(id, DW_AT_byte_size)) {
      // An element of another size is not the one that its name suggests.
      if (type.declared.form == Form::scalar && *size != type.size) type = opaque_type(type.declared.text);
      type.size = *size;
    }
    spend(type.declared.text.size() + type.suffix.size());
    return type;
  }

  SourceType describe(Id id, bool resolve, unsigned depth) {
    const auto inner = [&] { return read(type_of(id), resolve, depth); };
    switch (const uint32_t tag = dwarf_.tag(id)) {
      case DW_TAG_base_type: return base_type(id);
      case DW_TAG_const_type: return qualified(inner(), "const");
      case DW_TAG_volatile_type: return qualified(inner(), "volatile");
      case DW_TAG_atomic_type: return qualified(inner(), "_Atomic");
      case DW_TAG_restrict_type: return inner();
      case DW_TAG_pointer_type: return pointer_to(inner());
      case DW_TAG_reference_type: return pointer_to(inner(), "&");
      case DW_TAG_rvalue_reference_type: return pointer_to(inner(), "&&");
      case DW_TAG_array_type: return array(id, inner());
      case DW_TAG_subroutine_type: return opaque_type("(function)");
      case DW_TAG_typedef:
      case DW_TAG_enumeration_type: {
        SourceType type = inner();
        if (tag == DW_TAG_typedef && resolve && !type.declared.text.ends_with("(unnamed)")) return type;
        type.declared.text = name_of(id);
        type.suffix.clear();
        return type;
      }
      default: return is_record(tag) ? record(id) : opaque_type(name_of(id));
    }
  }

  SourceType base_type(Id id) {
    const std::string_view name = dwarf_.text(id, DW_AT_name);
    if (std::optional<SourceType> known = builtin_type(name)) return *std::move(known);
    // Other compilers and languages have other names for the same numbers.
    using enum ElementType;
    const uint64_t size = dwarf_.number(id, DW_AT_byte_size).value_or(0);
    const uint64_t encoding = dwarf_.number(id, DW_AT_encoding).value_or(0);
    if (encoding == DW_ATE_boolean) return scalar_type(name, boolean);
    if (encoding == DW_ATE_float && (size == 4 || size == 8)) return scalar_type(name, size == 4 ? f32 : f64);
    if ((encoding != DW_ATE_signed && encoding != DW_ATE_unsigned) || !std::has_single_bit(size) || size > 8 ||
        name.find("_BitInt") != std::string_view::npos)
      return opaque_type(name);
    constexpr ElementType kIntegers[] = {i8, i16, i32, i64};
    return scalar_type(name, kIntegers[std::countr_zero(size)], encoding == DW_ATE_signed ? Sign::with : Sign::without);
  }

  SourceType array(Id id, SourceType type) {
    const std::vector<Id> ranges = children(id);
    for (const Id range : llvm::reverse(ranges)) {
      const uint64_t count = dwarf_.number(range, DW_AT_count).value_or(0);
      type = dwarf_.has(id, DW_AT_GNU_vector) ? vector_of(std::move(type), count) : array_of(std::move(type), count);
      spend(type.declared.text.size() + type.suffix.size());
    }
    return type;
  }

  // HIP's vectors are known by their names, since clang often only declares a struct.
  SourceType record(Id id) {
    const std::string name = name_of(id);
    if (std::optional<SourceType> known = hip_float_type(name)) return *std::move(known);
    llvm::StringRef arguments = name;
    if (!arguments.consume_front("HIP_vector_type<")) return {{.form = Form::structure, .text = name}};
    auto [lane, count] = arguments.rsplit(", ");
    uint64_t lanes = 0;
    if (count.consumeInteger(10, lanes)) return opaque_type(name);
    return hip_vector_of(builtin_type(lane).value_or(SourceType()), lanes, name);
  }

  uint64_t member_size(Id type, const SourceType& described) {
    uint64_t count = 1;
    for (type = underlying(type); dwarf_.tag(type) == DW_TAG_array_type; type = underlying(type_of(type)))
      for (const Id range : children(type)) count *= dwarf_.number(range, DW_AT_count).value_or(0);
    // Pointers state no size, and only those to LDS and the stack are narrow, which a kernel cannot be given.
    return is_pointer(dwarf_.tag(type)) ? 8 * count : described.size;
  }

  void add_fields(Id record, const std::string& prefix, uint64_t base, unsigned depth,
                  std::vector<DeclaredField>& out) {
    if (!is_record(dwarf_.tag(record))) return;
    for (const Id member : children(record)) {
      const uint32_t tag = dwarf_.tag(member);
      if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_.has(member, DW_AT_declaration)) continue;
      const std::string_view own = dwarf_.text(member, DW_AT_name);
      spend(prefix.size() + own.size(), depth);
      const std::optional<uint64_t> location = dwarf_.number(member, DW_AT_data_member_location);
      // A virtual base has no fixed place.
      if (!location && dwarf_.has(member, DW_AT_data_member_location)) continue;
      const uint64_t offset = base + location.value_or(0);
      Id type = type_of(member);
      if (own.empty()) {
        add_fields(underlying(type), prefix, offset, depth + 1, out);
        continue;
      }

      const SourceType described = read(type, true, 0);
      std::string name = prefix + std::string(own);
      out.push_back({name, described.spelling(), offset, member_size(type, described)});
      if (dwarf_.has(member, DW_AT_bit_size)) place_bits(member, out.back());
      if (described.declared.element != ElementType::unknown) continue;
      for (type = underlying(type); dwarf_.tag(type) == DW_TAG_array_type; type = underlying(type_of(type)))
        name += "[0]";
      add_fields(type, name + '.', offset, depth + 1, out);
    }
  }

  // The older form counts from the high end of the unit that holds the bits.
  void place_bits(Id member, DeclaredField& field) const {
    const uint64_t bits = dwarf_.number(member, DW_AT_bit_size).value_or(0);
    uint64_t first = dwarf_.number(member, DW_AT_data_bit_offset).value_or(0);
    if (const std::optional<uint64_t> from_top = dwarf_.number(member, DW_AT_bit_offset))
      first = 8 * dwarf_.number(member, DW_AT_byte_size).value_or(field.size) - *from_top - bits;
    field.offset += first / 8;
    field.first_bit = first % 8;
    field.bits = static_cast<uint32_t>(bits);
    field.size = (field.first_bit + bits + 7) / 8;
  }

  const Dwarf& dwarf_;
  uint64_t work_ = 0, field_work_ = 0;
};

}  // namespace

const Dwarf* DebugInfo::tree() const {
  const std::lock_guard lock(mutex_);
  if (sections_) tree_.emplace(*std::exchange(sections_, std::nullopt));
  return tree_ ? &*tree_ : nullptr;
}

std::vector<Parameter> DebugInfo::parameters(std::string_view symbol) const try {
  const Dwarf* const dwarf = tree();
  if (!dwarf) return {};
  Id function = dwarf->function(symbol);
  if (function == Dwarf::kNone && symbol.starts_with("_Z")) function = dwarf->function(without_suffix(symbol));

  TypeReader reader(*dwarf);
  std::vector<Parameter> parameters;
  // A concrete copy may leave parameters out, or have them in another order.
  for (Id child = dwarf->first_child(dwarf->origin(function)); child != Dwarf::kNone;
       child = dwarf->next_sibling(child))
    if (dwarf->tag(child) == DW_TAG_formal_parameter) parameters.push_back(reader.parameter(child));
  return parameters;
} catch (const Error&) {
  return {};
}

}  // namespace aqlet::object
