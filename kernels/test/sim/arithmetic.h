// Arithmetic that is compiled for the GPU and for the host, where it gives the expected results.
// Each function hands its results, one by one, to put(name, value). Nothing here is undefined or approximate.
#pragma once

#ifdef __HIP__
#define BOTH __attribute__((device, always_inline)) inline
#else
#define BOTH inline
#endif

namespace arithmetic {

using Bits = unsigned long long;

template <class T>
BOTH T from_bits(Bits bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// All NaNs are alike.
template <class T>
BOTH Bits to_bits(T value) {
  Bits bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return value != value ? ~Bits{0} : bits;  // NOLINT(misc-redundant-expression)
}

template <class T, class Put>
BOTH void comparisons(T a, T b, T c, Put& put) {
  put("<", a < b ? a : c);
  put("<=", a <= b ? c : b);
  put(">", a > b);
  put(">=", a >= c);
  put("==", a == b);
  put("!=", a != c);
  put("!<", !(c < b));
}

// `Wide` is an unsigned type that T is not promoted past, so sums and products wrap.
template <class T, class Wide, class Put>
BOTH void integers(T a, T b, T c, Put& put) {
  constexpr unsigned kBits = 8 * sizeof(T);
  constexpr bool kSigned = T(-1) < T(1);
  constexpr Wide kMask = Wide(-1) >> (8 * sizeof(Wide) - kBits);
  constexpr T kMax = T(kSigned ? kMask >> 1 : kMask), kMin = T(~kMax);
  const Wide x = Wide(a) & kMask, y = Wide(b) & kMask, z = Wide(c) & kMask;
  const unsigned count = y % kBits;
  const auto least = [](T p, T q) { return p < q ? p : q; };
  const auto most = [](T p, T q) { return p < q ? q : p; };

  put("+", T(x + y));
  put("-", T(x - y));
  put("*", T(x * y));
  put("* +", T(x * z + y));
  put("+ +", T(x + z + 77 * y));
  // In 32 bits: in 64, LLVM 19 and 22 drop the masks.
  put("24-bit * +", unsigned(x & 0xffffff) * unsigned(z & 0xffffff) + unsigned(y));
  put("widening *", Bits(a) * Bits(c) + y);
  const T divisor = b == 0 || (a == kMin && b == T(-1)) ? T(1) : b;
  put("/", T(a / divisor));
  put("%", T(c == kMin ? 0 : c % divisor));
  put("/ 7", T(a / 7));
  T sum, difference;
  put("saturating +", __builtin_add_overflow(a, c, &sum) ? (c < T(1) ? kMin : kMax) : sum);
  put("saturating -", __builtin_sub_overflow(a, c, &difference) ? (c < T(1) ? kMax : kMin) : difference);

  put("logic", T((x & y) | (~x & z)));
  put("more logic", T(~(x ^ z) | (y & ~z)));
  put("<<", T(x << count));
  put(">>", T(a >> count));
  put("<< +", T((z << 3) + x));
  put("rotate", T(z << count | z >> (kBits - count) % kBits));
  put("field", T(c >> 3 & 0x1f));
  put("bytes", T((x & 0xff) << 8 | (z >> kBits / 2 & 0xff) | (y & ~Wide{0xffff})));
  put("swap", __builtin_bswap64(z));
  put("count", __builtin_popcountll(x));
  put("leading", x ? __builtin_clzll(x) : 64);
  put("trailing", z ? __builtin_ctzll(z) : -1);

  put("min", least(least(a, b), c));
  put("max", most(b, c));
  put("median", most(least(a, b), least(most(a, b), c)));
  put("abs", T(a < T(1) ? 0 - x : x));
  comparisons(a, b, c, put);
  put("to float", float(a));
  put("to double", double(c));
  put("to half", _Float16(float(short(b))));
}

template <class Integer, class T>
BOTH Integer to_integer(T value, double low, double high) {
  return double(value) > low && double(value) < high ? Integer(value) : Integer(1);
}

template <class T, class Put>
BOTH void floats(T a, T b, T c, Put& put) {
  put("+", T(a + b));
  put("-", T(a - c));
  put("*", T(a * b));
  put("/", T(a / b));
  put("1 /", T(T(1) / c));
  put("* constant", T(-c * T(1.375)));
  put("+ 0.5", T(T(0.5) - b));
  comparisons(a, b, c, put);
  put("to half", _Float16(float(a)));
  put("to float", float(b));
  put("to double", double(c));
  put("to int", to_integer<int>(a, -0x1p31, 0x1p31));
  put("to unsigned", to_integer<unsigned>(b, -1, 0x1p32));
  put("to short", to_integer<short>(c, -0x1p15, 0x1p15));
  put("to long", to_integer<long long>(c, -0x1p63, 0x1p63));
}

// clang 15 leaves ldexp to the device libraries, and takes the hardware's root, which has no denormals.
#if defined(__HIP__) && __clang_major__ < 19
#define __builtin_ldexpf __builtin_amdgcn_ldexpf
#define __builtin_ldexp __builtin_amdgcn_ldexp
#define __builtin_sqrtf(x) \
  (__builtin_fabsf(x) < 1 ? __builtin_amdgcn_sqrtf((x) * 0x1p32f) * 0x1p-16f : __builtin_amdgcn_sqrtf(x))
#endif

// A signalling NaN and the sign of a zero are left open by fmin and fmax, and by clang 15 in round.
#define FLOAT_FUNCTIONS(T, suffix)                                                                    \
  template <class Put>                                                                                \
  BOTH void functions(T a, T b, T c, Put& put) {                                                      \
    put("fma", __builtin_fma##suffix(a, b, c));                                                       \
    put("fma with modifiers", __builtin_fma##suffix(-a, __builtin_fabs##suffix(c), -b));              \
    put("fma with a constant", __builtin_fma##suffix(b, c, T(1.375)));                                \
    put("floor", __builtin_floor##suffix(a));                                                         \
    put("ceil", __builtin_ceil##suffix(b));                                                           \
    put("trunc", __builtin_trunc##suffix(c));                                                         \
    put("rint", __builtin_rint##suffix(a));                                                           \
    put("round", __builtin_round##suffix(b) + 0);                                                     \
    put("copysign", __builtin_copysign##suffix(a, b));                                                \
    put("fmin", __builtin_fmin##suffix(a * 3, b * 3) + 0);                                            \
    put("fmax", __builtin_fmax##suffix(a * 3, c * 3) + 0);                                            \
    put("class", int(!!__builtin_isnormal(a)) + 2 * !!__builtin_isinf(b) + 4 * !!__builtin_isnan(c)); \
    put("sqrt", __builtin_sqrt##suffix(a));                                                           \
    put("ldexp", __builtin_ldexp##suffix(b, int(to_bits(c) % 512) - 256));                            \
  }

FLOAT_FUNCTIONS(float, f)
FLOAT_FUNCTIONS(double, )

// Two values in one register, or one pair of registers.
template <class T, class Put>
BOTH void pairs(Bits a, Bits b, Bits c, Put& put) {
  typedef T Pair __attribute__((vector_size(2 * sizeof(T))));
  const auto x = from_bits<Pair>(a), y = from_bits<Pair>(b), z = from_bits<Pair>(c);
  const Pair swapped = {z[1], z[0]}, results[] = {x + y, x - swapped, y * z, -x * y[1]};
  for (const Pair result : results) {
    put("low of a pair", T(result[0]));
    put("high of a pair", T(result[1]));
  }
}

enum Family { kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64, kF16, kF32, kF64, kFamilies };
constexpr unsigned kMostResults = 48;

template <Family Which, class Put>
BOTH void evaluate(Bits a, Bits b, Bits c, Put& put) {
  if constexpr (Which == kI8) integers<signed char, unsigned>(a, b, c, put);
  if constexpr (Which == kU8) integers<unsigned char, unsigned>(a, b, c, put);
  if constexpr (Which == kI16) integers<short, unsigned>(a, b, c, put);
  if constexpr (Which == kU16) integers<unsigned short, unsigned>(a, b, c, put);
  if constexpr (Which == kU16) pairs<unsigned short>(a, b, c, put);
  if constexpr (Which == kI32) integers<int, unsigned>(a, b, c, put);
  if constexpr (Which == kU32) integers<unsigned, unsigned>(a, b, c, put);
  if constexpr (Which == kI64) integers<long long, Bits>(a, b, c, put);
  if constexpr (Which == kU64) integers<Bits, Bits>(a, b, c, put);
  if constexpr (Which == kF16) {
    floats(from_bits<_Float16>(a), from_bits<_Float16>(b), from_bits<_Float16>(c), put);
    pairs<_Float16>(a, b, c, put);
  }
  if constexpr (Which == kF32) {
    floats(from_bits<float>(a), from_bits<float>(b), from_bits<float>(c), put);
    pairs<float>(a, b, c, put);
    functions(from_bits<float>(a), from_bits<float>(b), from_bits<float>(c), put);
  }
  if constexpr (Which == kF64) {
    floats(from_bits<double>(a), from_bits<double>(b), from_bits<double>(c), put);
    functions(from_bits<double>(a), from_bits<double>(b), from_bits<double>(c), put);
  }
}

}  // namespace arithmetic
