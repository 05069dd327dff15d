// Instructions that move values between lanes.
#include "snippets.hpp"

namespace aqlet::test {
namespace {

constexpr int kKeeps = -1, kZero = -2;

// v0 is 100 plus the lane, and v1 the lane. `source` says whose v0 ends up in a lane's v4.
struct Move {
  const char *targets, *code;
  int (*source)(int lane);
};

// Puts the lane's v0 into each byte of v[8:9], and the lane's offset in an array of such pairs into v6.
#define OWN_BYTES "v_lshlrev_b32 v6, 3, v1; v_perm_b32 v8, v0, v0, 0; v_mov_b32 v9, v8; "

// clang-format off
constexpr Move kMoves[] = {
    {kAll, "v_mov_b32_dpp v4, v0 quad_perm:[3,3,0,1]", [](int l) { return l / 4 * 4 + "\3\3\0\1"[l % 4]; }},
    {kAll, "v_mov_b32_dpp v4, v0 row_shl:3", [](int l) { return l % 16 < 13 ? l + 3 : kKeeps; }},
    {kAll, "v_mov_b32_dpp v4, v0 row_shr:2 bound_ctrl:1", [](int l) { return l % 16 >= 2 ? l - 2 : kZero; }},
    {kAll, "v_mov_b32_dpp v4, v0 row_ror:1 row_mask:0x6 bank_mask:0x9", [](int l) {
       return l < 16 || l >= 48 || (l % 16 >= 4 && l % 16 < 12) ? kKeeps : l % 16 ? l - 1 : l + 15; }},
    {kAll, "v_mov_b32_dpp v4, v0 row_mirror", [](int l) { return l / 16 * 16 + 15 - l % 16; }},
    {kAll, "v_mov_b32 v4, v0; v_max_u32_dpp v4, v4, v4 row_half_mirror", [](int l) { return std::max(l, l / 8 * 8 + 7 - l % 8); }},
    {kCdna, "v_mov_b32_dpp v4, v0 wave_shr:1", [](int l) { return l ? l - 1 : kKeeps; }},
    {kCdna, "v_mov_b32_dpp v4, v0 wave_rol:1", [](int l) { return (l + 1) % 64; }},
    {kCdna, "v_mov_b32_dpp v4, v0 row_bcast:15 row_mask:0xa", [](int l) { return l / 16 % 2 ? l / 16 * 16 - 1 : kKeeps; }},
    {kCdna, "v_mov_b32_dpp v4, v0 row_bcast:15", [](int l) { return l >= 16 ? l / 16 * 16 - 1 : l; }},
    {kCdna, "v_mov_b32_dpp v4, v0 row_bcast:31 row_mask:0xc", [](int l) { return l >= 32 ? 31 : kKeeps; }},
    {"gfx94|gfx95", "v_mov_b64_dpp v[4:5], v[0:1] row_newbcast:5", [](int l) { return l / 16 * 16 + 5; }},
    {kRdna, "v_mov_b32_dpp v4, v0 row_xmask:5", [](int l) { return l ^ 5; }},
    {kRdna, "v_mov_b32_dpp v4, v0 dpp8:[7,6,5,4,3,2,1,1]", [](int l) { return l / 8 * 8 + std::max(7 - l % 8, 1); }},

    // Lane 1 is inactive.
    {kAll, "s_bitset0_b32 exec_lo, 1; v_mov_b32_dpp v4, v0 quad_perm:[1,0,3,2]; s_bitset1_b32 exec_lo, 1", [](int l) { return l < 2 ? kKeeps : l ^ 1; }},
    {kRdna, "s_bitset0_b32 exec_lo, 1; v_mov_b32_dpp v4, v0 quad_perm:[1,0,3,2] fi:1; s_bitset1_b32 exec_lo, 1", [](int l) { return l == 1 ? kKeeps : l ^ 1; }},
    {kAll, "s_bitset0_b32 exec_lo, 1; ds_swizzle_b32 v4, v0 offset:swizzle(SWAP,1); s_bitset1_b32 exec_lo, 1", [](int l) { return l == 0 ? kZero : l == 1 ? kKeeps : l ^ 1; }},
    {kAll, "s_bitset0_b32 exec_lo, 0; v_readfirstlane_b32 s12, v0; s_bitset1_b32 exec_lo, 0; v_mov_b32 v4, s12", [](int) { return 1; }},
    {kAll, "s_bitset0_b32 exec_lo, 1; v_readlane_b32 s12, v0, 9; v_writelane_b32 v4, s12, 1; s_bitset1_b32 exec_lo, 1", [](int l) { return l == 1 ? 9 : kKeeps; }},

    {kAll, "ds_swizzle_b32 v4, v0 offset:swizzle(QUAD_PERM,2,2,1,0)", [](int l) { return l / 4 * 4 + "\2\2\1\0"[l % 4]; }},
    {kAll, "ds_swizzle_b32 v4, v0 offset:swizzle(BROADCAST,8,3)", [](int l) { return l / 8 * 8 + 3; }},
    {kAll, "ds_swizzle_b32 v4, v0 offset:swizzle(ROTATE,0,3)", [](int l) { return l / 32 * 32 + (l + 3) % 32; }},
    {"gfx9|gfx12.* wave64", "v_lshlrev_b32 v6, 2, v1; ds_bpermute_b32 v4, v6, v0 offset:20", [](int l) { return (l + 5) % 64; }},
    {"gfx1[01]|wave32", "v_lshlrev_b32 v6, 2, v1; ds_bpermute_b32 v4, v6, v0 offset:20", [](int l) { return l / 32 * 32 + (l + 5) % 32; }},
    {kAll, "v_or_b32 v6, 1, v1; v_lshlrev_b32 v6, 2, v6; ds_permute_b32 v4, v6, v0", [](int l) { return l % 2 ? l : kZero; }},
    {kRdna, "s_mov_b32 s12, 0x89abcdef; s_mov_b32 s13, 0x01234567; v_permlanex16_b32 v4, v0, s12, s13", [](int l) { return l ^ 31; }},
    {"gfx12", "v_permlane16_var_b32 v4, v0, v0", [](int l) { return l / 16 * 16 + (100 + l) % 16; }},
    {"gfx1[12].* wave64", "v_permlane64_b32 v4, v0", [](int l) { return l ^ 32; }},
    {"gfx950", "v_permlane16_swap_b32 v4, v0", [](int l) { return l / 16 % 2 ? l - 16 : kKeeps; }},
    {"gfx950", "v_permlane32_swap_b32 v0, v4", [](int l) { return l < 32 ? l + 32 : kKeeps; }},
    {kAll, "v_mov_b32 v4, 100; v_mbcnt_lo_u32_b32 v4, -1, v4; v_mbcnt_hi_u32_b32 v4, -1, v4", [](int l) { return l; }},

    // Through LDS, by lane number.
    {kAll, "s_mov_b32 m0, 16; ds_write_addtid_b32 v0; v_mov_b32 v6, 0; ds_read_b32 v4, v6 offset:28", [](int) { return 3; }},
    {"gfx9", "s_mov_b32 m0, 32; v_xor_b32 v6, 1, v1; v_lshlrev_b32 v6, 2, v6; global_store_dword v6, v0, s[10:11]; "
             "s_mov_b32 s12, s10; s_mov_b32 s13, s11; s_mov_b32 s14, -1; s_mov_b32 s15, 0; v_lshlrev_b32 v6, 2, v1; "
             "buffer_load_dword v6, s[12:15], 0 offen lds; ds_read_b32 v4, v6 offset:32", [](int l) { return l ^ 1; }},
    // Element 2 of each lane comes from the third row of four lanes.
    {"gfx950", "v_lshlrev_b32 v6, 3, v1; v_lshl_or_b32 v8, v0, 16, v0; v_mov_b32 v9, v8; ds_write_b64 v6, v[8:9]; "
               "ds_read_b64_tr_b16 v[8:9], v6; v_and_b32 v4, 0xffff, v9", [](int l) { return l / 16 * 16 + 8 + l % 16 / 4; }},
    // The last byte comes from the eighth row of two lanes, and the last nibble from the sixteenth lane.
    {"gfx950", OWN_BYTES "ds_write_b64 v6, v[8:9]; ds_read_b64_tr_b8 v[8:9], v6; v_lshrrev_b32 v4, 24, v9", [](int l) { return l / 16 * 16 + 14 + l % 16 / 8; }},
    {"gfx950", "v_lshlrev_b32 v6, 3, v1; v_mov_b32 v8, 0; v_lshlrev_b32 v9, 28, v1; ds_write_b64 v6, v[8:9]; ds_read_b64_tr_b4 v[8:9], v6; "
               "v_lshrrev_b32 v4, 28, v9; v_add_u32 v4, 100, v4", [](int l) { return l % 16 == 15 ? 15 : 0; }},
    // Element 5 spans two registers.
    {"gfx950", "v_lshlrev_b32 v6, 4, v1; v_mov_b32 v8, v1; v_mov_b32 v9, 0; v_mov_b32 v10, 0; ds_write_b96 v6, v[8:10]; ds_read_b96_tr_b6 v[8:10], v6; "
               "v_alignbit_b32 v4, v9, v8, 30; v_and_b32 v4, 63, v4; v_add_u32 v4, 100, v4", [](int l) { return l % 16 == 0 ? l + 5 : 0; }},
    // Eight lanes have a tile. In a wave64 the upper half takes the later rows of the lower half's tiles.
    {"gfx12.* wave32", OWN_BYTES "global_store_b64 v6, v[8:9], s[10:11]; global_load_tr_b64 v[8:9], v6, s[10:11]; v_bfe_u32 v4, v9, 8, 8", [](int l) { return l / 8 * 8 + 5; }},
    {"gfx12.* wave64", OWN_BYTES "global_store_b64 v6, v[8:9], s[10:11]; global_load_tr_b64 v8, v6, s[10:11]; v_bfe_u32 v4, v8, 8, 8", [](int l) { return l % 32 / 8 * 8 + l / 32 * 4 + 1; }},
    {"gfx12.* wave32", OWN_BYTES "v_lshlrev_b32 v6, 4, v1; v_mov_b32 v10, v8; v_mov_b32 v11, v8; global_store_b128 v6, v[8:11], s[10:11]; "
                       "global_load_tr_b128 v[8:11], v6, s[10:11]; v_lshrrev_b32 v4, 24, v10", [](int l) { return l / 8 * 8 + 5; }},
    // A buffer that adds the lane to its index has no limit on gfx9.
    {kCdna, "v_lshlrev_b32 v6, 3, v1; global_store_dword v6, v0, s[10:11] offset:8; s_mov_b32 s12, s10; s_or_b32 s13, s11, 0x80000; "
            "s_mov_b32 s14, 1; s_mov_b32 s15, 0x800000; buffer_load_dword v4, off, s[12:15], 0 offset:8", [](int l) { return l; }},
};
// clang-format on

class CrossLane : public testing::TestWithParam<Build> {};

TEST_P(CrossLane, ValuesComeFromTheLanesThatTheManualsName) {
  const Snippets<Move> snippets(kMoves, GetParam());
  std::vector<Registers> lanes(wave_size_of(GetParam()));
  for (uint32_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] = {100 + lane, lane, 0, 0, kUntouched};
  ASSERT_FALSE(snippets.rows.empty());
  for (size_t i = 0; i < snippets.rows.size(); ++i) {
    std::vector<int> got, expected;
    for (const Registers& out : snippets.run(i, lanes)) {
      expected.push_back(snippets.rows[i].source(static_cast<int>(got.size())));
      got.push_back(out[4] == kUntouched ? kKeeps : out[4] == 0 ? kZero : static_cast<int>(out[4] - 100));
    }
    EXPECT_EQ(got, expected) << snippets.rows[i].code;
  }
}

INSTANTIATE_TEST_SUITE_P(, CrossLane, testing::ValuesIn(every_target()), testing::PrintToStringParamName());

}  // namespace
}  // namespace aqlet::test
