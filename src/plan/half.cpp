// Conversions to the 16-bit float formats, which C++20 hosts lack.
#include <algorithm>
#include <cmath>

#include "aqlet/args.hpp"

namespace aqlet {
namespace {

uint16_t narrow(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const unsigned sign = std::signbit(value) ? 0x8000 : 0, infinity = (2U * bias + 1) << fraction_bits;
  if (std::isnan(value)) return static_cast<uint16_t>(sign | infinity | 1U << (fraction_bits - 1));
  const double magnitude = std::fabs(value);
  if (magnitude >= std::ldexp(1.0, bias + 1)) return static_cast<uint16_t>(sign | infinity);

  const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
  const double scaled = std::ldexp(magnitude, fraction_bits - exponent);
  // remainder() rounds to nearest even whatever the caller's rounding mode. A carry moves into the exponent by itself.
  const auto significand = static_cast<unsigned>(scaled - std::remainder(scaled, 1.0));
  return static_cast<uint16_t>(sign | ((static_cast<unsigned>(exponent + bias - 1) << fraction_bits) + significand));
}

}  // namespace

Arg Arg::f16(double value) noexcept {
  const uint16_t bits = narrow(value, 10);
  return {ValueType::f16, &bits, sizeof bits};
}

Arg Arg::bf16(double value) noexcept {
  const uint16_t bits = narrow(value, 7);
  return {ValueType::bf16, &bits, sizeof bits};
}

}  // namespace aqlet
