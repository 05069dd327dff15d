// What a recording works out anew at each submit. These are immutable values, which any thread may use.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>

#include "aqlet/detail/arg_view.hpp"
#include "aqlet/export.h"

namespace aqlet {

namespace detail {
struct Access;
struct Term;

struct ParameterId {
  uint32_t recording = 0, index = 0;
};
}  // namespace detail

// Something that can change at each submit. It is valid with the recording that it was declared for, and with those to
// which that one has been appended.
class Parameter {
 public:
  using NotAnArg = void;
  Parameter() = default;

 private:
  friend struct detail::Access;
  explicit Parameter(detail::ParameterId id) : state_(id) {}
  detail::ParameterId state_;
};

// Arithmetic on integer parameters. It never wraps: a submit is refused if a step passes 64 bits, if a divisor is
// zero, or if the result does not fit where it goes. Its type is the one that C++ would give it.
class AQLET_API Expression {
 public:
  // Division rounds toward zero, and ceil_divide toward infinity.
  enum class Operation : uint8_t { add, subtract, multiply, divide, remainder, ceil_divide, min, max };
  static constexpr uint32_t kMostTerms = 4096;

  Expression(Parameter parameter);
  template <std::integral T>
  Expression(T constant)
      : Expression(detail::ArgView::of(detail::plain_type_of<decltype(+constant)>(), promoted(+constant))) {}
  // Throws limit_exceeded beyond kMostTerms.
  Expression(Operation operation, const Expression& left, const Expression& right);

 private:
  friend struct detail::Access;
  explicit Expression(detail::ArgView constant);
  static const void* promoted(const auto& value) { return &value; }

  std::shared_ptr<const detail::Term> state_;
};

namespace detail {
template <class T>
concept Variable = std::same_as<T, Parameter> || std::same_as<T, Expression>;
template <class L, class R>
concept Operands = (Variable<L> && (Variable<R> || std::integral<R>)) || (std::integral<L> && Variable<R>);
}  // namespace detail

#define AQLET_OPERATION(function, operation)                \
  template <class L, class R>                               \
    requires detail::Operands<L, R>                         \
  Expression function(const L& left, const R& right) {      \
    return {Expression::Operation::operation, left, right}; \
  }
AQLET_OPERATION(operator+, add)
AQLET_OPERATION(operator-, subtract)
AQLET_OPERATION(operator*, multiply)
AQLET_OPERATION(operator/, divide)
AQLET_OPERATION(operator%, remainder)
AQLET_OPERATION(ceil_divide, ceil_divide)
AQLET_OPERATION(minimum, min)
AQLET_OPERATION(maximum, max)
#undef AQLET_OPERATION

}  // namespace aqlet
