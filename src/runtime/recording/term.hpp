// What stands behind an Expression. Immutable.
#pragma once

#include <memory>

#include "aqlet/expression.hpp"
#include "plan/conversion.hpp"

namespace aqlet::detail {

struct Term {
  enum class Kind : uint8_t { constant, parameter, operation };

  Kind kind;
  ArgView constant = {};
  ParameterId parameter = {};
  Expression::Operation operation = {};
  std::shared_ptr<const Term> left = {}, right = {};
  // With those below it.
  uint32_t count = 1;
};

// Empty for a division by zero, and for a result beyond 64 bits and a sign. The operands are not beyond that.
std::optional<plan::Wide> apply(Expression::Operation operation, plan::Wide left, plan::Wide right);

}  // namespace aqlet::detail
