// Lane-wise float operations.
//
// Halves are computed as floats. A float has more than twice their precision, so rounding twice changes no sum,
// product, quotient or root. Only the fused multiply-add needs care.
#include <cmath>
#include <numbers>
#include <string>

#include "sim/isa/floats.hpp"
#include "sim/isa/vector/table.hpp"

namespace aqlet::sim {
namespace {

float nearest_even(float value) { return __builtin_roundevenf(value); }
double nearest_even(double value) { return __builtin_roundeven(value); }

// Never reaches 1, even for a tiny negative value.
template <class T>
T fraction(T value, T below_one) {
  const T rest = value - std::floor(value);
  return rest > below_one ? below_one : rest;
}

template <class T>
T mantissa(T value) {
  int exponent = 0;
  return std::frexp(value, &exponent);
}
template <class T>
i32 binary_exponent(T value) {
  int exponent = 0;
  if (std::isfinite(value)) std::frexp(value, &exponent);
  return exponent;
}

// Bit 0 of `classes` is for a signalling NaN and bit 1 for a quiet one. Then come the numbers, from -inf to +inf.
template <unsigned MantissaBits, unsigned ExponentBits, class Bits>
bool is_in_class(Bits bits, u32 classes) {
  constexpr Bits kSmallestNormal = Bits{1} << MantissaBits, kSign = kSmallestNormal << ExponentBits;
  constexpr Bits kInfinity = kSign - kSmallestNormal;
  const Bits magnitude = bits & (kSign - 1);
  const u32 rank = (magnitude != 0) + (magnitude >= kSmallestNormal) + (magnitude == kInfinity);
  const u32 number = bits & kSign ? 5 - rank : 6 + rank;
  const u32 nan = (magnitude & kSmallestNormal / 2) != 0;
  return (classes >> (magnitude > kInfinity ? nan : number) & 1) != 0;
}

// `type` is "f32" or "f64".
template <class T>
void add_common(VectorTable& table, const std::string& type) {
  constexpr T kBelowOne = 1 - std::numeric_limits<T>::epsilon() / 2;
  table.add("v_add_" + type, [](T a, T b) { return a + b; });
  table.add("v_mul_" + type, [](T a, T b) { return a * b; });
  table.add("v_fma_" + type, [](T a, T b, T c) { return std::fma(a, b, c); });
  table.add("v_floor_" + type, [](T a) { return std::floor(a); });
  table.add("v_ceil_" + type, [](T a) { return std::ceil(a); });
  table.add("v_trunc_" + type, [](T a) { return std::trunc(a); });
  table.add("v_rndne_" + type, [](T a) { return nearest_even(a); });
  table.add("v_fract_" + type, [](T a) { return fraction(a, kBelowOne); });
  table.add("v_ldexp_" + type, [](T a, i32 n) { return std::ldexp(a, n); });
  table.add("v_frexp_mant_" + type, [](T a) { return mantissa(a); });
  table.add("v_frexp_exp_i32_" + type, [](T a) { return binary_exponent(a); });
  table.add("v_cmp_" + type, [](T a, T b, u32 predicate) { return holds(a, b, predicate); });
}

// The three ways in which a minimum or maximum treats a NaN.
enum class Nans : uint8_t { signalling_wins, ignored, propagated };

template <Nans Rule, class T>
T unless_nan(T a, T b, T number) {
  if constexpr (Rule == Nans::signalling_wins)
    return is_signalling(a) ? quiet(a) : is_signalling(b) ? quiet(b) : number;
  if constexpr (Rule == Nans::propagated) return std::isnan(a) ? quiet(a) : std::isnan(b) ? quiet(b) : number;
  return std::isnan(number) ? quiet(a) : number;
}
template <Nans Rule, class T>
T least(T a, T b) {
  return unless_nan<Rule>(a, b, min_number(a, b));
}
template <Nans Rule, class T>
T greatest(T a, T b) {
  return unless_nan<Rule>(a, b, max_number(a, b));
}
template <Nans Rule>
float median(float a, float b, float c) {
  if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return least<Rule>(least<Rule>(a, b), c);
  return max_number(min_number(a, b), min_number(max_number(a, b), c));
}

template <Nans Rule>
void add_extremes(VectorTable& table, const std::string& min, const std::string& max, const std::string& suffix) {
  const auto add = [&](const std::string& name, auto lambda) {
    table.add("v_" + name + suffix + "_f32", lambda);
    table.add_like("v_" + name + suffix + "_f16", "v_" + name + suffix + "_f32", "f16");
  };
  add(min, [](float a, float b) { return least<Rule>(a, b); });
  add(max, [](float a, float b) { return greatest<Rule>(a, b); });
  add(min + "3", [](float a, float b, float c) { return least<Rule>(least<Rule>(a, b), c); });
  add(max + "3", [](float a, float b, float c) { return greatest<Rule>(greatest<Rule>(a, b), c); });
  add(min + max, [](float a, float b, float c) { return greatest<Rule>(least<Rule>(a, b), c); });
  add(max + min, [](float a, float b, float c) { return least<Rule>(greatest<Rule>(a, b), c); });
  if constexpr (Rule != Nans::propagated) add("med3", [](float a, float b, float c) { return median<Rule>(a, b, c); });
  table.add("v_" + min + suffix + "_f64", [](double a, double b) { return least<Rule>(a, b); });
  table.add("v_" + max + suffix + "_f64", [](double a, double b) { return greatest<Rule>(a, b); });
}

// The older multiply-add rounds its product, and has no denormals.
float unfused(float a, float b, float c) {
  return flush_denormal(flush_denormal(flush_denormal(a) * flush_denormal(b)) + flush_denormal(c));
}

void add_multiply_adds(VectorTable& table) {
  table.add("v_fma_f16", "f16", [](float a, float b, float c) { return round_to_odd(double{a} * b + c); });
  table.add("v_mad_f32", [](float a, float b, float c) { return unfused(a, b, c); });
  table.add("v_mad_f16", "f16", [](float a, float b, float c) { return from_half(to_half(a * b)) + c; });
  // Direct3D 9 wanted zero times anything to be zero.
  table.add("v_mul_dx9_zero_f32", [](float a, float b) { return a == 0 || b == 0 ? 0.0F : a * b; });
  table.add("v_fma_dx9_zero_f32", [](float a, float b, float c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); });
  table.add("v_mad_dx9_zero_f32", [](float a, float b, float c) { return a == 0 || b == 0 ? c : unfused(a, b, c); });

