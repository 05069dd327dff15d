// MFMA and WMMA. The layouts are spelled out for each instruction, as AMD's Matrix Instruction Calculator gives them.
#include <fmt/ranges.h>

#include <random>

#include "snippets.hpp"

namespace aqlet::test {
namespace {

struct Format {
  unsigned bits;
  uint64_t (*encode)(int value);
};

constexpr Format kF64{64, [](int value) { return std::bit_cast<uint64_t>(static_cast<double>(value)); }};
constexpr Format kF32{32, [](int value) -> uint64_t { return std::bit_cast<uint32_t>(static_cast<float>(value)); }};
constexpr Format kF16{16, [](int value) -> uint64_t { return std::bit_cast<uint16_t>(static_cast<_Float16>(value)); }};
constexpr Format kBf16{16, [](int value) { return kF32.encode(value) >> 16; }};
// For whole numbers from -3 to 3. `One` is the code of 1.
template <unsigned Bits, unsigned MantissaBits, unsigned One>
constexpr Format kNarrow{Bits, [](int value) -> uint64_t {
                           constexpr unsigned kCodes[] = {0, One, One + (2 << MantissaBits) / 2,
                                                          One + (3 << MantissaBits) / 2};
                           return kCodes[std::abs(value)] | (value < 0) << (Bits - 1);
                         }};
constexpr Format kFp8 = kNarrow<8, 3, 0x38>, kBf8 = kNarrow<8, 2, 0x3c>, kFp8Fnuz = kNarrow<8, 3, 0x40>,
                 kFp6 = kNarrow<6, 3, 0x08>, kBf6 = kNarrow<6, 2, 0x0c>, kFp4 = kNarrow<4, 1, 0x2>;
template <unsigned Bits>
constexpr Format kInt{Bits, [](int value) { return static_cast<uint64_t>(value) & ((uint64_t{1} << Bits) - 1); }};

struct Place {
  int lane, item;
};

struct Layout {
  const char *targets, *instruction, *modifiers;
  Format in, out;
  int side, depth, blocks;
  // The registers of A and of B, and those of C.
  int in_words, out_words;
  // Of A[i][k], which is also that of B[k][i], and of C[i][j].
  Place (*input)(int block, int i, int k);
  Place (*output)(int block, int i, int j);
};

template <int Side, int Items>
Place split_depth(int /*block*/, int i, int k) {
  return {i + Side * (k / Items), k % Items};
}
template <int Side>
Place split_blocks(int block, int i, int k) {
  return {i + Side * block, k};
}
Place out32(int block, int i, int j) { return {j + 32 * (i / 4 % 2), 16 * block + 4 * (i / 8) + i % 4}; }
Place out16(int block, int i, int j) { return {j + 16 * (i / 4), 4 * block + i % 4}; }
Place out4(int block, int i, int j) { return {j + 4 * block, i}; }
Place out_rdna4(int /*block*/, int i, int j) { return {j + 16 * (i / 8), i % 8}; }

// clang-format off
const Layout kLayouts[] = {
    {kFromCdna2, "v_mfma_f32_32x32x8f16", "", kF16, kF32, 32, 8, 1, 2, 16, split_depth<32, 4>, out32},
    {kFromCdna2, "v_mfma_f32_32x32x1f32", "", kF32, kF32, 32, 1, 2, 1, 32, split_blocks<32>, out32},
    {kFromCdna2, "v_mfma_f32_16x16x4f32", "", kF32, kF32, 16, 4, 1, 1, 4, split_depth<16, 1>, out16},
    {kFromCdna2, "v_mfma_f32_16x16x4bf16_1k", "", kBf16, kF32, 16, 4, 4, 2, 16, split_blocks<16>, out16},
    {kFromCdna2, "v_mfma_i32_4x4x4i8", "", kInt<8>, kInt<32>, 4, 4, 16, 1, 4, split_blocks<4>, out4},
    {kFromCdna2, "v_mfma_f64_16x16x4f64", "", kF64, kF64, 16, 4, 1, 2, 8, split_depth<16, 1>, [](int, int i, int j) { return Place{j + 16 * (i % 4), i / 4}; }},
    {kFromCdna2, "v_mfma_f64_4x4x4f64", "", kF64, kF64, 4, 4, 4, 2, 2, [](int b, int i, int k) { return Place{i + 4 * b + 16 * k, 0}; },
     [](int b, int i, int j) { return Place{j + 4 * b + 16 * i, 0}; }},
    {"gfx90a", "v_mfma_f32_16x16x8bf16", "", kBf16, kF32, 16, 8, 1, 1, 4, split_depth<16, 2>, out16},
    {"gfx942", "v_mfma_f32_32x32x4_xf32", "", kF32, kF32, 32, 4, 1, 2, 16, split_depth<32, 2>, out32},
    {"gfx94|gfx95", "v_mfma_i32_16x16x32_i8", "", kInt<8>, kInt<32>, 16, 32, 1, 2, 4, split_depth<16, 8>, out16},
    {"gfx942", "v_mfma_f32_32x32x16_fp8_fp8", "", kFp8Fnuz, kF32, 32, 16, 1, 2, 16, split_depth<32, 8>, out32},
    {"gfx950", "v_mfma_f32_16x16x32_bf8_bf8", "", kBf8, kF32, 16, 32, 1, 2, 4, split_depth<16, 8>, out16},
    {"gfx950", "v_mfma_f32_32x32x64_f8f6f4", "cbsz:3 blgp:3", kBf6, kF32, 32, 64, 1, 6, 16, split_depth<32, 32>, out32},
    {"gfx12.* wave32", "v_wmma_f32_16x16x16_fp8_fp8", "", kFp8, kF32, 16, 16, 1, 2, 8, split_depth<16, 8>, out_rdna4},
    {"gfx950", "v_mfma_f32_32x32x16_bf16", "", kBf16, kF32, 32, 16, 1, 4, 16, split_depth<32, 8>, out32},
    {"gfx950", "v_mfma_i32_16x16x64_i8", "", kInt<8>, kInt<32>, 16, 64, 1, 4, 4, split_depth<16, 16>, out16},
    {"gfx11.* wave32", "v_wmma_f32_16x16x16_bf16", "", kBf16, kF32, 16, 16, 1, 8, 8, split_blocks<16>, [](int, int i, int j) { return Place{j + 16 * (i % 2), i / 2}; }},
    {"gfx11.* wave32", "v_wmma_f16_16x16x16_f16", "op_sel:[0,0,1]", kF16, kF16, 16, 16, 1, 8, 8, split_blocks<16>,
     [](int, int i, int j) { return Place{j + 16 * (i % 2), i / 2 * 2 + 1}; }},
    {"gfx11.* wave64", "v_wmma_i32_16x16x16_iu8", "neg_lo:[1,1,0]", kInt<8>, kInt<32>, 16, 16, 1, 4, 4, split_blocks<16>,
     [](int, int i, int j) { return Place{j + 16 * (i % 4), i / 4}; }},
    {"gfx12.* wave32", "v_wmma_bf16_16x16x16_bf16", "", kBf16, kBf16, 16, 16, 1, 4, 4, [](int, int i, int k) { return Place{i + 16 * (k / 4 % 2), k / 8 * 4 + k % 4}; }, out_rdna4},
    {"gfx12.* wave32", "v_wmma_i32_16x16x32_iu4", "neg_lo:[1,1,0]", kInt<4>, kInt<32>, 16, 32, 1, 2, 8, split_depth<16, 16>, out_rdna4},
    {"gfx12.* wave64", "v_wmma_f32_16x16x16_f16", "", kF16, kF32, 16, 16, 1, 2, 4, split_depth<16, 4>,
     [](int, int i, int j) { return Place{j + 32 * (i / 4 % 2) + 16 * (i / 8), i % 4}; }},
};
// clang-format on

constexpr size_t kWordsPerLane = 32, kLanes = 64;

// The registers of one operand, lane by lane.
struct Image {
  void put(const Format& format, Place place, int value) {
    const size_t bit = size_t{format.bits} * place.item, word = place.lane * kWordsPerLane + bit / 32;
    words[word] |= static_cast<uint32_t>(format.encode(value) << bit % 32);
    if (bit % 32 + format.bits > 32) words[word + 1] |= format.encode(value) >> (32 - bit % 32);
  }

