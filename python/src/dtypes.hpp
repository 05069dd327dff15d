// The types of numbers and elements, by each of their names. Plain data.
#pragma once

#include <cstdint>
#include <string_view>

#include "aqlet/kernel_info.hpp"

namespace aqlet::python {

struct DType {
  // NumPy's or PyTorch's, a signature's, and Triton's.
  std::string_view name, short_name, triton_name;
  uint8_t size;
  // `bytes` for a type that is only ever an element.
  ValueType value;
  ElementType element;
  // DLPack's DLDataTypeCode.
  uint8_t code;

  bool is_integer() const { return value == ValueType::integer || value == ValueType::boolean; }
  bool is_signed() const { return code == 0; }
};

inline constexpr DType kDTypes[] = {
    {"bool", "i1", "u1", 1, ValueType::boolean, ElementType::boolean, 6},
    {"int8", "i8", "i8", 1, ValueType::integer, ElementType::i8, 0},
    {"int16", "i16", "i16", 2, ValueType::integer, ElementType::i16, 0},
    {"int32", "i32", "i32", 4, ValueType::integer, ElementType::i32, 0},
    {"int64", "i64", "i64", 8, ValueType::integer, ElementType::i64, 0},
    {"uint8", "u8", "u8", 1, ValueType::integer, ElementType::i8, 1},
    {"uint16", "u16", "u16", 2, ValueType::integer, ElementType::i16, 1},
    {"uint32", "u32", "u32", 4, ValueType::integer, ElementType::i32, 1},
    {"uint64", "u64", "u64", 8, ValueType::integer, ElementType::i64, 1},
    {"float16", "f16", "fp16", 2, ValueType::f16, ElementType::f16, 2},
    {"bfloat16", "bf16", "bf16", 2, ValueType::bf16, ElementType::bf16, 4},
    {"float32", "f32", "fp32", 4, ValueType::f32, ElementType::f32, 2},
    {"float64", "f64", "fp64", 8, ValueType::f64, ElementType::f64, 2},
    {"complex64", "complex64", "complex64", 8, ValueType::bytes, ElementType::f32, 5},
    {"complex128", "complex128", "complex128", 16, ValueType::bytes, ElementType::f64, 5},
    {"float8_e4m3fn", "f8e4m3", "fp8e4nv", 1, ValueType::bytes, ElementType::i8, 10},
    {"float8_e4m3fnuz", "f8e4m3fnuz", "fp8e4b8", 1, ValueType::bytes, ElementType::i8, 11},
    {"float8_e5m2", "f8e5m2", "fp8e5", 1, ValueType::bytes, ElementType::i8, 12},
    {"float8_e5m2fnuz", "f8e5m2fnuz", "fp8e5b16", 1, ValueType::bytes, ElementType::i8, 13},
};

// These two give null if there is none.
template <class Predicate>
constexpr const DType* find_dtype_if(Predicate matches) {
  for (const DType& type : kDTypes)
    if (matches(type)) return &type;
  return nullptr;
}
constexpr const DType* find_dtype(std::string_view name) {
  return find_dtype_if(
      [&](const DType& type) { return name == type.name || name == type.short_name || name == type.triton_name; });
}

}  // namespace aqlet::python
