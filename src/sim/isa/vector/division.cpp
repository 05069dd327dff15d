// The helpers with which compilers build a correctly rounded division, and an exact argument reduction.
//
// A division is: v_div_scale on both operands, so that no step overflows or underflows; a reciprocal and Newton's
// method; v_div_fmas for the last step, which also undoes the scaling; and v_div_fixup for the special cases.
#include <cmath>
#include <string>

#include "sim/isa/floats.hpp"
#include "sim/isa/vector/table.hpp"

namespace aqlet::sim {
namespace {

template <class T>
struct Scaling {
  using Limits = std::numeric_limits<T>;
  static constexpr bool kDouble = sizeof(T) == 8;
  static constexpr T kUp = kDouble ? static_cast<T>(0x1p128L) : 0x1p64F, kDown = 1 / kUp;
  // Differences of exponents, and a biased exponent.
  static constexpr int kHugeQuotient = kDouble ? 768 : 96, kVanishingQuotient = kDouble ? -1075 : -150;
  static constexpr int kTinyNumerator = kDouble ? 53 : 23;
};

// Two of these need no scaling and have no special case.
template <class T>
bool is_moderate(T value) {
  return std::abs(value) > T{0x1p-40} && std::abs(value) < T{0x1p40};
}

// `value` is the numerator or the denominator. The flag says that the quotient has been scaled too.
template <class T>
Flagged<T> scale(T value, T denominator, T numerator) {
  using S = Scaling<T>;
  if (is_moderate(numerator) && is_moderate(denominator)) return {value, false};
  if (numerator == 0 || denominator == 0) return {invalid<T>(), true};
  const bool is_denominator = value == denominator;
  if (exponent_of(numerator) - exponent_of(denominator) >= S::kHugeQuotient)
    return {is_denominator ? value * S::kUp : value, true};
  if (exponent_of(denominator) == 0) return {value * S::kUp, false};

  const bool tiny_reciprocal = std::abs(denominator) > 1 / S::Limits::min();
  const bool tiny_quotient = exponent_of(numerator) - exponent_of(denominator) < S::Limits::min_exponent ||
                             std::abs(numerator / denominator) < S::Limits::min();
  if (tiny_reciprocal) return {is_denominator || !tiny_quotient ? value * S::kDown : value, tiny_quotient};
  if (tiny_quotient) return {value == numerator ? value * S::kUp : value, true};
  return {exponent_of(numerator) <= S::kTinyNumerator ? value * S::kUp : value, false};
}

template <class T>
T fused_and_rescaled(T a, T b, T c, bool scaled) {
  using S = Scaling<T>;
  const T sum = std::fma(a, b, c);
  if (!scaled) return sum;
  if (std::abs(c) >= 2) return sum * S::kUp;
  // The result may be denormal, and must be rounded only once. A nudge towards the exact sum settles false ties.
  const T error = std::fma(a, b, c - sum);
  const long double nudge = error > 0 ? 0x1p-60L : error < 0 ? -0x1p-60L : 0;
  return nudge == 0 ? sum * S::kDown : static_cast<T>((sum + nudge * std::abs(sum)) * S::kDown);
}

template <class T>
T fix_up(T quotient, T denominator, T numerator) {
  using S = Scaling<T>;
  if (is_moderate(quotient) && is_moderate(denominator) && is_moderate(numerator))
    return std::copysign(quotient, numerator * denominator);
  if (std::isnan(numerator)) return quiet(numerator);
  if (std::isnan(denominator)) return quiet(denominator);
  const T sign = std::signbit(numerator) != std::signbit(denominator) ? -1 : 1;
  const bool vanishes = numerator == 0 || std::isinf(denominator), explodes = denominator == 0 || std::isinf(numerator);
  if (vanishes && explodes) return invalid<T>();
  if (explodes) return sign * S::Limits::infinity();
  if (vanishes || exponent_of(numerator) - exponent_of(denominator) < S::kVanishingQuotient) return sign * 0;
  // The iteration gives a NaN when even the scaled quotient overflows.
  return std::isnan(quotient) ? sign * S::Limits::infinity() : std::copysign(quotient, sign);
}

// The first 1,201 bits of 2/pi.
constexpr u64 kTwoOverPi[] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                              0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                              0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                              0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                              0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

// 53 bits of 2/pi. The first segment starts where the product with `value` stops being a whole number of turns.
double segment_of_two_over_pi(double value, u32 segment) {
  const int exponent = exponent_of(value);
  const unsigned start = segment % 32 * 53 + std::max(exponent - 1077, 0);
  const auto word = [](size_t index) { return index < std::size(kTwoOverPi) ? kTwoOverPi[index] : 0; };
  const u64 bits = word(start / 64) << start % 64 | word(start / 64 + 1) >> 1 >> (63 - start % 64);
  return std::ldexp(static_cast<double>(bits >> 11), -53 - static_cast<int>(start) + (exponent >= 1968 ? 128 : 0));
}

template <class T>
void add_sequence(VectorTable& table, const std::string& type) {
  table.add("v_div_scale_" + type, [](T value, T d, T n) { return scale(value, d, n); });
  table.add("v_div_fmas_" + type, [](T a, T b, T c, bool scaled) { return fused_and_rescaled(a, b, c, scaled); });
  table.add("v_div_fixup_" + type, [](T quotient, T d, T n) { return fix_up(quotient, d, n); });
}

}  // namespace

void add_division_helpers(VectorTable& table) {
  add_sequence<float>(table, "f32");
  add_sequence<double>(table, "f64");
  table.add_like("v_div_fixup_f16", "v_div_fixup_f32", "f16");
  table.add("v_trig_preop_f64", [](double value, u32 segment) { return segment_of_two_over_pi(value, segment); });
}

}  // namespace aqlet::sim