  std::vector<uint32_t> words = std::vector<uint32_t>(kLanes * kWordsPerLane);
};

struct Operand {
  int words;
  const Image& image;
};

// The first operand of `text` is the result too, and is returned.
std::vector<uint32_t> execute(const Build& build, const std::string& text, const std::vector<Operand>& operands) {
  std::vector<std::string> constraints;
  std::vector<uint32_t> all;
  for (const auto& [words, image] : operands) {
    const std::string type = words == 1 ? "unsigned" : fmt::format("Words<{}>", words);
    constraints.push_back(fmt::format(R"("{}"(*({}*)&own[{}]))", all.empty() ? "+&v" : "v", type, all.size()));
    all.insert(all.end(), image.words.begin(), image.words.end());
  }
  const std::string source = fmt::format(
      R"(template <int N> using Words = unsigned __attribute__((ext_vector_type(N)));
      extern "C" __attribute__((global)) void k(unsigned* all) {{
        unsigned* const own = all + {} * __builtin_amdgcn_workitem_id_x();
        asm("s_nop 3\n{}\ns_nop 15\ns_nop 3" : {} : {});
      }})",
      kWordsPerLane, text, constraints[0], fmt::join(std::span(constraints).subspan(1), ", "));
  const Gpu gpu(build.target, compile_text(source, ".hip", build));
  const auto buffer = gpu.device.upload(all);
  gpu.run("k", {.groups = 1, .block = wave_size_of(build)}, buffer);
  all = buffer.download();
  all.resize(operands[0].image.words.size());
  return all;
}

int value(int matrix, int block, int row, int column) {
  return static_cast<int>(std::minstd_rand(((matrix * 16 + block) * 128 + row) * 128 + column + 1)() / 64 % 7) - 3;
}

// Small whole numbers, so that every format is exact. The two functions say which block's A and B each block uses.
void check(
    const Build& build, const Layout& layout, int (*a_of)(int) = [](int block) { return block; },
    int (*b_of)(int) = [](int block) { return block; }) {
  Image a, b, c, d;
  for (int block = 0; block < layout.blocks; ++block) {
    for (int i = 0; i < layout.side; ++i) {
      for (int k = 0; k < layout.depth; ++k) {
        // gfx11 wants a copy in each row of lanes.
        for (int copy = 0; copy < (build.target.starts_with("gfx11") ? 4 : 1); ++copy) {
          a.put(layout.in, layout.input(block + copy, i, k), value(0, block, i, k));
          b.put(layout.in, layout.input(block + copy, i, k), value(1, block, k, i));
        }
      }
      for (int j = 0; j < layout.side; ++j) {
        int sum = value(2, block, i, j);
        c.put(layout.out, layout.output(block, i, j), sum);
        for (int k = 0; k < layout.depth; ++k) sum += value(0, a_of(block), i, k) * value(1, b_of(block), k, j);
        d.put(layout.out, layout.output(block, i, j), sum);
      }
    }
  }
  const std::string text = fmt::format("{} %0, %1, %2, %0 {}", layout.instruction, layout.modifiers);
  EXPECT_TRUE(execute(build, text, {{layout.out_words, c}, {layout.in_words, a}, {layout.in_words, b}}) == d.words)
      << build.target << " " << layout.instruction;
}

TEST(Matrices, EachLayoutMultiplies) {
  for (const Layout& layout : kLayouts) {
    int builds = 0;
    for (const Build& build : every_target())
      if (applies(layout.targets, build) && ++builds != 0) check(build, layout);
    EXPECT_GT(builds, 0) << layout.instruction;
  }
}

TEST(Matrices, BlocksCanShareTheirAAndTakeAnothersB) {
  const Layout layout{
      kCdna, "v_mfma_f32_16x16x1f32", "cbsz:1 abid:1 blgp:3", kF32, kF32, 16, 1, 4, 1, 16, split_blocks<16>, out16};
  check({.target = "gfx90a"}, layout, [](int block) { return block | 1; }, [](int block) { return (block + 1) % 4; });
}

// Whole bytes lie in two runs of 16, each of which the four groups of lanes share.
Place in_two_runs(int /*block*/, int i, int k) { return {i + 16 * (k / 16 % 4), k / 64 * 16 + k % 16}; }

TEST(Matrices, EachRunOf32HasItsOwnScales) {
  for (const auto& [format, number, words] : {std::tuple(kFp4, 4, 4), {kFp6, 2, 6}}) {
    Image a, b, c, d, a_scales, b_scales;
    const auto a_shift = [](int i, int run) { return (i + run) % 3; };
    const auto b_shift = [](int j, int run) { return j * run % 2; };
    for (int i = 0; i < 16; ++i) {
      for (int k = 0; k < 128; ++k) {
        a.put(kFp8, in_two_runs(0, i, k), value(0, 0, i, k));
        b.put(format, split_depth<16, 32>(0, i, k), value(1, 0, k, i));
        // Either scale alone would be beyond a float.
        a_scales.put(kInt<8>, {i + 16 * (k / 32), 1}, 252 + a_shift(i, k / 32));
        b_scales.put(kInt<8>, {i + 16 * (k / 32), 2}, 2 + b_shift(i, k / 32));
      }
      for (int j = 0; j < 16; ++j) {
        int sum = value(2, 0, i, j);
        c.put(kF32, out16(0, i, j), sum);
        for (int k = 0; k < 128; ++k)
          sum += value(0, 0, i, k) * value(1, 0, k, j) * (1 << (a_shift(i, k / 32) + b_shift(j, k / 32)));
        d.put(kF32, out16(0, i, j), sum);
      }
    }
    const std::string text = fmt::format(
        "v_mfma_scale_f32_16x16x128_f8f6f4 %0, %1, %2, %0, %3, %4 op_sel:[1,0,0] op_sel_hi:[0,1,0] blgp:{}", number);
    EXPECT_TRUE(execute({.target = "gfx950"}, text, {{4, c}, {8, a}, {words, b}, {1, a_scales}, {1, b_scales}}) ==
                d.words)
        << text;
  }
}

TEST(Matrices, ASparseRowNamesTwoColumnsInEveryFour) {
  struct Sparse {
    Build build;
    const char* text;
    Format in, out;
    // `stored` is the number of A's entries in a lane, and `set` that of its indices in their register.
    int depth, stored, set, b_words, out_words;
    Place (*b)(int block, int j, int k);
    Place (*output)(int block, int i, int j);
  };
  // clang-format off
  const Sparse cases[] = {
      {{.target = "gfx942"}, "v_smfmac_f32_16x16x32_f16 %0, %1, %2, %3 abid:2", kF16, kF32, 32, 4, 2, 4, 4, split_depth<16, 8>, out16},
      {{.target = "gfx942"}, "v_smfmac_i32_16x16x64_i8 %0, %1, %2, %3 cbsz:1 abid:1", kInt<8>, kInt<32>, 64, 8, 0, 4, 4, split_depth<16, 16>, out16},
      {{.target = "gfx950"}, "v_smfmac_f32_16x16x128_fp8_fp8 %0, %1, %2, %3", kFp8, kF32, 128, 16, 0, 8, 4, in_two_runs, out16},
      {{.target = "gfx1201"}, "v_swmmac_f32_16x16x32_bf8_bf8 %0, %1, %2, %3 index_key:1", kBf8, kF32, 32, 8, 1, 4, 8, split_depth<16, 16>, out_rdna4},
  };
  // clang-format on
  for (const Sparse& sparse : cases) {
    const auto index = [](int i, int entry) { return entry % 2 * 2 + (value(3, 0, i, entry) & 1); };
    Image a, b, c, d, indices;
    for (int i = 0; i < 16; ++i) {
      for (int k = 0; k < sparse.depth; ++k) b.put(sparse.in, sparse.b(0, i, k), value(1, 0, k, i));
      for (int entry = 0; entry < sparse.depth / 2; ++entry) {
        const Place place{i + 16 * (entry / sparse.stored), entry % sparse.stored};
        a.put(sparse.in, place, value(0, 0, i, entry));
        indices.put(kInt<2>, {place.lane, sparse.set * sparse.stored + place.item}, index(i, entry));
      }
      for (int j = 0; j < 16; ++j) {
        int sum = value(2, 0, i, j);
        c.put(sparse.out, sparse.output(0, i, j), sum);
        for (int entry = 0; entry < sparse.depth / 2; ++entry)
          sum += value(0, 0, i, entry) * value(1, 0, entry / 2 * 4 + index(i, entry), j);
        d.put(sparse.out, sparse.output(0, i, j), sum);
      }
    }
    EXPECT_TRUE(execute(sparse.build, sparse.text,
                        {{sparse.out_words, c}, {sparse.b_words / 2, a}, {sparse.b_words, b}, {1, indices}}) == d.words)
        << sparse.text;
  }
}

TEST(Matrices, OnlyGfx90aTakesDenormalHalvesForZero) {
  Image a, b, c;
  a.words[0] = 1;
  b.put(kF16, {0, 0}, 1);
  for (const std::string target : {"gfx90a", "gfx942"})
    EXPECT_EQ(execute({.target = target}, "v_mfma_f32_16x16x16f16 %0, %1, %2, %0", {{4, c}, {2, a}, {2, b}})[0],
              target == "gfx90a" ? 0 : std::bit_cast<uint32_t>(0x1p-24F));
}

TEST(Matrices, Gfx908SumsInAFileOfItsOwn) {
  constexpr Example kSum[] = {
      {kAll,
       "v_accvgpr_write_b32 a0, v0; v_mfma_f32_4x4x1f32 a[0:3], v1, v1, a[0:3]; v_accvgpr_read_b32 v4, a0",
       {0x3f80'0000, 0x4000'0000},
       0x40a0'0000}};
  check_examples(kSum, {.target = "gfx908"});
}

}  // namespace
}  // namespace aqlet::test
