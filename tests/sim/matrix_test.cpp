// MFMA and WMMA. The layouts are spelled out for each instruction, as AMD's Matrix Instruction Calculator gives them.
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
    {kCdna, "v_mfma_f32_32x32x8f16", "", kF16, kF32, 32, 8, 1, 2, 16, split_depth<32, 4>, out32},
    {kCdna, "v_mfma_f32_32x32x1f32", "", kF32, kF32, 32, 1, 2, 1, 32, split_blocks<32>, out32},
    {kCdna, "v_mfma_f32_16x16x4f32", "", kF32, kF32, 16, 4, 1, 1, 4, split_depth<16, 1>, out16},
    {kCdna, "v_mfma_f32_16x16x4bf16_1k", "", kBf16, kF32, 16, 4, 4, 2, 16, split_blocks<16>, out16},
    {kCdna, "v_mfma_i32_4x4x4i8", "", kInt<8>, kInt<32>, 4, 4, 16, 1, 4, split_blocks<4>, out4},
    {kCdna, "v_mfma_f64_16x16x4f64", "", kF64, kF64, 16, 4, 1, 2, 8, split_depth<16, 1>, [](int, int i, int j) { return Place{j + 16 * (i % 4), i / 4}; }},
    {kCdna, "v_mfma_f64_4x4x4f64", "", kF64, kF64, 4, 4, 4, 2, 2, [](int b, int i, int k) { return Place{i + 4 * b + 16 * k, 0}; },
     [](int b, int i, int j) { return Place{j + 4 * b + 16 * i, 0}; }},
    {"gfx90a", "v_mfma_f32_16x16x8bf16", "", kBf16, kF32, 16, 8, 1, 1, 4, split_depth<16, 2>, out16},
    {"gfx942", "v_mfma_f32_32x32x4_xf32", "", kF32, kF32, 32, 4, 1, 2, 16, split_depth<32, 2>, out32},
    {"gfx94|gfx95", "v_mfma_i32_16x16x32_i8", "", kInt<8>, kInt<32>, 16, 32, 1, 2, 4, split_depth<16, 8>, out16},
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
    if (format.bits == 64) words[word + 1] = format.encode(value) >> 32;
  }

  std::vector<uint32_t> words = std::vector<uint32_t>(kLanes * kWordsPerLane);
};

std::vector<uint32_t> multiply(const Build& build, const Layout& layout, const Image& a, const Image& b,
                               const Image& c) {
  const std::string source = fmt::format(
      R"(
      using In = {};
      using Out = unsigned __attribute__((ext_vector_type({})));
      extern "C" __attribute__((global)) void k(const unsigned* a, const unsigned* b, unsigned* c) {{
        const unsigned at = {} * __builtin_amdgcn_workitem_id_x();
        asm("s_nop 3\n{} %0, %1, %2, %0 {}\ns_nop 15\ns_nop 3" : "+&v"(*(Out*)&c[at]) : "v"(*(const In*)&a[at]), "v"(*(const In*)&b[at]));
      }})",
      layout.in_words == 1 ? "unsigned" : fmt::format("unsigned __attribute__((ext_vector_type({})))", layout.in_words),
      layout.out_words, kWordsPerLane, layout.instruction, layout.modifiers);
  const Gpu gpu(build.target, compile_text(source, ".hip", build));
  const auto result = gpu.device.upload(c.words);
  gpu.run("k", {.groups = 1, .block = wave_size_of(build)}, gpu.device.upload(a.words), gpu.device.upload(b.words),
          result);
  return result.download();
}

// Small whole numbers, so that every format is exact. The two functions say which block's A and B each block uses.
void check(
    const Build& build, const Layout& layout, int (*a_of)(int) = [](int block) { return block; },
    int (*b_of)(int) = [](int block) { return block; }) {
  const auto value = [](int matrix, int block, int row, int column) {
    return static_cast<int>(std::minstd_rand(((matrix * 16 + block) * 64 + row) * 64 + column + 1)() / 64 % 7) - 3;
  };
  Image a, b, c, d;
  for (int block = 0; block < layout.blocks; ++block) {
    for (int i = 0; i < layout.side; ++i) {
      for (int k = 0; k < layout.depth; ++k) {
        // gfx11 wants a copy in each row of lanes.
        for (int copy = 0; copy < (build.target == "gfx1100" ? 4 : 1); ++copy) {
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
  EXPECT_TRUE(multiply(build, layout, a, b, c) == d.words) << build.target << " " << layout.instruction;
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

}  // namespace
}  // namespace aqlet::test
