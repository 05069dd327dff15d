// A wave has only the registers that its descriptor asks for.
#include <fmt/format.h>

#include "gpu.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

// A compiler counts no register that inline assembly uses without declaring it.
struct Case {
  const char *target, *declared, *code;
  // Empty if the code is within its registers.
  std::string_view missing;
  uint32_t available = 0;
};

const Case kRegisterCases[] = {
    {"gfx942", R"("v7")", "v_mov_b32 v7, 1", ""},
    {"gfx942", R"("v7")", "v_add_u32 v13, 40, v0", "v13", 8},
    {"gfx942", R"("v7")", "v_mov_b32 v0, v8", "v8", 8},
    {"gfx942", R"("v7")", "ds_read2_b64 v[6:9], v0 offset1:1", "v9", 8},
    {"gfx942", R"("v7")", R"(s_branch 1\nv_mov_b32 v8, 1)", ""},
    // The accumulation offset divides the 16 registers.
    {"gfx90a", R"("v3", "a11")", "v_accvgpr_write_b32 a11, v3", ""},
    {"gfx90a", R"("v3", "a11")", "v_mov_b32 v4, 1", "v4", 4},
    {"gfx90a", R"("v3", "a11")", "v_accvgpr_write_b32 a12, v3", "a12", 12},
    {"gfx950", R"("v7")", "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, 0", "a3", 0},
    {"gfx90a", R"("s20")", R"(s_mov_b32 s31, 1\ns_mov_b64 vcc, flat_scratch)", ""},
    {"gfx90a", R"("s20")", "s_mov_b64 s[32:33], 1", "s33", 32},
    {"gfx1030", R"("s20")", "s_mov_b32 s105, 1", ""},
    {"gfx1100", R"("v7")", "v_dual_mov_b32 v0, 1 :: v_dual_mov_b32 v9, 1", "v9", 8},
    {"gfx1201", R"("v15")", "v_mov_b32 v16, 1", "v16", 16},
};

Path kernel_with(const Case& c) {
  constexpr std::string_view kSource =
      R"(extern "C" __attribute__((global)) void k() {{ asm volatile("{}" ::: {}); }})";
  return compile_text(fmt::format(kSource, c.code, c.declared), ".hip", {.target = c.target});
}

const Launch kOneWave{.groups = 1, .block = 32};

TEST(Registers, OneThatTheDescriptorLacksIsNamed) {
  for (const Case& c : kRegisterCases) {
    SCOPED_TRACE(c.code);
    const Gpu gpu(c.target, kernel_with(c));
    if (c.missing.empty()) {
      gpu.run("k", kOneWave);
      continue;
    }
    const Error error = gpu.finding(Errc::register_out_of_bounds, "k", kOneWave);
    EXPECT_THAT(error.what(),
                HasSubstr(fmt::format("uses {}, but its kernel descriptor gives it {} ", c.missing, c.available)));
  }
}

TEST(Registers, ThosePastTheOffsetServeAsEitherKindButNotAsBoth) {
  const auto gpu_with = [](std::string_view code) {
    constexpr std::string_view kSource = R"(
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.globl k
.p2align 8
.type k,@function
k: {}
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 16
  .amdhsa_accum_offset 8
  .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 4, .vgpr_count: 16, .max_flat_workgroup_size: 64}}
.end_amdgpu_metadata
)";
    return Gpu("gfx942", compile_text(fmt::format(kSource, code), ".s", {.target = "gfx942"}));
  };
  gpu_with("v_mov_b32 v15, 1").run("k", kOneWave);
  gpu_with("v_accvgpr_write_b32 a7, 1").run("k", kOneWave);
  for (const auto& [code, named] : {std::pair("v_mov_b32 v16, 1", "v16"),
                                    {"v_mov_b32 v8, 1\nv_accvgpr_write_b32 a0, 1", "v8"},
                                    {"v_mov_b32 v8, 1\ns_branch 0\nv_accvgpr_write_b32 a0, 1", "a0"}})
    EXPECT_EQ(gpu_with(code).finding(Errc::register_out_of_bounds, "k", kOneWave).text("register"), named);
}

TEST(Registers, WithoutBoundsTheyAreRoundedUpAsOnHardware) {
  Gpu("gfx1100", kernel_with({"gfx1100", R"("v7")", "v_mov_b32 v23, 1", ""}), Checks::none).run("k", kOneWave);
  Gpu("gfx1100", kernel_with({"gfx1100", R"("v7")", "v_mov_b32 v24, 1", ""}), Checks::none)
      .finding(Errc::register_out_of_bounds, "k", kOneWave);
}

TEST(Registers, ACalleeHasThoseOfTheKernelThatCallsIt) {
  const Gpu gpu("gfx1100", compile_text(R"(
      extern "C" __attribute__((device, noinline)) void callee() { asm volatile("v_mov_b32 v100, 1"); }
      extern "C" __attribute__((global)) void rich() { asm volatile("" ::: "v100"); callee(); }
      extern "C" __attribute__((global)) void poor() { callee(); })",
                                        ".hip", {.target = "gfx1100"}));
  gpu.run("rich", kOneWave);
  EXPECT_EQ(gpu.finding(Errc::register_out_of_bounds, "poor", kOneWave).text("function"), "callee");
  gpu.run("rich", kOneWave);
}

TEST(Registers, AnIndexPastThemReadsTheFirstAndWritesNone) {
  for (const auto& [target, indexed] :
       {std::pair("gfx1100", R"(s_mov_b32 m0, 8\nv_movreld_b32 v1, 5\nv_movrels_b32 v1, v1)"),
        {"gfx942", R"(s_set_gpr_idx_on 8, gpr_idx(DST)\nv_mov_b32 v1, 5\ns_set_gpr_idx_on 8, gpr_idx(SRC0)\n)"
                   R"(v_mov_b32 v1, v1\ns_set_gpr_idx_off)"}}) {
    const std::string source = fmt::format(R"(extern "C" __attribute__((global)) void k(unsigned* out) {{
        asm volatile("v_mov_b32 v0, 77\n{}" : "={{v1}}"(*out) :: "v0"); }})",
                                           indexed);
    const Gpu gpu(target, compile_text(source, ".hip", {.target = target}));
    const auto out = gpu.device.zeros<uint32_t>(1);
    gpu.run("k", kOneWave, out);
    EXPECT_EQ(out.download()[0], 77) << target;
  }
}

// The compiler makes the indexed write first, and then discards its result.
TEST(Registers, AGuardedIndexFarOutOfRangeChangesNothing) {
  for (const char* target : {"gfx942", "gfx1100"}) {
    const Gpu gpu(target, compile_text(R"(
        typedef unsigned Words __attribute__((ext_vector_type(16)));
        extern "C" __attribute__((global)) void k(Words* all, unsigned index) {
          Words words = all[__builtin_amdgcn_workitem_id_x()];
          if (index < 16) words[index] = 5;
          all[__builtin_amdgcn_workitem_id_x()] = words;
        })",
                                       ".hip", {.target = target}));
    const std::vector<uint32_t> before(size_t{32} * 16, 9);
    const auto all = gpu.device.upload(before);
    for (const uint32_t index : {100U, 250U, 1000U}) gpu.run("k", kOneWave, all, index);
    EXPECT_EQ(all.download(), before) << target;
  }
}

}  // namespace
}  // namespace aqlet::test
