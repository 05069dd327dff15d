#include <fmt/format.h>

#include <regex>

#include "aqlet/file.hpp"
#include "aqlet/plan.hpp"
#include "harness/errors.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

struct Shape {
  int block, vgprs, lds;
};

std::string kernel_text(size_t index, const Shape& shape) {
  return fmt::format(
      "@lds{0} = internal addrspace(3) global [{3} x i8] poison\n"
      "define amdgpu_kernel void @k{0}() \"amdgpu-flat-work-group-size\"=\"{1},{1}\" \"amdgpu-agpr-alloc\"=\"0\" {{\n"
      "  store volatile i8 0, ptr addrspace(3) @lds{0}\n"
      "  call void asm sideeffect \"\", \"~{{v{2}}}\"()\n"
      "  ret void\n}}\n",
      index, shape.block, shape.vgprs - 1, shape.lds);
}

// LLVM counts waves, not whole groups, and ignores the LDS granule. These shapes are where neither matters.
TEST(Occupancy, AgreesWithLlc) {
  for (const std::string target :
       {"gfx900", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1102", "gfx1201"}) {
    const int wave = target.size() == 6 ? 64 : 32;
    std::vector<Shape> shapes;
    for (const int vgprs : {4, 33, 41, 65, 97, 129, 200, 256}) shapes.push_back({4 * wave, vgprs, 4});
    for (const int lds : {5120, 10240, 20480, 40960, 61440})
      for (const int waves : {1, 2, 4, 8}) shapes.push_back({waves * wave, 4, lds});
    std::string text = "target triple = \"amdgcn-amd-amdhsa\"\n";
    for (size_t i = 0; i < shapes.size(); ++i) text += kernel_text(i, shapes[i]);

    const std::string assembly = output_of({"llc-22", "-mcpu=" + target, cached_file(text, ".ll"), "-o", "-"});
    const File file = File::open(compile_text(assembly, ".s", {.target = target}));
    const std::regex comment("; Occupancy: (\\d+)");
    auto reported = std::sregex_iterator(assembly.begin(), assembly.end(), comment);
    ASSERT_EQ(std::distance(reported, {}), shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i, ++reported)
      EXPECT_EQ(occupancy(file.kernel(fmt::format("k{}", i), {target}), {target}, shapes[i].block).waves_per_simd,
                std::stoi((*reported)[1]))
          << fmt::format("{}: block {}, {} VGPRs, {} bytes", target, shapes[i].block, shapes[i].vgprs, shapes[i].lds);
  }
}

TEST(Occupancy, NamesWhatLimitsIt) {
  KernelInfo kernel;
  const auto limit = [&](const char* target, uint64_t block, uint64_t lds) {
    return occupancy(kernel, {target}, block, lds).limited_by;
  };
  EXPECT_EQ(limit("gfx942", 256, 0), OccupancyLimit::waves);
  EXPECT_EQ(limit("gfx942", 256, 8193), OccupancyLimit::lds);
  EXPECT_EQ(limit("gfx900", 128, 0), OccupancyLimit::barriers);
  kernel.sgprs = 102;
  EXPECT_EQ(limit("gfx942", 256, 0), OccupancyLimit::sgprs);
  kernel.vgprs = 128;
  EXPECT_EQ(limit("gfx942", 256, 0), OccupancyLimit::vgprs);
  expect_error(Errc::lds_limit, [&] { limit("gfx942", 256, 65537); });
  expect_error(Errc::block_limit, [&] { limit("gfx942", 0, 0); });
}

TEST(Occupancy, TheMostDynamicLdsIsExact) {
  KernelInfo kernel;
  kernel.static_lds = 100;
  for (const Target& target : {Target{"gfx942"}, Target{"gfx950"}, Target{"gfx1100"}}) {
    for (const uint32_t groups : {2, 3, 7}) {
      const uint32_t most = max_dynamic_lds(kernel, target, groups);
      EXPECT_GE(occupancy(kernel, target, 64, most).groups_per_unit, groups);
      EXPECT_LT(occupancy(kernel, target, 64, most + 1).groups_per_unit, groups);
    }
  }
  EXPECT_EQ(max_dynamic_lds(kernel, {"gfx950"}), 163740);
  expect_error(Errc::lds_limit, [&] { max_dynamic_lds(kernel, {"gfx942"}, 200); });
}

TEST(Occupancy, AGroupThatNoUnitHoldsIsRefusedEverywhere) {
  struct Row {
    const char* target;
    uint32_t wave_size, vgprs;
    bool wgp_mode;
    uint32_t most;
  };
  for (const Row& row :
       {Row{"gfx90a", 64, 256, false, 512}, Row{"gfx942", 64, 512, false, 256}, Row{"gfx900", 64, 68, false, 768},
        Row{"gfx1030", 32, 256, true, 512}, Row{"gfx1030", 32, 256, false, 256}, Row{"gfx1100", 64, 256, true, 512}}) {
    KernelInfo kernel;
    kernel.wave_size = row.wave_size, kernel.vgprs = row.vgprs, kernel.wgp_mode = row.wgp_mode;
    const Target target{row.target};
    const auto launch = [&](Dim3 block) { return plan_launch(kernel, target, {.groups = 1, .block = block}, {}); };
    EXPECT_EQ(launch(row.most).block[0], row.most) << row.target;
    EXPECT_EQ(occupancy(kernel, target, row.most).groups_per_unit, 1);
    EXPECT_EQ(suggest_block_size(kernel, target), row.most);

    const Error error = expect_error(Errc::block_limit, [&] { launch(row.most + 1); });
    EXPECT_EQ(error.number("limit"), row.most);
    EXPECT_EQ(error.number("vgprs"), row.vgprs);
    expect_error(Errc::block_limit, [&] { occupancy(kernel, target, row.most + 1); });
    kernel.required_block = {32, 32, 1};
    EXPECT_EQ(expect_error(Errc::block_limit, [&] { launch({}); }).number("vgprs"), row.vgprs);
    expect_error(Errc::block_limit, [&] { suggest_block_size(kernel, target); });
  }
  KernelInfo kernel;
  kernel.private_size = 1 << 17;
  expect_error(Errc::private_limit, [&] { occupancy(kernel, {"gfx942"}, 64); });
}

TEST(Occupancy, TheSuggestedBlockKeepsTheMostItemsResident) {
  KernelInfo kernel;
  EXPECT_EQ(suggest_block_size(kernel, {"gfx942"}), 1024);
  EXPECT_EQ(suggest_block_size(kernel, {"gfx942"}, 0, 128), 512);
  kernel.vgprs = 168;
  EXPECT_EQ(suggest_block_size(kernel, {"gfx942"}), 768);
  kernel.required_block = {8, 4, 1};
  EXPECT_EQ(suggest_block_size(kernel, {"gfx942"}), 32);
}

}  // namespace
}  // namespace aqlet::test
