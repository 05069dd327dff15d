// Instructions and modifiers that compiled arithmetic seldom reaches, and the corners of those that it does.
#include "snippets.hpp"

namespace aqlet::test {
namespace {

constexpr uint32_t f(float value) { return std::bit_cast<uint32_t>(value); }
constexpr uint32_t kInfinity = 0x7f80'0000, kNan = 0x7fc0'0000, kSignalling = 0x7f80'0001;
// Halves.
constexpr uint32_t kOne = 0x3c00, kTwo = 0x4000, kThree = 0x4200, kSix = 0x4600;

// clang-format off
constexpr Example kScalar[] = {
    {kAll, "s_mov_b32 s12, -1; s_add_u32 s12, s12, 2; s_addc_u32 s13, 5, 0; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, 1, 6},
    {kAll, "s_mov_b32 s12, 0x7fffffff; s_addk_i32 s12, 1; s_cselect_b32 s13, 1, 0; v_mov_b32 v4, s13", {}, 1},
    {kAll, "s_movk_i32 s12, 0xfff0; s_mulk_i32 s12, 0xfffe; v_mov_b32 v4, s12", {}, 32},
    {kAll, "s_absdiff_i32 s12, -3, 9; s_lshl3_add_u32 s13, s12, 1; v_mov_b32 v4, s13", {}, 97},
    {kAll, "s_mov_b32 s13, 0x40008; s_bfe_i32 s12, 0xf00, s13; v_mov_b32 v4, s12", {}, ~0U},
    {kAll, "s_bfm_b64 s[12:13], 8, 28; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, 0xf000'0000, 0xf},
    {kAll, "s_mov_b64 s[12:13], 0xfffffff0; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, 0xffff'fff0, 0},
    {kAll, "s_ashr_i64 s[12:13], 0xffffff00, 4; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, 0xffff'fff0, ~0U},
    {kAll, "s_brev_b64 s[12:13], 3; s_flbit_i32 s12, -5; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, 29, 0xc000'0000},
    {kAll, "s_wqm_b32 s12, 0x102; s_quadmask_b32 s13, 0x102; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, 0xf0f, 5},
    {kAll, "s_bitreplicate_b64_b32 s[12:13], 0x10005; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, 0x33, 3},
    {kAll, "s_mov_b32 s12, 0x11112222; s_pack_lh_b32_b16 s12, 7, s12; s_bitset0_b32 s12, 33; v_mov_b32 v4, s12", {}, 0x1111'0005},
    {kAll, "s_mov_b32 s15, 9; s_mov_b32 m0, 2; s_nop 0; s_movrels_b32 s12, s13; v_mov_b32 v4, s12", {}, 9},
    {kAll, "s_call_b64 s[12:13], 1; s_branch 2; v_mov_b32 v4, 7; s_setpc_b64 s[12:13]", {}, 7},
    {"wave64", "s_andn1_saveexec_b64 s[12:13], -1; v_mov_b32 v4, 1; s_mov_b64 exec, s[12:13]; v_mov_b32 v5, s12", {}, kUntouched, 1},
    {kUpTo10, "s_getreg_b32 s12, hwreg(HW_REG_SH_MEM_BASES, 16, 16); s_mov_b64 s[14:15], src_shared_base; "
              "s_lshl_b32 s12, s12, 16; v_mov_b32 v4, s12; v_mov_b32 v5, s15", {}, 0x1'0000, 0x1'0000},
    {kAll, "s_trap 3; v_mov_b32 v4, 1", {}, 1},
    {"gfx12", "s_mov_b32 s12, 2.0; s_fmamk_f32 s13, s12, 0x40400000, s12; v_s_rcp_f32 s13, s13; v_mov_b32 v4, s13", {}, f(0.125)},
    {"gfx12", "s_cvt_pk_rtz_f16_f32 s12, 1.0, 2.0; s_cvt_hi_f32_f16 s13, s12; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, kTwo << 16 | kOne, f(2)},
};

constexpr Example kInteger[] = {
    {kAll, "v_add_co_u32 v4, VCC, v0, v1 clamp; v_cndmask_b32 v5, 0, 1, VCC", {~0U - 1, 5}, ~0U, 1},
    {kRdna, "v_cmp_eq_u32 VCC, 0, 0; v_add_co_ci_u32 v4, VCC, v0, v1, VCC clamp; v_sub_co_ci_u32 v5, VCC, v1, v1, VCC clamp", {~0U, 0}, ~0U, 0},
    {kAll, "v_mad_i32_i24 v4, v0, v1, v2; v_mad_i32_i24 v5, v0, v1, v2 clamp", {0x0180'0000, 0x7f'ffff, 1}, 0x80'0001, 0x8000'0000},
    {kAll, "v_mul_hi_i32_i24 v4, v0, v1", {0x80'0000, 0x40'0000}, 0xffff'e000},
    {"gfx9|gfx1[01]", "v_mad_i64_i32 v[4:5], VCC, v0, v1, v[2:3]", {~0U, 5, 2, 0}, ~0U - 2, ~0U},
    {kAll, "v_perm_b32 v4, v0, v1, v2", {0x8877'6655, 0x4433'2211, 0x0c0b'0700}, 0x00ff'8811},
    {kAll, "v_bfe_i32 v4, v0, 4, 8; v_bfe_u32 v5, v0, 4, 32", {0xf80}, 0xffff'fff8, 0},
    {kAll, "v_ffbh_i32 v4, v0; v_ffbl_b32 v5, v1", {0xffff'0000, 0}, 16, ~0U},
    {kAll, "v_sad_u8 v4, v0, v1, 1; v_msad_u8 v5, v0, v1, 1", {0x0a01'0509, 0x0004'0502}, 21, 11},
    {kAll, "v_lerp_u8 v4, v0, v1, v2", {0xff01'0101, 0xff02'0202, 0x0100}, 0xff01'0201},
    {kAll, "v_qsad_pk_u16_u8 v[4:5], v[0:1], v2, 0", {0x0403'0201, 0x0807'0605, 0}, 0x000e'000a, 0x0016'0012},
    {kAll, "v_dot4_u32_u8 v4, v0, v1, 3; v_dot8_u32_u4 v5, v0, v1, 0", {0xff00'0102, 0x0200'0304}, 524, 41},
    {kUpTo10, "v_dot4_i32_i8 v4, v0, v1, 3; v_dot2_i32_i16 v5, v2, v2, v3 clamp", {0xff00'0102, 0x0200'0304, 0x8000'8000, 1}, 12, 0x7fff'ffff},
    {kFrom11, "v_dot4_i32_iu8 v4, v0, v0, 0 neg_lo:[1,0,0]", {0xff00'0002}, 4U - 255},
    {kFrom11, "v_minmax_i32 v4, v0, v1, v2; v_maxmin_u32 v5, v0, v1, v2", {~0U, 5, 3}, 3, 3},
    {"gfx950", "v_bitop3_b32 v4, v0, v1, v2 bitop3:0xca", {0xff00, 0x1234, 0x5678}, 0x1278},
    {"gfx94|gfx95", "v_lshl_add_u64 v[4:5], v[0:1], 4, v[2:3]", {0xf000'0001, 0, ~0U, 1}, 0xf, 0x11},
    {kAll, "v_swap_b32 v4, v0; v_mov_b32 v5, v0", {3}, 3, kUntouched},
    {kFromCdna2, "v_accvgpr_write_b32 a0, v0; v_accvgpr_mov_b32 a1, a0; v_accvgpr_read_b32 v4, a1", {3}, 3},
    {kCdna, "s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v4, v0; s_set_gpr_idx_on 1, gpr_idx(DST); v_mov_b32 v4, v0; s_set_gpr_idx_off", {1, 2, 3}, 3, 1},
    {kRdna, "s_mov_b32 m0, 1; v_movrels_b32 v4, v1; v_movreld_b32 v4, v0", {1, 2, 3}, 3, 1},
    {"gfx1[12].* wave32", "v_mov_b32 v4, v0; v_dual_mov_b32 v4, v5 :: v_dual_add_nc_u32 v5, 1, v4", {8}, kUntouched, 9},
    // v_cmpx_gt_u32_e64 0, v0 as clang 15 encodes it, with no destination.
    {"gfx10", "s_mov_b32 s12, exec_lo; .long 0xd4d40000, 0x00020080; v_mov_b32 v4, 1; s_mov_b32 exec_lo, s12", {}, kUntouched},
    // While the chosen bit is set, only scalar instructions run.
    {kCdna, "s_mov_b32 s12, 4; s_setvskip s12, 2; v_mov_b32 v4, 1; global_store_dword v0, v0, s[10:11] offset:4; s_mov_b32 s13, 9; "
            "s_setvskip s12, 1; s_load_dword s14, s[10:11], 4; s_waitcnt lgkmcnt(0); s_add_u32 s13, s13, s14; v_mov_b32 v5, s13", {}, kUntouched, 0x0101'010a},
    {kCdna, "v_cmpx_eq_u32 vcc, v0, v1; v_mov_b32 v4, 1; s_mov_b64 exec, 1; v_mov_b32 v5, vcc_lo", {1, 2}, kUntouched, 0},
};

// Which half a 16-bit result goes to, and what becomes of the other.
constexpr Example kHalves[] = {
    {kCdna, "v_add_u16 v4, v0, v1; v_mad_u16 v5, v0, v1, 1", {0x7'0003, 5}, 8, 0xaaaa'0010},
    {kCdna, "v_mad_legacy_u16 v4, v0, v1, 1; v_mad_u16 v5, v0, v1, 1 op_sel:[1,0,0,1]", {0x7'0003, 5}, 16, 0x0024'bbbb},
    {"gfx10", "v_add_f16 v4, v0, v1; v_sub_nc_u16 v5, v0, v1 clamp", {kOne, kTwo}, 0xaaaa'0000 | kThree, 0xaaaa'0000},
    {"gfx11", "v_mul_f16 v4.h, v0.h, v0.l; v_add_nc_i16 v5.l, v0.h, v0.l clamp", {kTwo << 16 | kThree}, kSix << 16 | 0xbbbb, 0xaaaa'7fff},
    {kUpTo10, "v_xor_b32_sdwa v4, v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3 src1_sel:WORD_1", {0x0f00'0000, 0x31'0000}, 0xaaaa'3ebb},
    {kUpTo10, "v_mov_b32_sdwa v4, v0 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_0; "
              "v_mov_b32_sdwa v5, sext(v0) dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_0", {0x181}, 0xffff'8100, 0xff81'0000},
    {kUpTo10, "v_add_f16_sdwa v4, -v0, |v1| dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:DWORD", {kOne << 16, 0x8000 | kThree}, kTwo << 16},
    {kUpTo10, "v_cmp_lt_i16_sdwa VCC, sext(v0), v1 src0_sel:BYTE_1 src1_sel:WORD_1; v_cndmask_b32 v4, 0, 1, VCC", {0xff00, 0xffff}, 1},
    {kAll, "v_pk_sub_i16 v4, v0, v1 op_sel:[1,0] op_sel_hi:[0,1] clamp", {0x8000'0005, 0x0002'0001}, 0x0003'8000},
    {kAll, "v_pk_fma_f16 v4, v0, v0, 1.0 op_sel_hi:[1,0,0] neg_lo:[1,0,0]", {kThree << 16 | kTwo}, 0x4700'c200},
    {kAll, "v_pk_lshlrev_b16 v0, v0, v0 op_sel:[1,0] op_sel_hi:[0,1]; v_mov_b32 v4, v0", {0x0011'0003}, 0x0088'0006},
    {kFromCdna2, "v_pk_mov_b32 v[4:5], v[0:1], v[2:3] op_sel:[1,0]", {1, 2, 3, 4}, 2, 3},
    {kAll, "v_fma_mix_f32 v4, v0, v1, -v0 op_sel:[1,0,0] op_sel_hi:[1,0,1]; v_fma_mixhi_f16 v5, v1, v1, v1", {kThree << 16 | kOne, f(2)}, f(5), kSix << 16 | 0xbbbb},
    {kAll, "v_dot2_f32_f16 v4, v0, v0, v1 neg_hi:[1,0,0]", {kThree << 16 | kTwo, f(0.5)}, f(-4.5)},
    {kUpTo10, "v_pack_b32_f16 v4, -v0, 2.0 op_sel:[1,0,0]", {kOne << 16}, kTwo << 16 | 0x8000 | kOne},
    // 1.5 * 1.0009765625 is a tie, which only the tiny addend breaks.
    {kCdna, "v_fma_f16 v4, v0, v1, v2; v_fma_f16 v5, v0, v1, 0", {0x3e00, 0x3c01, 0x8001}, 0xaaaa'3e01, 0xaaaa'3e02},
};

constexpr Example kConversions[] = {
    {kAll, "v_cvt_i32_f32 v4, v0; v_cvt_u32_f32 v5, v1", {f(3e9), f(-2)}, 0x7fff'ffff, 0},
    {kAll, "v_cvt_i32_f32 v4, v0; v_cvt_i32_f64 v5, v[2:3]", {kNan, 0, 0, 0xfff0'0000}, 0, 0x8000'0000},
    {kAll, "v_cvt_flr_i32_f32 v4, v0; v_cvt_rpi_i32_f32 v5, v0", {f(-2.5)}, 0U - 3, 0U - 2},
    {kAll, "v_cvt_pkrtz_f16_f32 v4, v0, v1", {f(1.9999F), f(1e9)}, 0x7bff'3fff},
    {kAll, "v_cvt_pk_i16_i32 v4, v0, v1; v_cvt_pknorm_u16_f32 v5, v2, v3", {0U - 70000, 5, f(0.25), f(7)}, 0x0005'8000, 0xffff'4000},
    {kAll, "v_cvt_pk_u8_f32 v4, v0, 2, v4; v_cvt_f32_ubyte2 v5, v4", {f(300)}, 0xaaff'bbbb, f(255)},
    {kAll, "v_cvt_off_f32_i4 v4, v0", {0xc}, f(-0.25)},
    {"gfx950", "v_cvt_pk_bf16_f32 v4, v0, v1; v_cvt_f32_bf16 v5, v4", {0x3f80'8000, 0x3f81'8000}, 0x3f82'3f80, f(1)},
};

// gfx942 has the formats without -0, whose 1 is 0x40. Elsewhere 1 is 0x38 as fp8, 0x3c as bf8, 0x08 as fp6 and 0x2 as fp4.
#define SATURATE "s_setreg_imm32_b32 hwreg(1, 23, 1), 1; "
constexpr Example kNarrowExamples[] = {
    {"gfx942", "v_cvt_pk_fp8_f32 v4, v0, -v1; v_cvt_pk_bf8_f32 v5, v0, v2 op_sel:[0,0,1]", {f(1), f(240), f(-1e-9F)}, 0xaaaa'ff40, 0x0040'bbbb},
    {"gfx950", "v_cvt_pk_fp8_f32 v4, v0, -v1; v_cvt_pk_bf8_f32 v5, v0, v2 op_sel:[0,0,1]", {f(1), f(448), f(-1e-9F)}, 0xaaaa'fe38, 0x803c'bbbb},
    {"gfx942", "v_cvt_pk_fp8_f32 v4, v0, v1; " SATURATE "v_cvt_pk_fp8_f32 v5, v0, v1", {f(1e4), kInfinity}, 0xaaaa'8080, 0xaaaa'807f},
    {"gfx950", "v_cvt_pk_bf8_f32 v4, v0, v1; " SATURATE "v_cvt_scalef32_pk_bf8_f32 v5, v0, v1, 1.0", {f(-1e6), kInfinity}, 0xaaaa'7cfc, 0xaaaa'7bfb},
    {"gfx942", "v_cvt_f32_fp8_sdwa v4, v0 src0_sel:BYTE_2; v_cvt_f32_bf8_e64 v5, v0 clamp", {0x00c4'0048}, f(-1.5), f(1)},
    {"gfx950", "v_cvt_pk_f32_fp8_sdwa v[4:5], v0 src0_sel:WORD_1", {0x01c4'0000}, f(-3), f(0x1p-9)},
    {"gfx12", "v_cvt_f32_fp8_e64 v4, v0 byte_sel:1; v_cvt_sr_bf8_f32 v5, v1, v2 byte_sel:3", {0x00c4'4000, f(1.125), 0x8000'0000}, f(2), 0x3daa'bbbb},
    {"gfx12", "v_cvt_pk_f32_bf8 v[4:5], v0", {0x7c3e}, f(1.5), kInfinity},
    {"gfx12", "v_dot4_f32_fp8_bf8 v4, v0, v1, v2 neg_lo:[0,0,1]", {0x3840'c400, 0x4440'3c3c, f(0.5)}, f(4.5)},
    {"gfx942", "v_cvt_sr_fp8_f32 v4, v0, v1 op_sel:[0,0,1,0]; v_cvt_sr_fp8_f32 v5, v0, v2 op_sel:[0,0,0,1]", {f(1.03125), 0xbfff'ffff, 0xc000'0000}, 0xaaaa'40bb, 0xaa41'bbbb},
    // Only the exponent of a scale counts. It divides on the way in, and multiplies on the way out.
    {"gfx950", "v_cvt_scalef32_pk_fp4_f32 v4, v0, v1, v2 op_sel:[0,0,0,1]; v_cvt_scalef32_pk_f16_fp4 v5, v4, 0.5 op_sel:[0,1,0]", {f(5), f(-100), f(3)}, 0xaaf4'bbbb, 0xc200'3c00},
    {"gfx950", "v_cvt_scalef32_f16_fp8 v4, v0, 4.0 op_sel:[1,0,1]; v_cvt_scalef32_pk_bf16_bf8 v5, v0, 2.0 op_sel:[1,0,0]", {0xbc3e'3c00}, 0x4600'bbbb, 0xc000'4040},
    {"gfx950", "v_cvt_scalef32_pk_fp8_bf16 v4, v0, 2.0 op_sel:[0,0,1]; v_cvt_sr_bf16_f32 v5, v1, v2", {0xc000'4080, 0x3f80'0001, ~0U}, 0xb840'bbbb, 0xaaaa'3f81},
    // The second value takes the next random word.
    {"gfx950", "v_cvt_scalef32_sr_pk_fp4_f32 v4, v[0:1], v2, 1.0", {f(1.25), f(1.25), 0x4000'0000}, 0xaaaa'bb32},
    {"gfx950", "v_cvt_scalef32_pk32_f16_fp6 v[0:15], v[0:5], 1.0; v_mov_b32 v4, v0; v_mov_b32 v5, v2", {0x0800'0a08, 0x3}, 0xbc00'3c00, 0x3e00'3c00},
    {"gfx950", "v_mov_b32 v15, v3; v_cvt_scalef32_2xpk16_fp6_f32 v[0:5], v[0:15], v[0:15], 1.0; v_and_b32 v4, 0xffffff, v0; v_lshrrev_b32 v5, 20, v5", {f(1), f(-7.5), 0, f(0.125)}, 0xff'f208, 0x041},
};

constexpr Example kFloat[] = {
    {kAll, "v_add_f32 v4, v0, v0 clamp; v_mul_f32 v5, v1, v1 clamp", {f(0.75), kNan}, f(1), 0},
    {kAll, "v_min_f32 v4, v0, v1; v_max_f32 v5, v2, v3", {0, 0x8000'0000, kNan, f(2)}, 0x8000'0000, f(2)},
    {"gfx9|gfx1[01]", "v_max_f32 v4, v0, v1", {kSignalling, f(2)}, kNan | 1},
    {"gfx12", "v_max_num_f32 v4, v0, v1; v_maximum_f32 v5, v2, v1", {kSignalling, f(2), kNan}, f(2), kNan},
    {kAll, "v_med3_f32 v4, v0, v1, v2; v_med3_f32 v5, v3, v1, v2", {f(5), f(1), f(3), kNan}, f(3), f(1)},
    {kAll, "v_fract_f32 v4, v0; v_mul_legacy_f32 v5, 0, v1", {f(-1e-20F), kInfinity}, 0x3f7f'ffff, 0},
    {kAll, "v_frexp_mant_f32 v4, v0; v_frexp_exp_i32_f32 v5, v0", {3}, f(0.75), 0U - 147},
    {kAll, "v_sin_f32 v4, v0; v_cos_f32 v5, v1", {f(2.75), f(0.25)}, f(-1), 0},
    {kAll, "v_exp_f32 v4, v0; v_log_f32 v5, v1", {f(-130), f(0.125)}, 0, f(-3)},
    {kAll, "v_rsq_f32 v4, v0; v_rcp_f32 v5, v1", {f(16), 0x8000'0001}, f(0.25), 0xff80'0000},
    {kAll, "v_mov_b32 v4, 0.15915494; v_fract_f64 v[0:1], 0x40060000; v_add_f64 v[0:1], v[0:1], -0.5; v_mov_b32 v5, v1", {}, 0x3e22'f983, 0x3fd0'0000},
    {kAll, "v_trig_preop_f64 v[4:5], 1.0, 0", {}, 0x6dc9'c882, 0x3fe4'5f30},
    {kAll, "v_cubeid_f32 v4, v0, v1, v2; v_cubetc_f32 v5, v0, v1, v2", {f(1), f(-4), f(2)}, f(3), f(-2)},
    {"gfx90a", "v_mad_f32 v4, v0, v0, v1; v_fma_f32 v5, v0, v0, v1", {0x3f80'0001, 0xbf80'0002}, 0, f(0x1p-46)},
    // Both flags say that the last step of the division has to scale the quotient back.
    {kAll, "v_div_scale_f32 v4, VCC, v0, v1, v0; v_cndmask_b32 v5, 0, 1, VCC", {f(0x1p-126), f(1)}, f(0x1p-62), 1},
    {kAll, "v_div_scale_f32 v6, VCC, v0, v1, v0; v_cndmask_b32 v4, 0, 1, VCC", {f(1), 0}, 1},
};

// Bits 0 to 3 of MODE round, 4 to 7 keep denormals, and 9 asks for IEEE arithmetic.
constexpr Example kModes[] = {
    {kAll, "s_setreg_imm32_b32 hwreg(1, 0, 2), 1; v_add_f32 v4, v0, v1; s_setreg_imm32_b32 hwreg(1, 0, 2), 3; v_sub_f32 v5, v0, v1", {f(1), f(1e-20F)}, 0x3f80'0001, 0x3f7f'ffff},
    {kRdna, "s_round_mode 0x8; v_add_f64 v[4:5], v[0:1], v[2:3]", {0, 0x3ff0'0000, 0, 0x8010'0000}, ~0U, 0x3fef'ffff},
    {kCdna, "s_setreg_imm32_b32 hwreg(1, 2, 2), 1; v_cvt_f16_f32 v4, v0; v_rndne_f32 v5, v0", {0x3f80'0001}, kOne + 1, f(1)},
    {kAll, "v_mul_f32 v4, 0.5, v0; s_setreg_imm32_b32 hwreg(1, 4, 2), 0; v_mul_f32 v5, 0.5, v0", {0x8080'0000}, 0x8040'0000, 0x8000'0000},
    {kAll, "s_setreg_imm32_b32 hwreg(1, 4, 2), 0; v_mul_f32 v4, 4.0, v0; v_cndmask_b32 v5, v0, v0, VCC", {0x40'0000}, 0, 0x40'0000},
    {"gfx9|gfx1[01]", "s_setreg_imm32_b32 hwreg(1, 4, 2), 0; v_add_f32 v4, v0, v0 mul:2; s_setreg_imm32_b32 hwreg(1, 9, 1), 0; v_add_f32 v5, v0, v0 mul:2", {f(3)}, f(6), f(12)},
    {"gfx9|gfx1[01]", "s_setreg_imm32_b32 hwreg(1, 4, 6), 0; v_mul_f32 v4, v0, v1; v_mul_f32 v5, v0, v1 div:2", {0, f(-1)}, 0x8000'0000, 0},
    {kAll, "v_pk_mul_f16 v4, v0, v0; " SATURATE "v_pk_mul_f16 v5, v0, v0", {0x7c00'7000}, 0x7c00'7c00, 0x7c00'7bff},
    // Only gfx90a takes the denormal for zero.
    {"gfx90a", "v_dot2_f32_f16 v4, v0, v1, 0", {1, kOne}, 0},
    {"gfx9(06|08|4|5)|gfx1", "v_dot2_f32_f16 v4, v0, v1, 0", {1, kOne}, f(0x1p-24)},
};
// clang-format on

class Alu : public testing::TestWithParam<Build> {};

TEST_P(Alu, GivesTheResultsOfTheManuals) {
  std::vector<Example> all;
  for (const std::span<const Example> table : std::initializer_list<std::span<const Example>>{
           kScalar, kInteger, kHalves, kConversions, kNarrowExamples, kFloat, kModes})
    all.insert(all.end(), table.begin(), table.end());
  check_examples(all, GetParam());
}

INSTANTIATE_TEST_SUITE_P(, Alu, testing::ValuesIn(every_instruction_set()), testing::PrintToStringParamName());

}  // namespace
}  // namespace aqlet::test
