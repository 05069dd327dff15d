// An operation is written once, as a lambda on plain values, and its signature says what the operands are.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "sim/isa/instruction.hpp"
#include "sim/isa/integers.hpp"

namespace aqlet::sim {

// The names that the ISA manuals use.
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;

template <class T>
constexpr Type type_of() {
  if constexpr (std::is_same_v<T, bool>) return Type::mask;
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 8 ? Type::f64 : Type::f32;
  if constexpr (std::is_signed_v<T>) return sizeof(T) == 8 ? Type::i64 : Type::i32;
  return sizeof(T) == 8 ? Type::u64 : Type::u32;
}

// A result is a value, a flag, or a Flagged with both.
template <class Result>
struct ResultParts {
  using Value = Result;
  static constexpr bool kHasValue = !std::is_same_v<Result, bool>, kHasFlag = !kHasValue;
  static constexpr Result value(Result result) { return result; }
  static constexpr bool flag(Result result) { return result != 0; }
};

template <class T>
struct ResultParts<Flagged<T>> {
  using Value = T;
  static constexpr bool kHasValue = true, kHasFlag = true;
  static constexpr T value(Flagged<T> result) { return result.value; }
  static constexpr bool flag(Flagged<T> result) { return result.flag; }
};

// The operand types of an operation.
struct Shape {
  bool has_value = false, has_flag = false;
  Type result = Type::u32;
  uint8_t sources = 0;
  std::array<Type, 4> source{};
};

template <class Lambda, class Method = decltype(&Lambda::operator())>
struct Signature;

template <class Lambda, class Result, class... Params>
struct Signature<Lambda, Result (Lambda::*)(Params...) const> : ResultParts<Result> {
  using Parts = ResultParts<Result>;
  using Indices = std::index_sequence_for<Params...>;
  template <size_t Index>
  using Param = std::tuple_element_t<Index, std::tuple<Params...>>;

  static constexpr Shape kShape = {
      Parts::kHasValue, Parts::kHasFlag, type_of<typename Parts::Value>(), sizeof...(Params), {type_of<Params>()...}};
};

}  // namespace aqlet::sim
