// Conversions between float formats, on bit patterns so that they are exact and the same on every host.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "sim/isa/wave.hpp"

namespace aqlet::sim {

constexpr uint32_t kSignBit = 0x8000'0000, kFloatInfinity = 0x7f80'0000, kHalfInfinity = 0x7c00;

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 8, uint64_t, uint32_t>;

template <class Float>
constexpr BitsOf<Float> bits_of(Float value) {
  return std::bit_cast<BitsOf<Float>>(value);
}
constexpr float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }

template <class Float>
constexpr int kMantissaBits = std::numeric_limits<Float>::digits - 1;
template <class Float>
constexpr BitsOf<Float> kQuietBit = BitsOf<Float>{1} << (kMantissaBits<Float> - 1);

// Biased, as it is stored.
template <class Float>
int exponent_of(Float value) {
  return static_cast<int>(bits_of(std::abs(value)) >> kMantissaBits<Float>);
}
template <class Float>
bool is_signalling(Float value) {
  // One comparison, so that loops over it vectorise.
  return bits_of(std::abs(value)) - bits_of(std::numeric_limits<Float>::infinity()) - 1 < kQuietBit<Float> - 1;
}
template <class Float>
Float quiet(Float nan) {
  return std::bit_cast<Float>(bits_of(nan) | kQuietBit<Float>);
}
// The result of an invalid operation. Its sign is set.
template <class Float>
Float invalid() {
  return quiet(-std::numeric_limits<Float>::infinity());
}

constexpr uint32_t flush_denormal(uint32_t bits) { return bits & kFloatInfinity ? bits : bits & kSignBit; }
constexpr float flush_denormal(float value) { return as_float(flush_denormal(bits_of(value))); }
constexpr uint32_t flush_half_denormal(uint32_t half) { return half & kHalfInfinity ? half : half & 0x8000; }

// Takes a denormal for zero. A signalling NaN stays one.
constexpr float from_half_or_zero(uint32_t half) {
  const uint32_t exponent = half & kHalfInfinity, magnitude = (half & 0x7fff) << 13;
  const uint32_t normal = magnitude + (exponent == kHalfInfinity ? 224U << 23 : 112U << 23);
  return as_float((half & 0x8000) << 16 | (exponent ? normal : 0));
}
constexpr float from_half(uint32_t half) {
  const uint32_t denormal = bits_of(static_cast<float>(static_cast<int32_t>(half & 0x3ff)) * 0x1p-24F);
  return as_float(bits_of(from_half_or_zero(half)) | (half & kHalfInfinity ? 0 : denormal));
}

constexpr uint32_t to_half(float value, Rounding rounding = Rounding::nearest) {
  const uint32_t bits = bits_of(value), magnitude = bits & ~kSignBit, negative = bits >> 31;
  const auto exponent = static_cast<int32_t>(magnitude >> 23);
  const uint32_t mantissa = (bits & 0x7f'ffff) | (exponent ? 1U << 23 : 0);
  // The smallest normal half has the exponent 113 as a float. Below it, more bits are dropped.
  const uint32_t dropped = std::min(std::max(126 - exponent, 13), 31);
  const uint32_t truncated = (std::max(exponent - 113, 0) << 10) + (mantissa >> dropped);
  const uint32_t rest = mantissa << (32 - dropped);

  const bool nearest = rounding == Rounding::nearest, away = rounding == (negative ? Rounding::down : Rounding::up);
  const bool up = nearest ? (rest | (truncated & 1)) > kSignBit : away && rest != 0;
  const uint32_t finite = std::min(truncated + up, nearest || away ? kHalfInfinity : kHalfInfinity - 1);
  const uint32_t special = magnitude == kFloatInfinity ? kHalfInfinity : 0x7e00 | (mantissa >> 13 & 0x3ff);
  return negative << 15 | (magnitude >= kFloatInfinity ? special : finite);
}

constexpr float from_bfloat(uint32_t bfloat) { return as_float(bfloat << 16); }

constexpr uint32_t to_bfloat(float value) {
  const uint32_t bits = bits_of(value);
  return ((bits & ~kSignBit) > kFloatInfinity ? bits | kQuietBit<float> : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Rounds to an odd last bit, so that a second rounding to a narrower format gives what a single one would have.
inline float round_to_odd(double value) {
  const auto rounded = static_cast<float>(value);
  if (!std::isfinite(rounded) || rounded == value) return rounded;
  return as_float((bits_of(rounded) - (std::abs(rounded) > std::abs(value))) | 1);
}

// Truncates and saturates, and gives zero for a NaN.
template <class Integer, class Float>
Integer to_integer(Float value) {
  using Limits = std::numeric_limits<Integer>;
  // A power of two, and so exact, unlike the largest integer.
  constexpr Float kTooLarge = static_cast<Float>(uint64_t{Limits::max()} + 1);
  if (value >= kTooLarge) return Limits::max();
  if (value > static_cast<Float>(Limits::min())) return static_cast<Integer>(value);
  return std::isnan(value) ? 0 : Limits::min();
}

// Ignores a NaN unless both are, and takes -0 to be less than +0.
template <class Float>
Float min_number(Float a, Float b) {
  if (a == b) return std::bit_cast<Float>(bits_of(a) | bits_of(b));
  return a < b || std::isnan(b) ? a : b;
}
template <class Float>
Float max_number(Float a, Float b) {
  if (a == b) return std::bit_cast<Float>(bits_of(a) & bits_of(b));
  return a > b || std::isnan(b) ? a : b;
}

}  // namespace aqlet::sim
