// missing-wait and missing-nop, on a few lines of assembly each.
#include "snippets.hpp"

namespace aqlet::test {
namespace {

// The part of `code` between "<" and ">" is what the finding must ask for when it is left out. Without one, the code
// only looks wrong. v0 is four times the lane, v[2:3] is that far into global memory and v[4:5] into LDS, and s[10:11]
// points to global memory.
struct Case {
  const char *targets, *code, *reg = "";
};

constexpr const char *kGfx9 = "gfx9", *kUpTo11 = "gfx9|gfx1[01]", *k10And11 = "gfx1[01]", *kGfx12 = "gfx12",
                     *kCdna2On = "gfx90a|gfx9[45]", *kCdna3On = "gfx9[45]";

#define LOAD(reg) "global_load_dword " #reg ", v0, s[10:11]; "
#define FOUR(code) code code code code
#define LOW_LANES "s_mov_b32 exec_lo, 0xffff; "
#define OTHER_LANES "s_not_b32 exec_lo, exec_lo; "

// clang-format off
constexpr Case kWaits[] = {
    {kUpTo11, LOAD(v8) "<s_waitcnt vmcnt(0)>; v_mov_b32 v9, v8", "v8"},
    {kGfx12, LOAD(v8) "<s_wait_loadcnt 0>; v_mov_b32 v9, v8", "v8"},
    {kUpTo11, LOAD(v8) "<s_waitcnt vmcnt(0)>; v_mov_b32 v8, 0", "v8"},
    {kUpTo11, LOAD(v8) LOAD(v9) "s_waitcnt vmcnt(2) lgkmcnt(0); <s_waitcnt vmcnt(1)>; v_mov_b32 v10, v8", "v8"},
    {kUpTo11, LOAD(v8) LOAD(v9) "s_waitcnt vmcnt(1); <s_waitcnt vmcnt(0)>; v_add_f32 v10, v8, v9", "v9"},
    {kUpTo11, "global_load_dwordx4 v[8:11], v1, s[10:11]; <s_waitcnt vmcnt(0)>; ds_write_b32 v0, v11", "v11"},
    {kUpTo11, LOAD(v8) "s_branch 1; s_waitcnt 0; s_barrier; <s_waitcnt vmcnt(0)>; v_readfirstlane_b32 s12, v8", "v8"},
    {kUpTo11, "s_mov_b32 s12, 2; 1: v_mov_b32 v9, v8; " LOAD(v8) "<s_waitcnt vmcnt(0)>; "
              "s_sub_u32 s12, s12, 1; s_cbranch_scc0 1b", "v8"},
    {kCdna2On, "global_load_dword a3, v0, s[10:11]; <s_waitcnt vmcnt(0)>; v_accvgpr_read_b32 v8, a3", "a3"},
    // Stores count with loads only on gfx9.
    {kGfx9, LOAD(v8) "global_store_dword v0, v1, s[10:11]; s_waitcnt vmcnt(1); v_mov_b32 v9, v8"},
    {k10And11, LOAD(v8) "global_store_dword v0, v1, s[10:11]; s_waitcnt vmcnt(1); s_waitcnt_vscnt null, 0; "
               "<s_waitcnt vmcnt(0)>; v_mov_b32 v9, v8", "v8"},
    {k10And11, "global_atomic_add v8, v0, v1, s[10:11] glc; <s_waitcnt vmcnt(0)>; v_mov_b32 v9, v8", "v8"},
    {kGfx12, LOAD(v8) "ds_read_b32 v9, v0; s_wait_storecnt_dscnt 0; <s_wait_loadcnt 0>; v_add_f32 v10, v8, v9", "v8"},
    {kGfx12, LOAD(v8) LOAD(v9) "ds_read_b32 v10, v0; s_wait_loadcnt_dscnt 0x100; v_add_f32 v10, v8, v10"},
    // Scalar loads return in any order.
    {kUpTo11, "s_load_dword s12, s[10:11], 0; s_load_dword s13, s[10:11], 4; s_waitcnt lgkmcnt(1); "
              "<s_waitcnt lgkmcnt(0)>; v_mov_b32 v8, s12", "s12"},
    {kGfx12, "s_load_dword s12, s[10:11], 0; s_load_dword s13, s[10:11], 4; s_wait_kmcnt 1; s_wait_dscnt 0; "
             "<s_wait_kmcnt 0>; s_mov_b32 s14, s12", "s12"},
    {kUpTo11, "ds_read_b32 v8, v0; s_load_dword s12, s[10:11], 0; s_waitcnt lgkmcnt(1); <s_waitcnt lgkmcnt(0)>; "
              "v_mov_b32 v9, v8", "v8"},
    {kUpTo11, "s_load_dword s12, s[10:11], 0; ds_read_b32 v8, v0; ds_read_b32 v9, v0; s_waitcnt lgkmcnt(1); v_mov_b32 v10, v8"},
    {kUpTo10, "s_memtime s[12:13]; <s_waitcnt lgkmcnt(0)>; s_mov_b32 s14, s13", "s13"},
    {kUpTo11, "ds_bpermute_b32 v8, v0, v1; <s_waitcnt lgkmcnt(0)>; v_mov_b32 v9, v8", "v8"},
    {kGfx12, "ds_read2_b32 v[8:9], v0 offset1:1; <s_wait_dscnt 0>; v_mov_b32 v10, v9", "v9"},
    // A flat load completes on the counter of the memory that it reaches.
    {kUpTo11, "flat_load_dword v8, v[2:3]; s_waitcnt lgkmcnt(0); <s_waitcnt vmcnt(0)>; v_mov_b32 v9, v8", "v8"},
    {kUpTo11, "flat_load_dword v8, v[4:5]; s_waitcnt vmcnt(0); <s_waitcnt lgkmcnt(0)>; v_mov_b32 v9, v8", "v8"},
    {kUpTo11, "flat_load_dword v8, v[2:3]; s_waitcnt vmcnt(0); v_mov_b32 v9, v8"},
    {kGfx9, LOAD(v8) "flat_load_dword v9, v[4:5]; s_waitcnt vmcnt(1); <s_waitcnt vmcnt(0)>; v_mov_b32 v10, v8", "v8"},
    // Loads into one register.
    {kUpTo11, LOAD(v8) LOAD(v8)},
    {kGfx12, LOAD(v8) "<s_wait_loadcnt 0>; " LOAD(v8), "v8"},
    {kAll, "ds_read_b32 v8, v0; ds_read_b32 v8, v0"},
    {kUpTo11, LOAD(v8) "<s_waitcnt vmcnt(0)>; ds_read_b32 v8, v0", "v8"},
    // A full counter stalls the wave.
    {kGfx9, "ds_read_b32 v8, v0; " FOUR(FOUR("ds_write_b32 v0, v1; ")) "v_mov_b32 v9, v8"},
    {k10And11, "ds_read_b32 v8, v0; " FOUR(FOUR("ds_write_b32 v0, v1; ")) "<s_waitcnt lgkmcnt(16)>; v_mov_b32 v9, v8", "v8"},
    // Lanes and halves that the load does not write.
    {"wave32", LOW_LANES LOAD(v8) OTHER_LANES "v_mov_b32 v8, 0; v_readlane_b32 s12, v8, 20"},
    {kGfx9, "s_mov_b64 exec, 1; " LOAD(v8) "s_mov_b64 exec, 2; v_mov_b32 v8, 0"},
    {kUpTo11, LOW_LANES LOAD(v8) OTHER_LANES "<s_waitcnt vmcnt(0)>; v_readlane_b32 s12, v8, 3", "v8"},
    {kUpTo11, LOW_LANES LOAD(v8) "s_mov_b32 exec_lo, -1; <s_waitcnt vmcnt(0)>; v_mov_b32 v9, v8", "v8"},
    {kRdna, "global_load_short_d16_hi v8, v0, s[10:11]; ds_write_b16 v0, v8; ds_read_u16_d16 v8, v0"},
    {kUpTo11, "ds_read_u16_d16_hi v8, v0; <s_waitcnt lgkmcnt(0)>; ds_write_b16_d16_hi v0, v8", "v8"},
    // Straight into LDS.
    {kCdna3On, "s_mov_b32 m0, 256; s_nop 0; global_load_lds_dword v0, s[10:11]; " LOAD(v9) "<s_waitcnt vmcnt(1)>; "
               "ds_read_b32 v8, v0 offset:256"},
    {kCdna3On, "s_mov_b32 m0, 256; s_nop 0; global_load_lds_dword v0, s[10:11]; ds_read_b32 v8, v0"},
};

#define DPP " row_shr:1; "

constexpr Case kNops[] = {
    {kGfx9, "v_mov_b32 v8, v1; <s_nop 1>; v_mov_b32_dpp v9, v8" DPP, "v8"},
    {kGfx9, "v_mov_b32 v8, v1; v_mov_b32 v10, v1; s_branch 0; v_mov_b32_dpp v9, v8" DPP},
    {kGfx9, "v_mov_b32 v8, v1; s_branch 0; <s_nop 0>; v_mov_b32_dpp v9, v8" DPP, "v8"},
    {kGfx9, "v_add_f32_dpp v8, v1, v1" DPP "v_add_f32_dpp v8, v1, v8" DPP},
    {kGfx9, "v_cmpx_eq_u32 v1, v1; <s_nop 4>; v_mov_b32_dpp v9, v8" DPP, "exec_lo"},
    {kGfx9, "v_readfirstlane_b32 s10, v2; s_nop 1; <s_nop 2>; global_load_dword v8, v0, s[10:11]", "s10"},
    {kGfx9, "v_readfirstlane_b32 s12, v1; <s_nop 3>; v_readlane_b32 s13, v0, s12", "s12"},
    {kGfx9, "v_cmp_eq_u32 vcc, v0, v1; <s_nop 3>; v_div_fmas_f32 v8, v1, v1, v1", "vcc_lo"},
    {kGfx9, "v_add_co_u32 v8, vcc, v0, v1; v_addc_co_u32 v9, vcc, v0, v1, vcc; v_cndmask_b32 v8, v0, v1, vcc"},
    {kGfx9, "s_mov_b32 m0, 0; <s_nop 0>; s_movrels_b32 s13, s12", "m0"},
    {kGfx9, "s_mov_b32 m0, 0; <s_nop 0>; ds_read_addtid_b32 v8", "m0"},
    {kCdna3On, "s_mov_b32 m0, 0; <s_nop 0>; global_load_lds_dword v0, s[10:11]", "m0"},
    {kGfx9, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0; <s_nop 1>; s_getreg_b32 s12, hwreg(HW_REG_MODE)", "a hardware register"},
    {"gfx90", "global_store_dwordx4 v1, v[8:11], s[10:11]; <s_nop 0>; v_mov_b32 v11, 0", "v11"},
    {kCdna3On, "global_store_dwordx4 v1, v[8:11], s[10:11]; <s_nop 1>; v_mov_b32 v11, 0", "v11"},
    {kGfx9, "global_store_dwordx2 v1, v[8:9], s[10:11]; v_mov_b32 v9, 0"},
    // What is new on gfx942.
    {kCdna3On, "v_rcp_f32 v8, v1; <s_nop 0>; v_mov_b32 v9, v8", "v8"},
    {kCdna3On, "v_rcp_f32 v8, v1; v_sqrt_f32 v9, v8"},
    {kCdna3On, "v_readfirstlane_b32 s12, v1; <s_nop 1>; v_mov_b32 v9, s12", "s12"},
    {kCdna3On, "v_mov_b32 v8, v1; <s_nop 0>; v_readfirstlane_b32 s12, v8", "v8"},
    {kCdna3On, "v_mov_b32_sdwa v8, v1 dst_sel:WORD_1; <s_nop 0>; v_mov_b32 v9, v8", "v8"},
    {"gfx950", "v_mov_b32 v8, v1; <s_nop 1>; v_permlane32_swap_b32 v8, v9", "v8"},
    {"gfx90|gfx1", "v_rcp_f32 v8, v1; v_mov_b32 v9, v8; v_readfirstlane_b32 s12, v9; v_mov_b32 v9, s12"},
    {kRdna, "v_mov_b32 v8, v1; v_mov_b32_dpp v9, v8" DPP "v_readfirstlane_b32 s12, v1; v_readlane_b32 s13, v0, s12"},
    // Products.
    {kCdna2On, "v_dot4_i32_i8 v8, v1, v1, v8; v_dot4_i32_i8 v8, v1, v1, v8; <s_nop 2>; v_mov_b32 v9, v8", "v8"},
    {"gfx908|gfx90a|gfx9[45]", "v_mov_b32 v8, v1; <s_nop 1>; v_mfma_f32_4x4x1f32 a[0:3], v8, v1, a[0:3]", "v8"},
    {"gfx908", "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[8:9], a[0:3]; <s_nop 9>; v_accvgpr_read_b32 v8, a2", "a2"},
    {"gfx908", "v_accvgpr_write_b32 a1, v1; <s_nop 0>; v_mfma_f32_4x4x1f32 a[0:3], v1, v1, a[0:3]", "a1"},
    {"gfx90a", "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[8:9], a[0:3]; <s_nop 10>; v_accvgpr_read_b32 v8, a2", "a2"},
    {"gfx942", "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[8:9], a[0:3]; <s_nop 6>; v_accvgpr_read_b32 v8, a2", "a2"},
    {"gfx950", "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[8:9], a[0:3]; <s_nop 7>; v_accvgpr_read_b32 v8, a2", "a2"},
    {"gfx90a", "v_mfma_f32_32x32x2f32 a[0:15], v1, v1, a[0:15]; <s_nop 15; s_nop 2>; ds_write_b32 v0, a15", "a15"},
    {kCdna3On, "v_mfma_f32_32x32x2f32 a[0:15], v1, v1, a[0:15]; <s_nop 15; s_nop 1>; ds_write_b32 v0, a15", "a15"},
    {kCdna2On, "v_mfma_f64_4x4x4f64 v[8:9], v[2:3], v[2:3], 0; <s_nop 8>; ds_write_b64 v1, v[8:9]", "v8"},
    {kCdna3On, "v_add_u16_sdwa v8, v1, v1 dst_sel:DWORD src0_sel:BYTE_1; v_mov_b32 v9, v8"},
    {kCdna3On, "v_readfirstlane_b32 s12, v1; s_and_b32 s12, s12, 1; v_mov_b32 v9, s12"},
    {kCdna2On, "v_mov_b32 v8, v1; v_mfma_f32_16x16x4f32 a[0:3], v1, v1, 0; v_mfma_f32_16x16x4f32 a[4:7], v8, v1, 0"},
    {kCdna3On, "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[8:9], a[0:3]; s_barrier; v_accvgpr_read_b32 v8, a2"},
    {kCdna3On, "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[8:9], 0; v_mfma_f32_16x16x16f16 a[4:7], v[8:9], v[8:9], 0; "
               "v_mfma_f32_16x16x16f16 a[8:11], v[8:9], v[8:9], 0; v_accvgpr_read_b32 v8, a2"},
    {kCdna2On, "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[8:9], 0; s_branch 1; s_nop 0; v_accvgpr_read_b32 v8, a2"},
    {"gfx942", "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[8:9], 0; s_cbranch_execz 0; <s_nop 5>; v_accvgpr_read_b32 v8, a2", "a2"},
    {kCdna3On, "v_mfma_f32_16x16x16f16 a[0:3], v[2:3], v[2:3], 0; v_pk_add_f32 v[8:9], v[2:3], v[2:3]; "
               "v_pk_add_f32 v[8:9], v[2:3], v[2:3]; v_accvgpr_read_b32 v8, a2"},
    {kCdna2On, "v_dot4_i32_i8 v8, v1, v1, v8; ds_bpermute_b32 v9, v0, v8; s_waitcnt lgkmcnt(0); v_add_u32 v8, v8, v9"},
    {kCdna2On, FOUR("v_mfma_f32_16x16x4f32 a[0:3], v1, v1, a[0:3]; ")},
    {kCdna2On, "v_mfma_f32_16x16x4f32 a[0:3], v1, v1, a[0:3]; <s_nop 7>; v_mfma_f32_16x16x4f32 a[4:7], v1, v1, a[2:5]", "a2"},
    {"gfx90a", "v_mfma_f32_16x16x16f16 v[12:15], v[2:3], v[2:3], v[8:11]; <s_nop 6>; v_mov_b32 v8, 0", "v8"},
    {"gfx11.* wave32", "v_wmma_f16_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]; s_nop 7; <v_nop>; "
                       "v_wmma_f16_16x16x16_f16 v[16:23], v[8:15], v[0:7], v[16:23]", "v8"},
    {"gfx12.* wave32", "v_wmma_f16_16x16x16_f16 v[8:11], v[0:3], v[0:3], v[8:11]; <v_nop>; "
                       "v_wmma_f16_16x16x16_f16 v[12:15], v[0:3], v[8:11], v[12:15]", "v8"},
    {"gfx11.* wave32", FOUR("v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]; ") "v_mov_b32 v16, v8"},
    {kFrom11, "v_cmpx_eq_u32 v1, v1; <v_nop>; v_permlanex16_b32 v8, v1, 0, 0", "exec_lo"},
};
// clang-format on

std::string kernel_of(const std::string& name, const std::string& code, const Build& build) {
  const bool has_accumulators = applies("gfx908|gfx90a|gfx9[45]", build);
  const std::string lines = "s_waitcnt 0; s_nop 7; " + code + "; s_waitcnt 0; s_nop 15; s_nop 15";
  return fmt::format(R"(extern "C" __attribute__((global)) void {}(char* memory) {{
      extern __attribute__((shared)) char lds[];
      const unsigned at = 4 * __builtin_amdgcn_workitem_id_x();
      asm volatile("{}" :: "{{v0}}"(at), "{{v1}}"(0), "{{v[2:3]}}"(memory + at), "{{v[4:5]}}"(lds + at),
                   "{{s[10:11]}}"(memory) : "v23", "s23", "vcc", "memory"{}); }})"
                     "\n",
                     name, std::regex_replace(lines, std::regex("; "), "\\n"), has_accumulators ? R"(, "a15")" : "");
}

