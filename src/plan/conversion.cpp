#include "plan/conversion.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "abi/value_types.hpp"
#include "support/floats.hpp"

namespace aqlet::plan {
namespace {

ValueType scalar_type_of(ElementType element) {
  using enum ElementType;
  switch (element) {
    case boolean: return ValueType::boolean;
    case i8:
    case i16:
    case i32:
    case i64: return ValueType::integer;
    case f16: return ValueType::f16;
    case bf16: return ValueType::bf16;
    case f32: return ValueType::f32;
    case f64: return ValueType::f64;
    default: return ValueType::bytes;
  }
}

bool is_integer(ArgType type) {
  return (type.value() == ValueType::integer || type.value() == ValueType::boolean) &&
         std::has_single_bit(type.size()) && type.size() <= 8;
}

bool is_real(ArgType type) {
  const abi::ValueTypeRow* const row = abi::find_value_type(static_cast<uint64_t>(type.value()));
  return row && row->float_size != 0 && row->float_size == type.size();
}

// The two usual types go without the general routines, which would take longer than the launch.
double real_of(ArgView value) {
  if (value.type.value() == ValueType::f64) return std::bit_cast<double>(value.bits);
  if (value.type.value() == ValueType::f32) return std::bit_cast<float>(static_cast<uint32_t>(value.bits));
  return decode_float(value.type.value(), value.bits);
}

ArgView real_view(ArgType type, double value) {
  if (type.value() == ValueType::f64) return {std::bit_cast<uint64_t>(value), type};
  if (type.value() == ValueType::f32) return {std::bit_cast<uint32_t>(static_cast<float>(value)), type};
  return {encode_float(type.value(), value), type};
}

}  // namespace

ArgType type_of(const ArgInfo& arg, const DeclaredArg& declared) {
  using Form = DeclaredType::Form;
  // A kernel may move floats as integers, so what it accesses is no ground for a refusal.
  const DeclaredType& type = declared.type;
  const ElementType element = declared.source == DeclaredArg::Source::inferred ? ElementType::unknown : type.element;
  if (arg.kind == ArgKind::dynamic_shared_pointer) return ArgType::of(ValueType::local, arg.size);
  if (type.form == Form::pointer) return ArgType::of(ValueType::pointer, arg.size, element);
  if (arg.kind != ArgKind::by_value) return ArgType::of(ValueType::pointer, arg.size);

  const ValueType value =
      arg.type == ValueType::bytes && type.form == Form::scalar ? scalar_type_of(element) : arg.type;
  return value == ValueType::integer && type.sign_is_known ? ArgType::integer(arg.size, !type.is_unsigned)
                                                           : ArgType::of(value, arg.size);
}

bool takes_as_is(ArgType wanted, ValueType given) {
  using enum ValueType;
  if (given == local || wanted.value() == local) return false;
  if (given == bytes || wanted.value() == bytes || given == wanted.value()) return true;
  switch (wanted.value()) {
    // Addresses travel as integers, and Tensile declares its pointers so.
    case integer: return given == pointer || given == boolean;
    case pointer:
    case boolean: return given == integer;
    // Most hosts keep narrow floats in integers.
    default: return given == integer && wanted.size() <= 2;
  }
}

bool would_misread(ElementType wanted, ElementType given) {
  using enum ElementType;
  const auto is_storage_for = [](ElementType storage, ElementType element) {
    return storage == unknown || storage == i8 || storage == boolean || storage == element ||
           (storage == i16 && (element == f16 || element == bf16)) || (storage == i64 && element == pointer);
  };
  return !is_storage_for(wanted, given) && !is_storage_for(given, wanted);
}

uint64_t unwanted_bits(ArgType wanted) {
  uint64_t bits = ArgType::bit_of(ElementType{}) - ArgType::bit_of(ValueType{});
  for (const abi::ValueTypeRow& row : abi::kValueTypes)
    if (takes_as_is(wanted, row.type)) bits &= ~ArgType::bit_of(row.type);
  for (unsigned number = 0; number <= static_cast<unsigned>(ElementType::pointer); ++number)
    if (const auto element = static_cast<ElementType>(number); would_misread(wanted.element(), element))
      bits |= ArgType::bit_of(element);
  return bits;
}

bool is_convertible(ArgType wanted, ArgType given) {
  return is_real(wanted) ? is_real(given) || is_integer(given) : is_integer(wanted) && is_integer(given);
}

std::optional<ArgView> convert(ArgType wanted, ArgView given) {
  if (is_real(given.type)) {
    const double real = real_of(given);
    const ArgView result = real_view(wanted, real);
    const double kept = real_of(result);
    const bool is_near = wanted.size() <= 2 && given.type.size() >= 4 && std::isfinite(kept);
    return kept == real || std::isnan(real) || is_near ? std::optional(result) : std::nullopt;
  }
  const std::optional<Wide> integer = integer_of(given);
  if (!integer) return std::nullopt;
  if (is_integer(wanted))
    return range_of(wanted).holds(*integer) ? std::optional(integer_view(wanted, *integer)) : std::nullopt;
  const ArgView result = real_view(wanted, static_cast<double>(*integer));
  const double kept = real_of(result);
  return std::isfinite(kept) && static_cast<Wide>(kept) == *integer ? std::optional(result) : std::nullopt;
}

std::optional<Wide> integer_of(ArgView value) {
  if (!is_integer(value.type)) return std::nullopt;
  const size_t width = 8 * value.type.size();
  if (value.bits >> (width - 1) == 0 || value.type.has(ArgType::kUnsigned)) return value.bits;
  return value.type.has(ArgType::kSigned) ? std::optional(value.bits - (Wide{1} << width)) : std::nullopt;
}

IntegerRange range_of(ArgType type) {
  if (type.value() == ValueType::boolean) return {0, 1};
  const Wide half = Wide{1} << (8 * type.size() - 1);
  return {type.has(ArgType::kUnsigned) ? 0 : -half, (type.has(ArgType::kSigned) ? half : 2 * half) - 1};
}

ArgView integer_view(ArgType type, Wide value) {
  return {static_cast<uint64_t>(value & ((Wide{1} << 8 * type.size()) - 1)), type};
}

std::string phrase_of(ArgType type) {
  if (type.value() == ValueType::pointer && type.element() != ElementType::unknown)
    return fmt::format("a pointer to {}", to_string(type.element()));
  if (type.value() == ValueType::integer && type.has_sign())
    return fmt::format("an integer ({}{})", type.has(ArgType::kSigned) ? 'i' : 'u', 8 * type.size());
  const abi::ValueTypeRow* const row = abi::find_value_type(static_cast<uint64_t>(type.value()));
  return std::string(row ? row->phrase : "of no known type");
}

std::string text_of(ArgView number) {
  if (is_real(number.type)) return fmt::to_string(real_of(number));
  if (const std::optional<Wide> integer = integer_of(number)) return fmt::to_string(*integer);
  return fmt::format("{:#x}, of unknown sign", number.bits);
}

}  // namespace aqlet::plan
