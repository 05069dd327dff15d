// Integer operations that the scalar and the vector unit share.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace aqlet::sim {

// A result with a second, one-bit result: a carry, an overflow or SCC.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

constexpr Flagged<uint32_t> add_with_carry(uint32_t a, uint32_t b, bool carry) {
  const uint32_t partial = a + b, sum = partial + carry;
  return {sum, partial < a || sum < partial};
}
constexpr Flagged<uint32_t> subtract_with_borrow(uint32_t a, uint32_t b, bool borrow) {
  const uint32_t partial = a - b;
  return {partial - borrow, a < b || partial < uint32_t{borrow}};
}

constexpr uint32_t multiply_high(uint32_t a, uint32_t b) { return uint64_t{a} * b >> 32; }
constexpr int32_t multiply_high(int32_t a, int32_t b) { return int64_t{a} * b >> 32; }

// The three searches give -1 if there is no such bit.
template <class T>
constexpr int32_t leading_zeros(T value) {
  return value ? std::countl_zero(value) : -1;
}
template <class T>
constexpr int32_t trailing_zeros(T value) {
  return value ? std::countr_zero(value) : -1;
}
template <class T>
constexpr int32_t leading_signs(T value) {
  return leading_zeros(static_cast<std::make_unsigned_t<T>>(value < 0 ? ~value : value));
}

template <class T>
constexpr T reverse_bits(T value) {
  // Swaps the halves, then the halves of each half, and so on.
  T mask = ~T{0};
  for (unsigned step = kBits<T> / 2; step != 0; step /= 2) {
    mask ^= mask << step;
    value = (value >> step & mask) | (value << step & ~mask);
  }
  return value;
}

template <class T>
constexpr T field_mask(uint32_t width, uint32_t offset) {
  return ((T{1} << width % kBits<T>)-1) << offset % kBits<T>;
}

// A signed type extends the field's sign.
template <class T>
constexpr T extract_field(T value, uint32_t offset, uint32_t width) {
  value >>= offset % kBits<T>;
  if (width >= kBits<T>) return value;
  const unsigned spare = (kBits<T> - width) % kBits<T>;
  return width ? static_cast<T>(static_cast<std::make_unsigned_t<T>>(value) << spare) >> spare : 0;
}

// One step of the generator of v_prng_b32, which stochastic conversions take from value to value.
constexpr uint32_t next_random(uint32_t state) { return state << 1 ^ (state >> 31 ? 197U : 0U); }

// A predicate is the set of relations for which it holds.
constexpr uint32_t kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8;

template <class T>
constexpr bool holds(T a, T b, uint32_t predicate) {
  const uint32_t ordered = (a < b ? kLess : 0) | (a == b ? kEqual : 0) | (a > b ? kGreater : 0);
  return ((ordered ? ordered : kUnordered) & predicate) != 0;
}

constexpr std::optional<uint32_t> predicate_named(std::string_view name) {
  // In the order of their values.
  constexpr std::string_view kNames[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                         "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};
  name = name == "ne" ? "lg" : name == "tru" ? "t" : name;
  for (uint32_t predicate = 0; predicate < std::size(kNames); ++predicate)
    if (kNames[predicate] == name) return predicate;
  return std::nullopt;
}

}  // namespace aqlet::sim
