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
  // 0 for what is no float.
  uint8_t float_size;
};

inline constexpr ValueTypeRow kValueTypes[] = {
    {ValueType::bytes, "plain bytes", 0},
    {ValueType::pointer, "a pointer", 0},
    {ValueType::boolean, "a bool", 0},
    {ValueType::integer, "an integer", 0},
    {ValueType::f16, "an f16", 2},
    {ValueType::bf16, "a bf16", 2},
    {ValueType::f32, "a float", 4},
    {ValueType::f64, "a double", 8},
    {ValueType::local, "a __local block", 0},
    {ValueType::f8e4m3, "an f8e4m3", 1},
    {ValueType::f8e5m2, "an f8e5m2", 1},
    {ValueType::f8e4m3fnuz, "an f8e4m3fnuz", 1},
    {ValueType::f8e5m2fnuz, "an f8e5m2fnuz", 1},
};

// Null for a number that is no ValueType.
constexpr const ValueTypeRow* find_value_type(uint64_t number) {
  for (const ValueTypeRow& row : kValueTypes)
    if (static_cast<uint64_t>(row.type) == number) return &row;
  return nullptr;
}

constexpr bool is_float(ValueType type) {
  const ValueTypeRow* const row = find_value_type(static_cast<uint64_t>(type));
  return row && row->float_size != 0;
}

}  // namespace aqlet::abi
