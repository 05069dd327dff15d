// Lane-wise operations on several small values in one register: dot products and sums of differences. Also some for
// graphics.
#include <algorithm>
#include <cmath>
#include <string>

#include "sim/isa/narrow_floats.hpp"
#include "sim/isa/vector/table.hpp"

namespace aqlet::sim {
namespace {

bool control_bit(u32 control, unsigned group, unsigned source) { return (control >> (group + source) & 1) != 0; }

float modified_addend(float sum, u32 control) {
  if (control_bit(control, kNegHighShift, 2)) sum = std::abs(sum);
  return control_bit(control, kNegLowShift, 2) ? -sum : sum;
}

// `Exponent` has the bits of the exponent.
template <float (*Widen)(u32), u32 Exponent>
float dot_of_pairs(u32 a, u32 b, float sum, u32 control) {
  const u32 kept_of_denormal = control_bit(control, kFlushShift, 0) ? 0x8000 : 0xffff;
  const auto product = [&](unsigned select, unsigned neg) {
    const auto element = [&](u32 pair, unsigned source) {
      const u32 half = pair >> (control >> (select + source) & 1) * 16;
      return Widen((half & (half & Exponent ? 0xffff : kept_of_denormal)) ^ (control >> (neg + source) & 1) << 15);
    };
    return element(a, 0) * element(b, 1);
  };
  return modified_addend(sum, control) + product(kSelectLowShift, kNegLowShift) +
         product(kSelectHighShift, kNegHighShift);
}

template <const NarrowFloat& A, const NarrowFloat& B>
void add_dot_of_bytes(VectorTable& table, std::string_view name) {
  table.add(name, [](u32 a, u32 b, float c, u32 how) {
    constexpr Widener kLeft(A), kRight(B);
    float sum = modified_addend(c, how);
    for (unsigned at = 0; at < 32; at += 8) sum += kLeft(a >> at & 0xff) * kRight(b >> at & 0xff);
    return sum;
  });
}

void add_float_dots(VectorTable& table) {
  table.add("v_dot2_f32_f16",
            [](u32 a, u32 b, float c, u32 how) { return dot_of_pairs<from_half, kHalfInfinity>(a, b, c, how); });
  table.add("v_dot2_f32_bf16", [](u32 a, u32 b, float c, u32 how) {
    return dot_of_pairs<from_bfloat, kFloatInfinity / 0x1'0000>(a, b, c, how);
  });
  for (const std::string type : {"f16", "bf16"}) {
    const std::string base = "v_dot2_f32_" + type;
    const Type format = type == "f16" ? Type::f16 : Type::bf16;
    table.add_like(base, base).with_raw_sources(2, format);
    table.add_like("v_dot2acc_f32_" + type, base).with_raw_sources(2, format).accumulating();
    table.add_like("v_dot2_" + type + "_" + type, base, type + " u32 u32 " + type + " u32").with_raw_sources(2, format);
  }
  add_dot_of_bytes<kFp8, kFp8>(table, "v_dot4_f32_fp8_fp8");
  add_dot_of_bytes<kFp8, kBf8>(table, "v_dot4_f32_fp8_bf8");
  add_dot_of_bytes<kBf8, kFp8>(table, "v_dot4_f32_bf8_fp8");
  add_dot_of_bytes<kBf8, kBf8>(table, "v_dot4_f32_bf8_bf8");
}

// Only the products of two halves need more than 32 bits, and compilers vectorise the others far better without.
template <unsigned Width, class Sum = std::conditional_t<Width == 16, i64, i32>>
i64 dot_of_integers(u32 a, bool a_signed, u32 b, bool b_signed) {
  const auto element = [](u32 word, bool is_signed, unsigned at) -> Sum {
    const u32 sign = u32{is_signed} << (Width - 1);
    return static_cast<i32>(((word >> at & ((1U << Width) - 1)) ^ sign) - sign);
  };
  Sum sum = 0;
  for (unsigned at = 0; at < 32; at += Width) sum += element(a, a_signed, at) * element(b, b_signed, at);
  return sum;
}

template <class T, bool Saturate>
T narrow(i64 sum) {
  using Limits = std::numeric_limits<T>;
  return static_cast<T>(Saturate ? std::clamp<i64>(sum, Limits::min(), Limits::max()) : sum);
}

template <unsigned Width, bool Saturate>
void add_integer_dots(VectorTable& table) {
  const std::string dot = "v_dot" + std::to_string(32 / Width);
  const std::string width = std::to_string(Width) + (Saturate ? " clamp" : "");
  table.add(dot + "_u32_u" + width,
            [](u32 a, u32 b, u32 c) { return narrow<u32, Saturate>(dot_of_integers<Width>(a, false, b, false) + c); });
  table.add(dot + "_i32_i" + width,
            [](u32 a, u32 b, i32 c) { return narrow<i32, Saturate>(dot_of_integers<Width>(a, true, b, true) + c); });
  table.add_like(dot + "acc_i32_i" + width, dot + "_i32_i" + width).accumulating();
  if constexpr (Width < 16) {
    // neg_lo says which of the sources are signed.
    table.add(dot + "_i32_iu" + width, [](u32 a, u32 b, i32 c, u32 how) {
      const bool a_signed = control_bit(how, kNegLowShift, 0), b_signed = control_bit(how, kNegLowShift, 1);
      return narrow<i32, Saturate>(dot_of_integers<Width>(a, a_signed, b, b_signed) + c);
    });
  }
}

// A masked sum skips the elements for which the reference `b` is zero.
template <unsigned Width, bool Masked = false>
u32 sum_of_differences(u32 a, u32 b) {
  u32 sum = 0;
  for (unsigned at = 0; at < 32; at += Width) {
    const u32 x = bit_field(a, at, Width), y = bit_field(b, at, Width);
    sum += Masked && y == 0 ? 0 : std::max(x, y) - std::min(x, y);
  }
  return sum;
}

// Four sums, each with `a` moved on by a byte.
template <bool Masked>
u64 sliding_sums(u64 a, u32 b, u64 totals) {
  u64 result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= (((totals >> 16 * i) + sum_of_differences<8, Masked>(a >> 8 * i, b)) & 0xffff) << 16 * i;
  return result;
}

void add_differences(VectorTable& table) {
  table.add("v_sad_u8", [](u32 a, u32 b, u32 c) { return sum_of_differences<8>(a, b) + c; });
  table.add("v_sad_hi_u8", [](u32 a, u32 b, u32 c) { return (sum_of_differences<8>(a, b) << 16) + c; });
  table.add("v_sad_u16", [](u32 a, u32 b, u32 c) { return sum_of_differences<16>(a, b) + c; });
  table.add("v_sad_u32", [](u32 a, u32 b, u32 c) { return sum_of_differences<32>(a, b) + c; });
  table.add("v_msad_u8", [](u32 a, u32 b, u32 c) { return sum_of_differences<8, true>(a, b) + c; });
  table.add("v_qsad_pk_u16_u8", [](u64 a, u32 b, u64 c) { return sliding_sums<false>(a, b, c); });
  table.add("v_mqsad_pk_u16_u8", [](u64 a, u32 b, u64 c) { return sliding_sums<true>(a, b, c); });
  table.add("v_lerp_u8", [](u32 a, u32 b, u32 round_up) {
    u32 result = 0;
    for (unsigned at = 0; at < 32; at += 8)
      result |= ((a >> at & 0xff) + (b >> at & 0xff) + (round_up >> at & 1)) / 2 << at;
    return result;
  });
}

struct CubeFace {
  float id, s, t, major;
};

CubeFace cube_face(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y)) return {z < 0 ? 5.0F : 4.0F, z < 0 ? -x : x, -y, z};
  if (std::abs(y) >= std::abs(x)) return {y < 0 ? 3.0F : 2.0F, x, y < 0 ? -z : z, y};
  return {x < 0 ? 1.0F : 0.0F, x < 0 ? z : -z, -y, x};
}

void add_graphics(VectorTable& table) {
  table.add("v_mullit_f32", [](float a, float b, float c) {
    constexpr float kLowest = std::numeric_limits<float>::lowest();
    return b > kLowest && c > 0 ? a * b : kLowest;
  });
  table.add("v_cubeid_f32", [](float x, float y, float z) { return cube_face(x, y, z).id; });
  table.add("v_cubesc_f32", [](float x, float y, float z) { return cube_face(x, y, z).s; });
  table.add("v_cubetc_f32", [](float x, float y, float z) { return cube_face(x, y, z).t; });
  table.add("v_cubema_f32", [](float x, float y, float z) { return 2 * cube_face(x, y, z).major; });
}

}  // namespace

void add_media_operations(VectorTable& table) {
  add_float_dots(table);
  add_integer_dots<4, false>(table);
  add_integer_dots<4, true>(table);
  add_integer_dots<8, false>(table);
  add_integer_dots<8, true>(table);
  add_integer_dots<16, false>(table);
  add_integer_dots<16, true>(table);
  add_differences(table);
  add_graphics(table);
}

}  // namespace aqlet::sim
