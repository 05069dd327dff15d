// Lane-wise conversions. Those with two sources, v_cvt_pk_NAME, are v_cvt_NAME once for each half of the result.
#include <algorithm>
#include <cmath>

#include "sim/isa/floats.hpp"
#include "sim/isa/vector/table.hpp"

namespace aqlet::sim {
namespace {

void add_between_floats(VectorTable& table) {
  table.add("v_cvt_f32_f64", [](double a) { return static_cast<float>(a); });
  table.add("v_cvt_f64_f32", [](float a) { return double{a}; });
  // Fetching and writing do the work of these.
  table.add("v_cvt_f32_f16", "f32 f16", [](float a) { return std::isnan(a) ? quiet(a) : a; });
  table.add_like("v_cvt_f16_f32", "v_cvt_f32_f16", "f16 f32");
  table.add_like("v_cvt_f32_bf16", "v_cvt_f32_f16", "f32 bf16");
  table.add_like("v_cvt_bf16_f32", "v_cvt_f32_f16", "bf16 f32");
}

void add_from_integers(VectorTable& table) {
  table.add("v_cvt_f32_i32", [](i32 a) { return static_cast<float>(a); });
  table.add("v_cvt_f32_u32", [](u32 a) { return static_cast<float>(a); });
  table.add("v_cvt_f64_i32", [](i32 a) { return static_cast<double>(a); });
  table.add("v_cvt_f64_u32", [](u32 a) { return static_cast<double>(a); });
  table.add_like("v_cvt_f16_i16", "v_cvt_f32_i32", "f16 i16");
  table.add_like("v_cvt_f16_u16", "v_cvt_f32_i32", "f16 u16");
  table.add("v_cvt_f32_ubyte0", [](i32 a) { return static_cast<float>(a & 0xff); });
  table.add("v_cvt_f32_ubyte1", [](i32 a) { return static_cast<float>(a >> 8 & 0xff); });
  table.add("v_cvt_f32_ubyte2", [](i32 a) { return static_cast<float>(a >> 16 & 0xff); });
  table.add("v_cvt_f32_ubyte3", [](i32 a) { return static_cast<float>(a >> 24 & 0xff); });
  table.add("v_cvt_off_f32_i4", [](u32 a) { return static_cast<float>(sign_extend(a, 4)) / 16; });
}

i32 normalised(float value, float lowest, float scale) {
  return to_integer<i32>(__builtin_roundeven(double{std::clamp(value, lowest, 1.0F)} * scale));
}

void add_to_integers(VectorTable& table) {
  table.add("v_cvt_i32_f32", [](float a) { return to_integer<i32>(a); });
  table.add("v_cvt_u32_f32", [](float a) { return to_integer<u32>(a); });
  table.add("v_cvt_i32_f64", [](double a) { return to_integer<i32>(a); });
  table.add("v_cvt_u32_f64", [](double a) { return to_integer<u32>(a); });
  table.add("v_cvt_floor_i32_f32", [](float a) { return to_integer<i32>(std::floor(a)); });
  table.add("v_cvt_nearest_i32_f32", [](float a) { return to_integer<i32>(std::floor(a + 0.5)); });
  table.add("v_cvt_i16_f32", "i16 f32", [](float a) { return i32{to_integer<int16_t>(a)}; });
  table.add("v_cvt_u16_f32", "u16 f32", [](float a) { return u32{to_integer<uint16_t>(a)}; });
  table.add("v_cvt_norm_i16_f32", "i16 f32", [](float a) { return normalised(a, -1, 32767); });
  table.add("v_cvt_norm_u16_f32", "u16 f32", [](float a) { return normalised(a, 0, 65535); });
  for (const std::string name : {"v_cvt_i16_", "v_cvt_u16_", "v_cvt_norm_i16_", "v_cvt_norm_u16_"})
    table.add_like(name + "f16", name + "f32", "u16 f16");
  table.add("v_cvt_pk_u8_f32", [](float a, u32 byte, u32 word) {
    const u32 shift = byte % 4 * 8;
    return (word & ~(0xffU << shift)) | u32{to_integer<uint8_t>(a)} << shift;
  });
}

u32 pack_bytes(i32 low, i32 high, i32 lowest) {
  return (std::clamp(low, lowest, lowest + 255) & 0xff) | (std::clamp(high, lowest, lowest + 255) & 0xff) << 8;
}

void add_between_integers(VectorTable& table) {
  table.add_like("v_cvt_i32_i16", "v_mov_b32", "i32 i16");
  table.add_like("v_cvt_u32_u16", "v_mov_b32", "u32 u16");
  table.add("v_cvt_i16_i32", "i16 i32", [](i32 a) { return std::clamp(a, -32768, 32767); });
  table.add("v_cvt_u16_u32", "u16 u32", [](u32 a) { return std::min(a, 0xffffU); });
  table.add("v_sat_pk_u8_i16", "u16 i32", [](i32 a) { return pack_bytes(sign_extend(a, 16), a >> 16, 0); });
  table.add("v_ashr_pk_u8_i32", "u16 i32", [](i32 a, i32 b, u32 n) { return pack_bytes(a >> n % 32, b >> n % 32, 0); });
  table.add("v_ashr_pk_i8_i32", "u16 i32",
            [](i32 a, i32 b, u32 n) { return pack_bytes(a >> n % 32, b >> n % 32, -128); });
}

}  // namespace

void add_conversions(VectorTable& table) {
  add_between_floats(table);
  add_from_integers(table);
  add_to_integers(table);
  add_between_integers(table);
  // One half of v_pack_b32_f16.
  table.add_like("v_pack_f16", "v_mov_b16").with_raw_sources(1, Type::f16);
}

}  // namespace aqlet::sim
