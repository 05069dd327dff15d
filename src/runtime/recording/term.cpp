#include "runtime/recording/term.hpp"

#include <algorithm>

#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet {

using detail::Term;
using plan::Wide;

Expression::Expression(Parameter parameter)
    : state_(
          std::make_shared<Term>(Term{.kind = Term::Kind::parameter, .parameter = detail::Access::state(parameter)})) {}

Expression::Expression(detail::ArgView constant)
    : state_(std::make_shared<Term>(Term{Term::Kind::constant, constant})) {}

// The limit bounds every walk over a term, in depth and in time.
Expression::Expression(Operation operation, const Expression& left, const Expression& right) {
  const uint32_t count = 1 + left.state_->count + right.state_->count;
  if (count > kMostTerms)
    throw make_error(Errc::limit_exceeded,
                     "an expression has {count} terms, and may have {limit}; work out its constant parts first",
                     {{"count", count}, {"limit", kMostTerms}});
  state_ = std::make_shared<Term>(Term{Term::Kind::operation, {}, {}, operation, left.state_, right.state_, count});
}

std::optional<Wide> detail::apply(Expression::Operation operation, Wide left, Wide right) {
  using enum Expression::Operation;
  const auto magnitude = [](Wide value) { return static_cast<uint64_t>(value < 0 ? -value : value); };
  const uint64_t a = magnitude(left), b = magnitude(right);
  const int sign = (left < 0) == (right < 0) ? 1 : -1;
  switch (operation) {
    case add:
    case subtract: {
      const Wide sum = operation == add ? left + right : left - right;
      return sum == magnitude(sum) || -sum == magnitude(sum) ? std::optional(sum) : std::nullopt;
    }
    case multiply: {
      uint64_t product = 0;
      return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(sign * Wide{product});
    }
    case min: return std::min(left, right);
    case max: return std::max(left, right);
    default: break;
  }
  if (b == 0) return std::nullopt;
  if (operation == remainder) return left < 0 ? -Wide{a % b} : Wide{a % b};
  return sign * Wide{a / b} + (operation == ceil_divide && sign > 0 && a % b != 0);
}

}  // namespace aqlet
