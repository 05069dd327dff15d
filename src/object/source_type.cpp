#include "object/source_type.hpp"

#include <bit>

namespace aqlet::object {
namespace {

using enum ElementType;
using Form = DeclaredType::Form;

constexpr uint64_t kMostLanes = 1 << 16;

struct ScalarRow {
  std::string_view name;
  ElementType element;
  Sign sign = Sign::unknown;
};

constexpr ScalarRow kBuiltins[] = {
    {"float", f32},
    {"int", i32, Sign::with},
    {"unsigned int", i32, Sign::without},
    {"long", i64, Sign::with},
    {"unsigned long", i64, Sign::without},
    {"double", f64},
    {"bool", boolean},
    {"char", i8},
    {"signed char", i8, Sign::with},
    {"unsigned char", i8, Sign::without},
    {"short", i16, Sign::with},
    {"unsigned short", i16, Sign::without},
    {"long long", i64, Sign::with},
    {"unsigned long long", i64, Sign::without},
    {"char8_t", i8, Sign::without},
    {"char16_t", i16, Sign::without},
    {"char32_t", i32, Sign::without},
    {"_Float16", f16},
    {"__fp16", f16},
    {"half", f16},
    {"__bf16", bf16},
};

}  // namespace

uint32_t size_of(ElementType element) {
  switch (element) {
    case boolean:
    case i8: return 1;
    case i16:
    case f16:
    case bf16: return 2;
    case i32:
    case f32: return 4;
    case i64:
    case f64: return 8;
    default: return 0;
  }
}

SourceType opaque_type(std::string_view text) { return {{.text = std::string(text)}}; }

SourceType scalar_type(std::string_view text, ElementType element, Sign sign) {
  return {{.form = Form::scalar,
           .element = element,
           .is_unsigned = sign == Sign::without,
           .sign_is_known = sign != Sign::unknown,
           .text = std::string(text)},
          size_of(element)};
}

std::optional<SourceType> builtin_type(std::string_view name) {
  for (const ScalarRow& row : kBuiltins)
    if (row.name == name) return scalar_type(name, row.element, row.sign);
  return std::nullopt;
}

std::optional<SourceType> hip_float_type(std::string_view name) {
  if (name == "__half") return scalar_type(name, f16);
  if (name == "hip_bfloat16" || name == "__hip_bfloat16") return scalar_type(name, bf16);
  if (name == "__half2") return hip_vector_of(scalar_type(name, f16), 2, name);
  if (name == "__hip_bfloat162") return hip_vector_of(scalar_type(name, bf16), 2, name);
  return std::nullopt;
}

SourceType qualified(SourceType type, std::string_view qualifier) {
  std::string& text = type.declared.text;
  if (text.ends_with('*'))
    text.append(" ").append(qualifier);
  else if (!text.empty() && !text.starts_with(std::string(qualifier) + ' '))
    text.insert(0, std::string(qualifier) + ' ');
  return type;
}

SourceType pointer_to(SourceType type, std::string_view mark) {
  DeclaredType& declared = type.declared;
  if (declared.form == Form::pointer) declared = {.element = pointer, .text = std::move(declared.text)};
  declared.form = Form::pointer;
  type.size = 0;
  if (declared.text.empty()) return type;
  if (type.suffix.starts_with('[')) {
    declared.text += " (";
    type.suffix.insert(0, ")");
  }
  declared.text += mark;
  return type;
}

SourceType array_of(SourceType type, uint64_t count) {
  DeclaredType& declared = type.declared;
  if (declared.form == Form::pointer) declared = {.element = pointer, .text = std::move(declared.text)};
  declared.form = Form::unknown;
  type.size *= count;
  if (!declared.text.empty()) type.suffix.insert(0, count == 0 ? "[]" : '[' + std::to_string(count) + ']');
  return type;
}

SourceType vector_of(SourceType type, uint64_t lanes) {
  DeclaredType& declared = type.declared;
  if (!declared.text.empty()) declared.text = "vector<" + type.spelling() + ", " + std::to_string(lanes) + '>';
  // A vector of bool has one bit for each lane.
  if (declared.form != Form::scalar || declared.element == boolean || lanes == 0 || lanes > kMostLanes)
    return opaque_type(declared.text);
  declared.form = Form::vector;
  declared.lanes = static_cast<uint32_t>(lanes);
  type.size *= std::bit_ceil(lanes);
  return type;
}

SourceType hip_vector_of(SourceType type, uint64_t lanes, std::string_view text) {
  type = vector_of(std::move(type), lanes);
  type.declared.text = text;
  if (lanes == 3) type.size = 0;
  return type;
}

}  // namespace aqlet::object
