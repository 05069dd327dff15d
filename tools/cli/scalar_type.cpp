#include "cli/scalar_type.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/numbers.hpp"
#include "support/floats.hpp"

namespace aqlet::cli {
namespace {

// NumPy has no bf16, so its bits travel as u2.
constexpr ScalarType kTypes[] = {
    {"bool", 1, ValueType::boolean, false, "b1", ElementType::boolean},
    {"i8", 1, ValueType::integer, true, "i1", ElementType::i8},
    {"i16", 2, ValueType::integer, true, "i2", ElementType::i16},
    {"i32", 4, ValueType::integer, true, "i4", ElementType::i32},
    {"i64", 8, ValueType::integer, true, "i8", ElementType::i64},
    {"u8", 1, ValueType::integer, false, "u1", ElementType::i8},
    {"u16", 2, ValueType::integer, false, "u2", ElementType::i16},
    {"u32", 4, ValueType::integer, false, "u4", ElementType::i32},
    {"u64", 8, ValueType::integer, false, "u8", ElementType::i64},
    {"f16", 2, ValueType::f16, true, "f2", ElementType::f16},
    {"bf16", 2, ValueType::bf16, true, "u2", ElementType::bf16},
    {"f32", 4, ValueType::f32, true, "f4", ElementType::f32},
    {"f64", 8, ValueType::f64, true, "f8", ElementType::f64},
};

}  // namespace

uint64_t ScalarType::parse(std::string_view text, std::string_view what) const {
  const std::string lower = lower_case(trim(text));
  if (is_float()) {
    const double value = parse_real(lower, what);
    if (std::isfinite(value) && std::isinf(decode_float(type, encode_float(type, value))))
      bad_value(text, what, fmt::format("within the range of {}", name));
    return encode_float(type, value);
  }
  if (type == ValueType::boolean) {
    if (lower != "true" && lower != "false" && lower != "1" && lower != "0")
      bad_value(text, what, "true, false, 1 or 0");
    return lower == "true" || lower == "1";
  }

  const bool is_negative = lower.starts_with('-');
  const uint64_t magnitude = parse_count(std::string_view(lower).substr(is_negative), what);
  const uint64_t all = UINT64_MAX >> (64 - 8 * size), highest = is_signed ? all / 2 : all,
                 lowest = is_signed ? highest + 1 : 0;
  // Hexadecimal gives the bits, whatever the sign.
  if (magnitude > (is_negative ? lowest : lower.starts_with("0x") ? all : highest))
    bad_value(text, what, fmt::format("from {}{} to {} for {}", lowest ? "-" : "", lowest, highest, name));
  return (is_negative ? -magnitude : magnitude) & all;
}

uint64_t ScalarType::from_index(uint64_t index) const {
  return is_float() ? encode_float(type, static_cast<double>(index)) : type == ValueType::boolean ? index & 1 : index;
}

uint64_t ScalarType::from_random(uint64_t bits) const {
  return is_float() ? encode_float(type, std::ldexp(static_cast<double>(bits >> 11), -53)) : from_index(bits);
}

std::string ScalarType::to_text(uint64_t bits) const {
  if (is_float()) return fmt::format("{:g}", decode_float(type, bits));
  const unsigned unused = 64 - 8 * size;
  return is_signed ? std::to_string(static_cast<int64_t>(bits << unused) >> unused) : std::to_string(bits);
}

const ScalarType* find_scalar_type(std::string_view name) {
  for (const ScalarType& type : kTypes)
    if (type.name == name) return &type;
  return nullptr;
}

std::string scalar_type_names() {
  std::string names;
  for (const ScalarType& type : kTypes) names.append(names.empty() ? "" : " ").append(type.name);
  return names;
}

}  // namespace aqlet::cli
