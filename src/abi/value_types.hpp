// What each ValueType is. The numbers have gaps, so ask this table and compare no ranges.
#pragma once

#include <cstdint>
#include <string_view>

#include "aqlet/kernel_info.hpp"

namespace aqlet::abi {

struct ValueTypeRow {
  ValueType type;
  // For messages.
  std::string_view phrase;
  bool is_float;
};

inline constexpr ValueTypeRow kValueTypes[] = {
    {ValueType::bytes, "plain bytes", false},
    {ValueType::pointer, "a pointer", false},
    {ValueType::boolean, "a bool", false},
    {ValueType::integer, "an integer", false},
    {ValueType::f16, "an f16", true},
    {ValueType::bf16, "a bf16", true},
    {ValueType::f32, "a float", true},
    {ValueType::f64, "a double", true},
    {ValueType::local, "a __local block", false},
    {ValueType::f8e4m3, "an f8e4m3", true},
    {ValueType::f8e5m2, "an f8e5m2", true},
    {ValueType::f8e4m3fnuz, "an f8e4m3fnuz", true},
    {ValueType::f8e5m2fnuz, "an f8e5m2fnuz", true},
};

// Null for a number that is no ValueType.
constexpr const ValueTypeRow* find_value_type(uint64_t number) {
  for (const ValueTypeRow& row : kValueTypes)
    if (static_cast<uint64_t>(row.type) == number) return &row;
  return nullptr;
}

constexpr bool is_float(ValueType type) {
  const ValueTypeRow* const row = find_value_type(static_cast<uint64_t>(type));
  return row && row->is_float;
}

}  // namespace aqlet::abi