void check(std::span<const Case> table, Errc code, std::string_view advice, const Build& build) {
  const std::regex remedy("<([^>]*)>");
  std::vector<Case> rows;
  std::string source;
  for (const Case& row : table) {
    if (!applies(row.targets, build)) continue;
    source += kernel_of(fmt::format("right{}", rows.size()), std::regex_replace(row.code, remedy, "$1"), build);
    source += kernel_of(fmt::format("wrong{}", rows.size()), std::regex_replace(row.code, remedy, ""), build);
    rows.push_back(row);
  }
  const Gpu gpu(build.target, compile_text(source, ".hip", build), "missing-wait,missing-nop");
  const auto memory = gpu.device.zeros<uint32_t>(kMemoryWords);
  const Launch launch{.groups = 2, .block = wave_size_of(build), .lds = 1024};
  for (size_t i = 0; i < rows.size(); ++i) {
    SCOPED_TRACE(rows[i].code);
    gpu.run(fmt::format("right{}", i), launch, memory);
    std::cmatch missing;
    if (!std::regex_search(rows[i].code, missing, remedy)) continue;
    const Error error = gpu.finding(code, fmt::format("wrong{}", i), launch, memory);
    EXPECT_EQ(error.text(advice), missing.str(1)) << error.what();
    EXPECT_EQ(error.text("register"), rows[i].reg) << error.what();
  }
}

class Assembly : public testing::TestWithParam<Build> {};

TEST_P(Assembly, IsToldWhichWaitItLacks) { check(kWaits, Errc::missing_wait, "wait", GetParam()); }
TEST_P(Assembly, IsToldWhichNopItLacks) { check(kNops, Errc::missing_nop, "nop", GetParam()); }

INSTANTIATE_TEST_SUITE_P(, Assembly, testing::ValuesIn(every_target()), testing::PrintToStringParamName());

}  // namespace
}  // namespace aqlet::test
