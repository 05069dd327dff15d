// Memory instructions: widths, placement, addressing, buffers and atomics.
#include "snippets.hpp"

namespace aqlet::test {
namespace {

// A raw buffer over the first ten bytes of the global memory, and one of three records of eight bytes.
#define BUFFER \
  "s_mov_b32 s18, 0; s_mov_b32 s12, s10; s_mov_b32 s13, s11; s_mov_b32 s14, 10; s_mov_b32 s15, 0x31027000; "
#define RECORDS \
  "s_mov_b32 s18, 0; s_mov_b32 s12, s10; s_or_b32 s13, s11, 0x80000; s_mov_b32 s14, 3; s_mov_b32 s15, 0x11027000; "

// clang-format off
constexpr Example kTransfers[] = {
    {kAll, "global_load_sbyte v4, v0, s[10:11] offset:-4; global_load_ushort v5, v0, s[10:11] offset:3", {0x204}, 0xffff'ff80, 0x8281},
    {kRdna, "global_load_sbyte_d16_hi v4, v0, s[10:11]; global_load_short_d16 v5, v0, s[10:11]", {0x200}, 0xff80'bbbb, 0xaaaa'8080},
    // With SRAM ECC the other half is cleared, from any memory and by a load that is out of range too.
    {kCdna, "global_load_sbyte_d16_hi v4, v0, s[10:11]; global_load_short_d16 v5, v0, s[10:11]", {0x200}, 0xff80'0000, 0x8080},
    {kCdna, BUFFER "ds_write_b32 v0, v1; ds_read_u16_d16_hi v4, v0; buffer_load_short_d16 v5, off, s[12:15], s18 offset:12", {0, 0x1234}, 0x1234'0000, 0},
    {kAll, "global_store_byte_d16_hi v0, v1, s[10:11] offset:1; global_load_dword v4, v0, s[10:11]", {4, 0x77'0000}, 0x0101'7701},
    {kAll, "global_load_dwordx2 v[4:5], v0, s[10:11] offset:1", {4}, 0x0201'0101, 0x0302'0202},
    {kAll, "global_store_dwordx3 v3, v[0:2], s[10:11]; global_load_dwordx2 v[4:5], v3, s[10:11] offset:8", {1, 2, 3, 4}, 3, 0x0404'0404},
    {kAll, "s_mov_b32 s12, 8; s_load_dwordx2 s[14:15], s[10:11], s12 offset:4; v_mov_b32 v4, s14; v_mov_b32 v5, s15", {}, 0x0303'0303, 0x0404'0404},
    {"gfx12", "s_load_i8 s12, s[10:11], 0x201; s_load_u16 s13, s[10:11], 6; v_mov_b32 v4, s12; v_mov_b32 v5, s13", {}, 0xffff'ff80, 0x0101},
    {kAll, "ds_write2st64_b32 v0, v1, v2 offset1:2; ds_read2_b32 v[4:5], v0 offset0:128", {4, 5, 6}, 6, 5},
    {kAll, "ds_write_b64 v0, v[2:3]; v_mov_b32 v4, v0; ds_read2_b32 v[4:5], v4 offset1:1", {8, 0, 5, 6}, 5, 6},
    {kAll, "ds_write_b32 v0, v1 offset:8; ds_read_i16 v4, v2 offset:6; ds_read_u8_d16_hi v5, v2 offset:4; v_lshrrev_b32 v5, 16, v5", {0U - 4, 0x8001'0203, 0}, 0xffff'8001, 3},
    {kAll, "s_mov_b64 s[12:13], src_shared_base; v_mov_b32 v1, s13; flat_store_dword v[0:1], v2 offset:4; ds_read_b32 v4, v0 offset:4", {8, 0, 9}, 9},
};

constexpr Example kBuffers[] = {
    {kAll, BUFFER "buffer_load_dword v4, v0, s[12:15], s18 offen; buffer_load_dword v5, v1, s[12:15], s18 offen", {4, 0x8000'0000}, 0x0101'0101, 0},
    {kAll, BUFFER "buffer_load_dwordx2 v[4:5], off, s[12:15], s18 offset:4", {}, 0x0101'0101, 0},
    {kAll, BUFFER "buffer_store_dwordx2 v[0:1], off, s[12:15], s18 offset:4; global_load_dwordx2 v[4:5], v2, s[10:11] offset:4", {7, 8, 0}, 7, 0x0202'0202},
    {kAll, BUFFER "s_mov_b32 s16, 4; buffer_load_ubyte v4, v0, s[12:15], s16 offen", {4}, 2},
    // The scalar offset counts toward the range, and does not wrap round with the others.
    {kAll, BUFFER "s_mov_b32 s16, 4; buffer_load_dwordx2 v[4:5], v0, s[12:15], s16 offen", {0}, 0x0101'0101, 0},
    {kAll, BUFFER "s_mov_b32 s16, 8; buffer_load_dword v4, v0, s[12:15], s16 offen; buffer_load_dword v5, v0, s[12:15], s18 offen offset:8", {0U - 4}, 0, 0x0101'0101},
    // A lane that is out of range copies zeros to LDS.
    {"gfx9|gfx10", BUFFER "ds_write_b32 v1, v0; s_mov_b32 m0, 0; buffer_load_dword v0, s[12:15], s18 offen lds; ds_read_b32 v4, v1", {12, 0}, 0},
    // Without an index, gfx9 counts bytes whatever the stride.
    {kCdna, RECORDS "buffer_load_ubyte v4, v0, s[12:15], s18 offen; buffer_load_ubyte v5, v0, s[12:15], s18 idxen", {2}, 0, 4},
    // RDNA's other checks: the offset within its record, and none at all.
    {kRdna, RECORDS "s_bitset0_b32 s15, 28; buffer_load_dwordx2 v[4:5], v0, s[12:15], s18 idxen offset:4", {1}, 0x0303'0303, 0},
    {kRdna, BUFFER "s_bitset0_b32 s15, 28; buffer_load_dword v4, v0, s[12:15], s18 offen", {16}, 0x0404'0404},
    // Eight records take turns, word by word.
    {"gfx9|gfx10", RECORDS "s_bitset1_b32 s13, 31; s_mov_b32 s14, 99; buffer_load_dwordx2 v[4:5], v0, s[12:15], s18 idxen", {9}, 0x1111'1111, 0x1919'1919},
    {kFrom11, RECORDS "s_bitset1_b32 s13, 30; s_mov_b32 s14, 99; buffer_load_dwordx2 v[4:5], v0, s[12:15], s18 idxen", {9}, 0x1111'1111, 0x1919'1919},
    {kCdna, BUFFER "s_mov_b32 s16, 7; s_mov_b32 s17, 8; s_buffer_store_dwordx2 s[16:17], s[12:15], 4; global_load_dwordx2 v[4:5], v0, s[10:11] offset:4", {}, 7, 0x0202'0202},
    {kAll, BUFFER "s_buffer_load_dwordx2 s[16:17], s[12:15], 4; v_mov_b32 v4, s16; v_mov_b32 v5, s17", {}, 0x0101'0101, 0},
    {kAll, RECORDS "buffer_load_dword v4, v[0:1], s[12:15], s18 idxen offen; buffer_load_dword v5, v2, s[12:15], s18 idxen", {2, 4, 3}, 0x0505'0505, 0},
    {"gfx90a|gfx1[01]", BUFFER "v_mov_b32 v4, 1; buffer_atomic_add v4, off, s[12:15], s18 offset:4 glc; buffer_load_dword v5, off, s[12:15], s18 offset:4", {}, 0x0101'0101, 0x0101'0102},
    {"gfx12", BUFFER "v_mov_b32 v4, 1; buffer_atomic_add_u32 v4, off, s[12:15], null offset:4 th:TH_ATOMIC_RETURN", {}, 0x0101'0101},
};

// Each leaves in v4 what the memory holds afterwards.
#define IN_LDS(update) "v_mov_b32 v6, 0; ds_write_b32 v6, v0; " update "; ds_read_b32 v4, v6"
#define IN_GLOBAL(update) "v_mov_b32 v6, 0; global_store_dword v6, v0, s[10:11]; " update "; global_load_dword v4, v6, s[10:11]"

constexpr Example kAtomics[] = {
    {kAll, IN_LDS("ds_rsub_rtn_u32 v5, v6, v1"), {3, 10}, 7, 3},
    {kAll, IN_LDS("ds_inc_u32 v6, v1; ds_inc_u32 v6, v1"), {4, 5}, 0},
    {kAll, IN_LDS("ds_dec_u32 v6, v1"), {0, 5}, 5},
    {kAll, IN_LDS("ds_min_i32 v6, v1; ds_max_u32 v6, v2"), {3, 0U - 2, 9}, 0U - 2},
    {kAll, IN_LDS("ds_mskor_b32 v6, v1, v2"), {0xff, 0x0f, 0x101}, 0x1f1},
    {kAll, IN_LDS("ds_add_f32 v6, v0; ds_max_f32 v6, v1"), {0x3f80'0000, 0x7fc0'0000}, 0x4000'0000},
    {kUpTo10, IN_LDS("ds_cmpst_rtn_b32 v5, v6, v0, v1"), {3, 9}, 9, 3},
    {kFrom11, IN_LDS("ds_cmpstore_rtn_b32 v5, v6, v1, v0"), {3, 9}, 9, 3},
    {kAll, IN_LDS("s_mov_b32 m0, 0; ds_append v5"), {3}, 4, 3},
    {kAll, "v_mov_b32 v6, 0; ds_write_b64 v6, v[0:1]; ds_add_u64 v6, v[2:3]; ds_wrxchg_rtn_b64 v[4:5], v6, v[0:1]", {~0U, 1, 1, 1}, 0, 3},
    {kAll, IN_GLOBAL("global_atomic_smax v6, v1, s[10:11]; global_atomic_xor v6, v2, s[10:11]"), {0U - 1, 6, 3}, 5},
    {kAll, IN_GLOBAL("global_atomic_cmpswap v6, v[2:3], s[10:11]"), {3, 0, 9, 3}, 9},
    {kAll, IN_GLOBAL("global_atomic_cmpswap v6, v[2:3], s[10:11]"), {3, 0, 9, 4}, 3},
    {"gfx1030", IN_GLOBAL("global_atomic_fmin v6, v1, s[10:11]; global_atomic_csub v5, v6, v1, s[10:11] glc"), {0x4000'0000, 0x3f80'0000}, 0, 0x3f80'0000},
    {"gfx9(08|0a|4|5)|gfx12", IN_GLOBAL("global_atomic_pk_add_f16 v6, v1, s[10:11]"), {0x3c00'4000, 0x3c00'3c00}, 0x4000'4200},
    {"gfx94|gfx95|gfx12", IN_GLOBAL("global_atomic_pk_add_bf16 v6, v1, s[10:11]"), {0x3f80'4000, 0x3f80'3f80}, 0x4000'4040},
    {"gfx12", IN_GLOBAL("global_atomic_cond_sub_u32 v5, v6, v1, s[10:11] th:TH_ATOMIC_RETURN"), {3, 4}, 3, 3},
    {kCdna, IN_GLOBAL("s_mov_b32 s12, 9; s_atomic_dec s12, s[10:11], 0 glc; v_mov_b32 v5, s12"), {3}, 2, 3},
    {kCdna, IN_GLOBAL("s_mov_b32 s12, 9; s_mov_b32 s13, 3; s_atomic_cmpswap s[12:13], s[10:11], 0; v_mov_b32 v5, s12"), {3}, 9, 9},
    {kFromCdna2, "v_mov_b32 v6, 0; global_atomic_add_f64 v6, v[0:1], s[10:11]; global_atomic_max_f64 v6, v[2:3], s[10:11]; "
            "global_load_dwordx2 v[4:5], v6, s[10:11]", {0, 0x4000'0000, 0, 0x3ff0'0000}, 0, 0x4000'0000},
};
// clang-format on

class MemoryInstructions : public testing::TestWithParam<Build> {};

TEST_P(MemoryInstructions, MoveTheBytesThatTheManualsName) { check_examples(kTransfers, GetParam()); }
TEST_P(MemoryInstructions, StopAtTheLimitOfABufferWithoutAFinding) { check_examples(kBuffers, GetParam()); }
TEST_P(MemoryInstructions, UpdateAtomically) { check_examples(kAtomics, GetParam()); }

INSTANTIATE_TEST_SUITE_P(, MemoryInstructions, testing::ValuesIn(every_instruction_set()),
                         testing::PrintToStringParamName());

TEST(HalfLoads, KeepTheOtherHalfWhereTheDeviceOrTheCodeHasNoEcc) {
  const auto load = [](const std::string& device, const std::string& target) {
    const Gpu gpu(device, compile("test/sim/wide_and_half.hip", {.target = target}));
    const auto word = gpu.device.upload(std::vector<uint32_t>{0x1234});
    gpu.run("load_high_half", {.groups = 1, .block = 1}, word);
    return word.download()[0];
  };
  EXPECT_EQ(load("gfx906", "gfx906"), 0x1234'0000U);
  EXPECT_EQ(load("gfx906:sramecc-", "gfx906"), 0x1234'beefU);
  EXPECT_EQ(load("gfx906", "gfx906:sramecc-"), 0x1234'beefU);
}

TEST(WideAccesses, AreNeverSeenHalfDone) {
  const Device device = Device::open("sim:gfx942", {.checks = Checks::bounds, .threads = 2});
  const Module module = device.load(compile("test/sim/wide_and_half.hip", {.target = "gfx942"}));
  for (const uint32_t block : {1U, 64U}) {
    const auto torn = device.zeros<uint32_t>(1), record = device.zeros<uint32_t>(4);
    const Queue queue = device.queue();
    queue.launch(module.kernel("publish"), {.groups = 64, .block = block}, torn, record);
    queue.wait();
    EXPECT_EQ(torn.download()[0], 0U);
  }
}

}  // namespace
}  // namespace aqlet::test
