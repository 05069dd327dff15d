// Lane-wise integer operations. 16-bit sources arrive extended to 32 bits, and their results are cut or saturated
// later.
#include <algorithm>
#include <limits>
#include <string>

#include "sim/isa/vector/table.hpp"

namespace aqlet::sim {
namespace {

template <class T>
T saturate(i64 value) {
  return static_cast<T>(std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

u32 u24(u32 value) { return value & 0xff'ffff; }
i32 i24(u32 value) { return sign_extend(value, 24); }

// With and without a carry in. The saturating forms give `Limit` where there is a carry out.
template <u32 Limit, class Sum>
void add_carrying(VectorTable& table, const std::string& name, Sum sum) {
  const auto saturated = [](u32 a, u32 b, bool carry) {
    const Flagged<u32> result = Sum()(a, b, carry);
    return Flagged<u32>{result.flag ? Limit : result.value, result.flag};
  };
  table.add(name + "_ci_u32", sum);
  table.add(name + "_ci_u32 clamp", saturated);
  table.add(name + "_u32", [](u32 a, u32 b) { return Sum()(a, b, false); });
  table.add(name + "_u32 clamp", [](u32 a, u32 b) { return decltype(saturated)()(a, b, false); });
}

void add_sums(VectorTable& table) {
  table.add("v_add_u32", [](u32 a, u32 b) { return a + b; });
  table.add("v_sub_u32", [](u32 a, u32 b) { return a - b; });
  table.add("v_subrev_u32", [](u32 a, u32 b) { return b - a; });
  table.add("v_add_u32 clamp", [](u32 a, u32 b) { return a + std::min(b, ~a); });
  table.add("v_sub_u32 clamp", [](u32 a, u32 b) { return a - std::min(a, b); });
  table.add("v_subrev_u32 clamp", [](u32 a, u32 b) { return b - std::min(a, b); });
  table.add("v_add_i32 clamp", [](i32 a, i32 b) { return saturate<i32>(i64{a} + b); });
  table.add("v_sub_i32 clamp", [](i32 a, i32 b) { return saturate<i32>(i64{a} - b); });
  for (const std::string name : {"v_add_", "v_sub_", "v_subrev_"})
    for (const std::string type : {"i32", "u16", "i16"}) table.add_like(name + type, name + "u32", type);

  add_carrying<~0U>(table, "v_add_co", [](u32 a, u32 b, bool carry) { return add_with_carry(a, b, carry); });
  add_carrying<0U>(table, "v_sub_co", [](u32 a, u32 b, bool borrow) { return subtract_with_borrow(a, b, borrow); });
  add_carrying<0U>(table, "v_subrev_co", [](u32 a, u32 b, bool borrow) { return subtract_with_borrow(b, a, borrow); });

  table.add("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  table.add("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  table.add("v_lshl_add_u32", [](u32 a, u32 n, u32 c) { return (a << n % 32) + c; });
  table.add("v_add_lshl_u32", [](u32 a, u32 b, u32 n) { return (a + b) << n % 32; });
  table.add("v_lshl_add_u64", [](u64 a, u32 n, u64 c) { return (a << n % 8) + c; });
}

void add_products(VectorTable& table) {
  table.add("v_mul_lo_u32", [](u32 a, u32 b) { return a * b; });
  table.add_like("v_mul_lo_u16", "v_mul_lo_u32", "u16");
  table.add("v_mul_lo_u16 clamp", "u16", [](u32 a, u32 b) { return std::min(a * b, 0xffffU); });
  table.add("v_mul_hi_u32", [](u32 a, u32 b) { return multiply_high(a, b); });
  table.add("v_mul_hi_i32", [](i32 a, i32 b) { return multiply_high(a, b); });

  table.add("v_mul_u32_u24", [](u32 a, u32 b) { return u24(a) * u24(b); });
  table.add("v_mul_i32_i24", [](u32 a, u32 b) { return static_cast<u32>(i24(a)) * i24(b); });
  table.add("v_mul_hi_u32_u24", [](u32 a, u32 b) { return multiply_high(u24(a), u24(b)); });
  table.add("v_mul_hi_i32_i24", [](u32 a, u32 b) { return multiply_high(i24(a), i24(b)); });
  table.add("v_mad_u32_u24", [](u32 a, u32 b, u32 c) { return u24(a) * u24(b) + c; });
  table.add("v_mad_i32_i24", [](u32 a, u32 b, u32 c) { return static_cast<u32>(i24(a)) * i24(b) + c; });
  table.add("v_mul_u32_u24 clamp", [](u32 a, u32 b) { return saturate<u32>(i64{u24(a)} * u24(b)); });
  table.add("v_mul_i32_i24 clamp", [](u32 a, u32 b) { return saturate<i32>(i64{i24(a)} * i24(b)); });
  table.add("v_mad_u32_u24 clamp", [](u32 a, u32 b, u32 c) { return saturate<u32>(i64{u24(a)} * u24(b) + c); });
  table.add("v_mad_i32_i24 clamp", [](u32 a, u32 b, i32 c) { return saturate<i32>(i64{i24(a)} * i24(b) + c); });

  for (const std::string form : {"", " clamp"}) {
    table.add_like("v_mad_u32_u16" + form, "v_mad_u32_u24" + form, "u32 u16 u16 u32");
    table.add_like("v_mad_i32_i16" + form, "v_mad_i32_i24" + form, "i32 i16 i16 i32");
  }
  table.add_like("v_mad_u16", "v_mad_u32_u24", "u16");
  table.add_like("v_mad_i16", "v_mad_i32_i24", "i16");
  table.add("v_mad_u16 clamp", "u16", [](u32 a, u32 b, u32 c) { return std::min(a * b + c, 0xffffU); });

  // The flag is bit 64 of the exact result.
  table.add("v_mad_u64_u32", [](u32 a, u32 b, u64 c) {
    const u64 sum = u64{a} * b + c;
    return Flagged<u64>{sum, sum < c};
  });
  table.add("v_mad_i64_i32", [](i32 a, i32 b, i64 c) {
    const i64 product = i64{a} * b;
    const u64 sum = static_cast<u64>(product) + c;
    return Flagged<u64>{sum, ((product < 0) != (c < 0)) != (sum < static_cast<u64>(c))};
  });
}

// `table` has the result for each combination of three bits, with the first source as the highest.
u32 look_up_bits(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (unsigned i = 0; i < 8; ++i) result |= -(table >> i & 1) & (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
  return result;
}

void move_row(Row* out, const Row* const* in, unsigned lanes) { copy(*out, *in[0], lanes); }

void add_logic(VectorTable& table) {
  table.insert("v_mov_b32", tuned<move_row>(), {.has_value = true, .sources = 1});
  table.add("v_mov_b64", [](u64 a) { return a; });
  table.add("v_not_b32", [](u32 a) { return ~a; });
  table.add("v_and_b32", [](u32 a, u32 b) { return a & b; });
  table.add("v_or_b32", [](u32 a, u32 b) { return a | b; });
  table.add("v_xor_b32", [](u32 a, u32 b) { return a ^ b; });
  table.add("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  for (const std::string name : {"v_mov_", "v_not_", "v_and_", "v_or_", "v_xor_"})
    table.add_like(name + "b16", name + "b32", "u16");
  table.add("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  table.add("v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  table.add("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  table.add("v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
  table.add("v_bitop3_b32", [](u32 a, u32 b, u32 c, u32 truth) { return look_up_bits(a, b, c, truth); });
  table.add_like("v_bitop3_b16", "v_bitop3_b32", "u16");
  table.add("v_cndmask_b32", [](u32 a, u32 b, bool condition) { return condition ? b : a; });
  table.add_like("v_cndmask_b16", "v_cndmask_b32", "u16 u16 u16 mask");
}

// Selectors 0 to 7 pick a byte, 8 to 11 the sign of an odd byte, 12 zeros and the rest ones.
u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u32 selector = selectors >> shift & 0xff;
    const u32 byte = (selector & 4 ? high : low) >> (selector & 3) * 8;
    const u32 sign = -((selector & 2 ? high : low) >> (15 + (selector & 1) * 16) & 1);
    result |= ((selector < 8 ? byte : selector < 12 ? sign : selector == 12 ? 0 : 0xff) & 0xff) << shift;
  }
  return result;
}

u32 funnel_shift(u32 high, u32 low, u32 count) { return low >> count | high << 1 << (31 - count); }

void add_shifts(VectorTable& table) {
  table.add("v_lshlrev_b32", [](u32 n, u32 a) { return a << n % 32; });
  table.add("v_lshrrev_b32", [](u32 n, u32 a) { return a >> n % 32; });
  table.add("v_ashrrev_i32", [](u32 n, i32 a) { return a >> n % 32; });
  table.add("v_lshlrev_b64", [](u32 n, u64 a) { return a << n % 64; });
  table.add("v_lshrrev_b64", [](u32 n, u64 a) { return a >> n % 64; });
  table.add("v_ashrrev_i64", [](u32 n, i64 a) { return a >> n % 64; });
  table.add("v_lshlrev_b16", "u16", [](u32 n, u32 a) { return a << n % 16; });
  table.add("v_ashrrev_i16", "i16", [](u32 n, i32 a) { return a >> n % 16; });
  table.add_like("v_lshrrev_b16", "v_ashrrev_i16", "u16");
  table.add("v_lshl_or_b32", [](u32 a, u32 n, u32 c) { return a << n % 32 | c; });
  table.add("v_alignbit_b32", [](u32 high, u32 low, u32 n) { return funnel_shift(high, low, n % 32); });
  table.add("v_alignbyte_b32", [](u32 high, u32 low, u32 n) { return funnel_shift(high, low, n % 4 * 8); });
  table.add("v_perm_b32", [](u32 high, u32 low, u32 selectors) { return permute_bytes(high, low, selectors); });
}

void add_bit_fields(VectorTable& table) {
  table.add("v_bfe_u32", [](u32 a, u32 offset, u32 width) { return extract_field(a, offset, width % 32); });
  table.add("v_bfe_i32", [](i32 a, u32 offset, u32 width) { return extract_field(a, offset, width % 32); });
  table.add("v_bfm_b32", [](u32 width, u32 offset) { return field_mask<u32>(width, offset); });
  table.add("v_bfrev_b32", [](u32 a) { return reverse_bits(a); });
  table.add("v_bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; });
  table.add("v_clz_i32_u32", [](u32 a) { return leading_zeros(a); });
  table.add("v_ctz_i32_b32", [](u32 a) { return trailing_zeros(a); });
  table.add("v_cls_i32", [](i32 a) { return leading_signs(a); });
  table.add("v_prng_b32", [](u32 a) { return next_random(a); });
}

// `type` is "i" or "u".
template <class T>
void add_ordering(VectorTable& table, const std::string& type) {
  using std::max, std::min;
  using Wide = std::conditional_t<std::is_signed_v<T>, i64, u64>;
  table.add("v_min_" + type + "32", [](T a, T b) { return min(a, b); });
  table.add("v_max_" + type + "32", [](T a, T b) { return max(a, b); });
  table.add("v_min3_" + type + "32", [](T a, T b, T c) { return min(min(a, b), c); });
  table.add("v_max3_" + type + "32", [](T a, T b, T c) { return max(max(a, b), c); });
  table.add("v_med3_" + type + "32", [](T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); });
  table.add("v_minmax_" + type + "32", [](T a, T b, T c) { return max(min(a, b), c); });
  table.add("v_maxmin_" + type + "32", [](T a, T b, T c) { return min(max(a, b), c); });
  table.add("v_cmp_" + type + "32", [](T a, T b, u32 predicate) { return holds(a, b, predicate); });
  table.add("v_cmp_" + type + "64", [](Wide a, Wide b, u32 predicate) { return holds(a, b, predicate); });
  for (const char* name : {"v_min_", "v_max_", "v_min3_", "v_max3_", "v_med3_", "v_cmp_"})
    table.add_like(name + type + "16", name + type + "32", type + "16");
}

}  // namespace

void add_integer_operations(VectorTable& table) {
  add_sums(table);
  add_products(table);
  add_logic(table);
  add_shifts(table);
  add_bit_fields(table);
  add_ordering<i32>(table, "i");
  add_ordering<u32>(table, "u");
}

}  // namespace aqlet::sim
