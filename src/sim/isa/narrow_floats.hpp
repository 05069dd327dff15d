// Floats of 16 bits and fewer, described by their fields so that one pair of conversions serves them all.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "abi/architectures.hpp"
#include "sim/isa/floats.hpp"

namespace aqlet::sim {

struct NarrowFloat {
  // Which codes are no numbers: the highest exponent's, the one with all bits set, that of -0, or none.
  enum class Specials : uint8_t { ieee, all_ones, negative_zero, none };

  constexpr unsigned bits() const { return 1U + exponent_bits + mantissa_bits; }
  constexpr uint32_t sign_bit() const { return 1U << (exponent_bits + mantissa_bits); }
  // The code of the largest number.
  constexpr uint32_t largest() const {
    return sign_bit() - 1 - (specials == Specials::ieee ? 1U << mantissa_bits : specials == Specials::all_ones);
  }

  uint8_t exponent_bits = 0, mantissa_bits = 0, bias = 0;
  Specials specials = Specials::none;
};

// clang-format off
inline constexpr NarrowFloat kHalf    {5, 10,  15, NarrowFloat::Specials::ieee},
                             kBfloat  {8,  7, 127, NarrowFloat::Specials::ieee},
                             kFp8     {4,  3,   7, NarrowFloat::Specials::all_ones},
                             kBf8     {5,  2,  15, NarrowFloat::Specials::ieee},
                             kFp8Fnuz {4,  3,   8, NarrowFloat::Specials::negative_zero},
                             kBf8Fnuz {5,  2,  16, NarrowFloat::Specials::negative_zero},
                             kFp6     {2,  3,   1, NarrowFloat::Specials::none},
                             kBf6     {3,  2,   3, NarrowFloat::Specials::none},
                             kFp4     {2,  1,   1, NarrowFloat::Specials::none};
// clang-format on

// By its name in a mnemonic.
constexpr std::optional<NarrowFloat> narrow_float_named(std::string_view name, abi::Fp8Format fp8) {
  const bool is_fnuz = fp8 == abi::Fp8Format::fnuz;
  const std::pair<std::string_view, NarrowFloat> formats[] = {{"f16", kHalf},
                                                              {"bf16", kBfloat},
                                                              {"fp8", is_fnuz ? kFp8Fnuz : kFp8},
                                                              {"bf8", is_fnuz ? kBf8Fnuz : kBf8},
                                                              {"fp6", kFp6},
                                                              {"bf6", kBf6},
                                                              {"fp4", kFp4}};
  for (const auto& [text, format] : formats)
    if (text == name) return format;
  return std::nullopt;
}

// For an exponent of a normal double.
constexpr double power_of_two(int32_t exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << kMantissaBits<double>);
}

// A scale is an exponent alone, as a float's is stored, and 255 is a NaN.
inline double scale_factor(uint32_t exponent) {
  return exponent == 0xff ? invalid<double>() : power_of_two(static_cast<int32_t>(exponent) - 127);
}

// Made once for a row, so that the loop over its lanes has nothing left to decide.
class Widener {
 public:
  constexpr explicit Widener(const NarrowFloat& format)
      : sign_(format.sign_bit()),
        largest_(format.largest()),
        smallest_normal_(1U << format.mantissa_bits),
        shift_(kMantissaBits<float> - format.mantissa_bits),
        rebias_((127U - format.bias) << kMantissaBits<float>),
        infinity_(format.specials == NarrowFloat::Specials::ieee ? largest_ + 1 : ~0U),
        only_nan_(format.specials == NarrowFloat::Specials::negative_zero ? sign_ : ~0U),
        quantum_(static_cast<float>(power_of_two(1 - format.bias - format.mantissa_bits))) {}

  float operator()(uint32_t code) const {
    const uint32_t magnitude = code & (sign_ - 1);
    const uint32_t denormal = bits_of(static_cast<float>(static_cast<int32_t>(magnitude)) * quantum_);
    const uint32_t number = magnitude < smallest_normal_ ? denormal : (magnitude << shift_) + rebias_;
    const uint32_t special = kFloatInfinity | (magnitude == infinity_ ? 0 : kQuietBit<float>);
    const bool is_special = (magnitude > largest_) | (code == only_nan_);
    return as_float((code & sign_ ? kSignBit : 0) | (is_special ? special : number));
  }

 private:
  uint32_t sign_, largest_, smallest_normal_, shift_, rebias_, infinity_, only_nan_;
  float quantum_;
};

// What becomes the largest number, in a format that has something else to offer.
enum class Saturation : uint8_t { none, overflows, infinities_too };

// Rounds to the nearest value, and ties to an even one. With `dither`, which is less than 1, it adds so many units of
// the last place to the magnitude and truncates instead.
inline uint32_t to_narrow(const NarrowFloat& format, double value, Saturation saturation = Saturation::none,
                          std::optional<double> dither = std::nullopt) {
  using Specials = NarrowFloat::Specials;
  const uint32_t sign = std::signbit(value) ? format.sign_bit() : 0, largest = format.largest();
  // Beyond every format. A NaN gets here too.
  constexpr double kHuge = 0x1p200;
  const double magnitude = std::abs(value) < kHuge ? std::abs(value) : kHuge;
  const int32_t exponent = std::max(exponent_of(magnitude) - 1023, 1 - format.bias);
  const double units = magnitude * power_of_two(format.mantissa_bits - exponent);
  const auto rounded = static_cast<uint32_t>(dither ? units + *dither : __builtin_roundeven(units));
  const uint32_t code = ((exponent + format.bias - 1) << format.mantissa_bits) + rounded;
  if (code <= largest) return code == 0 && format.specials == Specials::negative_zero ? 0 : sign | code;

  const bool saturates = std::isinf(value) ? saturation == Saturation::infinities_too
                                           : saturation != Saturation::none && !std::isnan(value);
  if (saturates || format.specials == Specials::none) return sign | largest;
  const bool has_payload = format.specials == Specials::ieee && std::isnan(value);
  return sign | (largest + 1) | (has_payload ? 1U << (format.mantissa_bits - 1) : 0);
}

}  // namespace aqlet::sim