  for (const std::string type : {"f16", "f32", "f64", "dx9_zero_f32"})
    table.add_like("v_fmac_" + type, "v_fma_" + type).accumulating();
  for (const std::string type : {"f16", "f32"}) {
    table.add_like("v_mac_" + type, "v_mad_" + type).accumulating();
    // These print their literal where it belongs.
    for (const std::string form : {"ak_", "mk_"}) {
      table.add_like("v_fma" + form + type, "v_fma_" + type);
      table.add_like("v_mad" + form + type, "v_mad_" + type);
    }
  }
  table.add_like("v_fma_mix_f32", "v_fma_f32");
  table.add_like("v_fma_mixlo_f16", "v_fma_f32", "f16 f32");
  table.add_like("v_fma_mixhi_f16", "v_fma_f32", "f16 f32");
}

// The argument is in turns. Folding it into the first quarter is exact, and so are the zeros and the peaks.
float sine_of_turns(double turns) {
  if (turns == 0) return static_cast<float>(turns);
  double folded = turns - nearest_even(turns);
  if (std::abs(folded) > 0.25) folded = std::copysign(0.5, folded) - folded;
  return static_cast<float>(std::sin(2 * std::numbers::pi * folded));
}

// Hardware approximates these to about one unit in the last place. Like hardware, the single-precision ones flush
// denormals whatever the mode, which is why compilers scale around them.
void add_transcendentals(VectorTable& table) {
  table.add("v_rcp_f32", [](float a) { return flush_denormal(1 / flush_denormal(a)); });
  table.add("v_sqrt_f32", [](float a) { return std::sqrt(flush_denormal(a)); });
  table.add("v_rsq_f32", [](float a) { return static_cast<float>(1 / std::sqrt(double{flush_denormal(a)})); });
  table.add("v_exp_f32", [](float a) { return flush_denormal(std::exp2(a)); });
  table.add("v_log_f32",
            [](float a) { return flush_denormal(a) < 0 ? invalid<float>() : std::log2(flush_denormal(a)); });
  table.add("v_sin_f32", [](float a) { return sine_of_turns(a); });
  table.add("v_cos_f32", [](float a) { return sine_of_turns(0.25 - std::abs(a - nearest_even(a))); });
  table.add("v_rcp_f64", [](double a) { return 1 / a; });
  table.add("v_sqrt_f64", [](double a) { return std::sqrt(a); });
  table.add("v_rsq_f64", [](double a) { return 1 / std::sqrt(a); });
}

void add_halves(VectorTable& table) {
  for (const std::string name : {"add", "sub", "subrev", "mul", "floor", "ceil", "trunc", "rndne", "frexp_mant", "rcp",
                                 "sqrt", "rsq", "exp", "log", "sin", "cos"})
    table.add_like("v_" + name + "_f16", "v_" + name + "_f32", "f16");
  table.add_like("v_cmp_f16", "v_cmp_f32", "f16 f16 u32");
  table.add_like("v_ldexp_f16", "v_ldexp_f32", "f16 f16 i16");
  table.add_like("v_frexp_exp_i16_f16", "v_frexp_exp_i32_f32", "i16 f16");
  table.add("v_fract_f16", "f16", [](float a) { return fraction(a, 1 - 0x1p-11F); });
}

void add_classes(VectorTable& table) {
  table.add("v_cmp_class_f16", "u16", [](u32 a, u32 classes) { return is_in_class<10, 5>(a, classes); })
      .with_raw_sources(1, Type::f16);
  table.add("v_cmp_class_f32", [](u32 a, u32 classes) { return is_in_class<23, 8>(a, classes); });
  table.add("v_cmp_class_f64", [](u64 a, u32 classes) { return is_in_class<52, 11>(a, classes); })
      .with_raw_sources(1, Type::f64);
}

}  // namespace

void add_float_operations(VectorTable& table) {
  add_common<float>(table, "f32");
  add_common<double>(table, "f64");
  table.add("v_sub_f32", [](float a, float b) { return a - b; });
  table.add("v_subrev_f32", [](float a, float b) { return b - a; });
  add_multiply_adds(table);
  add_extremes<Nans::signalling_wins>(table, "min", "max", "");
  add_extremes<Nans::ignored>(table, "min", "max", "_num");
  add_extremes<Nans::propagated>(table, "minimum", "maximum", "");
  add_transcendentals(table);
  add_halves(table);
  add_classes(table);
}

}  // namespace aqlet::sim
