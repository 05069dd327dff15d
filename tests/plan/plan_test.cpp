#include "aqlet/plan.hpp"

#include <cmath>

#include "aqlet/file.hpp"
#include "harness/bytes.hpp"
#include "harness/errors.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const Target kGfx942{"gfx942"};
void* const kPointer = reinterpret_cast<void*>(0x1122334455667700);

KernelInfo compiled(const char* source, const char* name, int version = 5) {
  return File::open(compile(source, {.target = "gfx942", .version = version})).kernel(name, kGfx942);
}

KernelInfo with_static_lds(uint32_t bytes) {
  KernelInfo kernel;
  kernel.name = "k";
  kernel.static_lds = bytes;
  return kernel;
}

Error refusal(Errc code, const KernelInfo& kernel, const Launch& launch, const Args& args = {}) {
  return expect_error(code, [&] { plan_launch(kernel, kGfx942, launch, args); });
}

TEST(Lds, StaticAndDynamicStaySeparate) {
  const Launch launch{.groups = 1, .block = 64, .lds = 256};
  EXPECT_EQ(plan_launch(with_static_lds(0), kGfx942, launch, {}).lds.total, 256);
  EXPECT_EQ(plan_launch(with_static_lds(64), kGfx942, launch, {}).lds.total, 320);
  EXPECT_EQ(plan_launch(with_static_lds(13), kGfx942, {.groups = 1, .block = 1, .lds = 1}, {}).lds.total, 14)
      << "the launcher pads nothing";
}

TEST(Lds, TheLimitIsOnTheSum) {
  const Launch launch{.groups = 1, .block = 64, .lds = 65536};
  const Error error = refusal(Errc::lds_limit, with_static_lds(1024), launch);
  EXPECT_THAT(error.what(), AllOf(HasSubstr("66560"), HasSubstr("65536"), HasSubstr("64512")));
  EXPECT_EQ(error.number("max_dynamic"), 64512);
  EXPECT_EQ(plan_launch(with_static_lds(1024), {"gfx950"}, launch, {}).lds.total, 66560);
  refusal(Errc::lds_limit, with_static_lds(1024), {.groups = 1, .block = 1, .lds = (uint64_t{1} << 32) - 1024});
  refusal(Errc::lds_limit, with_static_lds(1024), {.groups = 1, .block = 1, .lds = lds<double>(uint64_t{1} << 61)});
  refusal(Errc::lds_limit, with_static_lds(0), {.groups = 1, .block = 1, .lds = -1});
  refusal(Errc::lds_limit, with_static_lds(65537), {.groups = 1, .block = 1});
}

TEST(Lds, EachTargetHasItsOwnLimit) {
  for (const auto& [target, limit] :
       {std::pair{"gfx803", 65536}, {"gfx950", 163840}, {"gfx1100", 65536}, {"gfx1250", 327680}}) {
    const auto plan = [&, name = target](int bytes) {
      return plan_launch(with_static_lds(0), {name}, {.groups = 1, .block = 1, .lds = bytes}, {});
    };
    EXPECT_EQ(plan(limit).lds.total, limit);
    expect_error(Errc::lds_limit, [&, most = limit] { plan(most + 1); });
  }
}

TEST(Lds, AMisalignedBaseIsToldToACallerWhoStatesAType) {
  EXPECT_EQ(
      plan_launch(with_static_lds(12), kGfx942, {.groups = 1, .block = 1, .lds = lds<float>(4)}, {}).lds.dynamic_base,
      12);
  const Error error =
      refusal(Errc::lds_alignment, with_static_lds(12), {.groups = 1, .block = 1, .lds = lds<double>(4)});
  EXPECT_EQ(error.number("dynamic_base"), 12);
  EXPECT_EQ(error.number("alignment"), 8);
}

TEST(Lds, TheLayoutNoteIsCheckedAndNotGivenDiffersFromZero) {
  KernelInfo kernel = with_static_lds(16);
  kernel.lds_layout = {3, 16, {}};
  refusal(Errc::lds_missing, kernel, {.groups = 1, .block = 1});
  EXPECT_EQ(plan_launch(kernel, kGfx942, {.groups = 1, .block = 1, .lds = 0}, {}).lds.total, 16);
  kernel.lds_layout->dynamic_align = 32;
  EXPECT_THAT(refusal(Errc::bad_file, kernel, {.groups = 1, .block = 1, .lds = 4}).what(), HasSubstr("inconsistent"));
}

TEST(Lds, AStockKernelThatShowsItsNeedIsRefusedWithoutASize) {
  const File file = File::open(compile_text(R"(#include "device.h"
      extern __shared__ u32 tile[];
      KERNEL with() { tile[block_size()] = 1; }
      KERNEL without(u32* out) { *out = block_size(); })",
                                            ".hip", {.target = "gfx942"}));
  refusal(Errc::lds_missing, file.kernel("with", kGfx942), {.groups = 1, .block = 1});
  EXPECT_EQ(plan_launch(file.kernel("with", kGfx942), kGfx942, {.groups = 1, .block = 1, .lds = 0}, {}).lds.total, 0);
  EXPECT_EQ(plan_launch(file.kernel("without", kGfx942), kGfx942, {.groups = 1, .block = 1}, {kPointer}).lds.total, 0);

  const KernelInfo opencl = compiled(
      cached_file("kernel void k(local int* p) { p[__builtin_amdgcn_workgroup_size_x()] = 1; }", ".cl").c_str(), "k");
  ASSERT_THAT(opencl.args, testing::Contains(testing::Field(&ArgInfo::kind, ArgKind::hidden_dynamic_lds_size)));
  EXPECT_EQ(plan_launch(opencl, kGfx942, {.groups = 1, .block = 1}, {Arg::local(8)}).lds.total, 8);
}

TEST(Lds, LocalArgumentsAreAlignedAtLaunch) {
  const KernelInfo kernel = compiled("test/opencl.cl", "locals");
  const LaunchPlan plan =
      plan_launch(kernel, kGfx942, {.groups = 1, .block = 1}, {kPointer, Arg::local(3), local<double>(4)});
  EXPECT_EQ(value_at<uint32_t>(plan.kernarg, 8), kernel.static_lds);
  EXPECT_EQ(value_at<uint32_t>(plan.kernarg, 12), 32);
  EXPECT_EQ(plan.lds.total, 64);
  refusal(Errc::lds_limit, kernel, {.groups = 1, .block = 1},
          {kPointer, Arg::local(UINT64_MAX), Arg::local(UINT64_MAX)});
  refusal(Errc::lds_limit, kernel, {.groups = 1, .block = 1}, {kPointer, Arg::local(3), Arg::local(65536 - 31)});
  refusal(Errc::argument_type, kernel, {.groups = 1, .block = 1}, {kPointer, 3, Arg::local(8)});
  refusal(Errc::argument_type, compiled("test/runtime.hip", "store"), {.groups = 1, .block = 1}, {Arg::local(8), 1});
}

TEST(Kernarg, VersionFiveHasItsGeometryInHiddenArguments) {
  const Launch launch{.groups = 4, .block = 64};
  const LaunchPlan v5 = plan_launch(compiled("test/runtime.hip", "group_size"), kGfx942, launch, {kPointer, 7});
  std::string expected(272, '\0');
  expected = with_value_at(with_value_at(expected, 0, kPointer), 8, 7);
  expected = with_value_at(with_value_at(expected, 16, std::array{4, 1, 1}), 28, std::array<uint16_t, 3>{64, 1, 1});
  EXPECT_EQ(bytes_of(v5.kernarg), with_value_at<uint16_t>(expected, 80, 3));
  EXPECT_EQ(plan_launch(compiled("test/runtime.hip", "group_size", 4), kGfx942, launch, {kPointer, 7}).kernarg.size(),
            12);
}

TEST(Kernarg, HiddenArgumentsGoWhereTheMetadataSaysInAnyOrder) {
  KernelInfo kernel = with_static_lds(0);
  kernel.kernarg_size = 16;
  kernel.args = {{.kind = ArgKind::hidden_group_size_y, .offset = 0, .size = 2},
                 {.kind = ArgKind::hidden_block_count_x, .offset = 8, .size = 4}};
  const LaunchPlan plan = plan_launch(kernel, kGfx942, {.groups = {2, 3, 4}, .block = {5, 6, 7}}, {});
  EXPECT_EQ(bytes_of(plan.kernarg), with_value_at(with_value_at(std::string(16, '\0'), 0, 6), 8, 2));
}

TEST(Geometry, EachAxisHasItsOwnMostGroups) {
  KernelInfo kernel = with_static_lds(0);
  kernel.max_groups = {100, 3, 0};
  EXPECT_THAT(plan_launch(kernel, kGfx942, {.groups = {100, 3, 500}, .block = 1}, {}).items, ElementsAre(100, 3, 500));
  EXPECT_EQ(refusal(Errc::grid_limit, kernel, {.groups = {1, 4, 1}, .block = 1}).text("axis"), "y");
  EXPECT_EQ(refusal(Errc::grid_limit, kernel, {.groups = 101, .block = 1}).number("limit"), 100);
}

TEST(Geometry, GroupIdsOnYAndZHave16BitsFromGfx12On) {
  KernelInfo kernel = with_static_lds(0);
  kernel.max_groups = {0, 0, 100'000};
  const auto plan = [&](const char* target, const Launch& launch) { return plan_launch(kernel, {target}, launch, {}); };
  EXPECT_THAT(plan("gfx1100", {.groups = {1, 70'000, 70'000}, .block = 1}).items, ElementsAre(1, 70'000, 70'000));
  for (const char* target : {"gfx1201", "gfx1250", "gfx1310"}) {
    EXPECT_THAT(plan(target, {.groups = {70'000, 65'535, 65'535}, .block = 1}).items,
                ElementsAre(70'000, 65'535, 65'535));
    EXPECT_THAT(expect_error(Errc::grid_limit, [&] { plan(target, {.groups = {1, 65'536, 1}, .block = 1}); }).what(),
                testing::HasSubstr("65536 groups on axis y, but " + std::string(target) + " allows 65535"));
    EXPECT_THAT(expect_error(Errc::grid_limit, [&] { plan(target, {.items = {1, 1, 70'000}, .block = 1}); }).what(),
                testing::HasSubstr("70000 groups on axis z, but"));
  }
}

TEST(Kernarg, AllThreeFormsGiveTheSameBytes) {
  const KernelInfo kernel = compiled("test/opencl.cl", "shaped");
  struct alignas(16) Block {
    void* out;
    alignas(16) std::array<int, 4> vector;
    char last;
  } block;
  std::memset(static_cast<void*>(&block), 0xff, sizeof block);
  block.out = kPointer, block.vector = {1, 2, 3, 0}, block.last = 9;
  const void* const values[] = {&block.out, &block.vector, &block.last};
  const size_t sizes[] = {8, 16, 1};
  const auto bytes = [&](const Args& args) { return plan_launch(kernel, kGfx942, {.groups = 1}, args).kernarg; };

  const std::vector<std::byte> typed = bytes({block.out, block.vector, block.last});
  EXPECT_EQ(value_at<uint64_t>(typed, 8), 0) << "padding";
  EXPECT_EQ(value_at<int>(typed, 24), 3);
  EXPECT_EQ(bytes(Args::pointers(values, sizes, 3)), typed);
  EXPECT_EQ(bytes(Args::packed(&block, sizeof block)), typed);
  EXPECT_EQ(bytes(Args::packed(&block, 33)), typed);

  const size_t wrong[] = {8, 12, 1};
  refusal(Errc::argument_size, kernel, {.groups = 1}, Args::pointers(values, wrong, 3));
  refusal(Errc::argument_count, kernel, {.groups = 1}, Args::pointers(values, sizes, 2));
  refusal(Errc::argument_size, kernel, {.groups = 1}, Args::packed(&block, 32));
  refusal(Errc::argument_size, kernel, {.groups = 1}, Args::packed(&block, 49));
}

TEST(Kernarg, APointerDoesForAnEightByteValueButAFloatIsNoPointer) {
  KernelInfo kernel = with_static_lds(0);
  kernel.args = {{.kind = ArgKind::by_value, .offset = 0, .size = 8},
                 {.kind = ArgKind::global_buffer, .offset = 8, .size = 8}};
  kernel.kernarg_size = 16;
  EXPECT_EQ(
      value_at<void*>(plan_launch(kernel, kGfx942, {.groups = 1, .block = 1}, {kPointer, uint64_t{16}}).kernarg, 0),
      kPointer);
  EXPECT_EQ(refusal(Errc::argument_type, kernel, {.groups = 1, .block = 1}, {kPointer, 1.0}).number("argument"), 1);
  EXPECT_EQ(refusal(Errc::argument_size, kernel, {.groups = 1, .block = 1}, {1, nullptr}).number("argument"), 0);
}

TEST(Kernarg, ArgumentsThatOverlapMustAgree) {
  KernelInfo kernel = with_static_lds(0);
  kernel.args = {{.offset = 0, .size = 8}, {.offset = 4, .size = 4}};
  kernel.kernarg_size = 8;
  const Launch launch{.groups = 1, .block = 1};
  EXPECT_EQ(value_at<uint64_t>(plan_launch(kernel, kGfx942, launch, {0x700000001, 7}).kernarg, 0), 0x700000001);
  EXPECT_EQ(refusal(Errc::argument_value, kernel, launch, {0x700000001, 8}).number("argument"), 0);
}

TEST(Kernarg, AnEightBitFloatIsAValueOfItsSizeAndALocalBlockIsNone) {
  KernelInfo kernel = with_static_lds(0);
  kernel.args = {{.offset = 0, .size = 1}, {.offset = 8, .size = 8}};
  kernel.kernarg_size = 16;
  const Launch launch{.groups = 1, .block = 1};
  const Arg one(ValueType::f8e4m3, "\x38", 1);
  EXPECT_EQ(value_at<uint8_t>(plan_launch(kernel, kGfx942, launch, {one, 0.0}).kernarg, 0), 0x38);
  refusal(Errc::argument_type, kernel, launch, {one, Arg::local(8)});
  kernel.args[0].type = ValueType::f8e5m2fnuz;
  EXPECT_EQ(value_at<uint8_t>(plan_launch(kernel, kGfx942, launch, {one, 0.0}).kernarg, 0), 0x40);
  EXPECT_THAT(refusal(Errc::argument_value, kernel, launch, {Arg(ValueType::f8e4m3, "\x39", 1), 0.0}).what(),
              HasSubstr("is an f8e5m2fnuz and was given an f8e4m3, 1.125"));
  kernel.kernarg_size = 15;
  refusal(Errc::bad_file, kernel, launch);
}

TEST(Kernarg, SixteenBitFloatsRoundToNearestEven) {
  const auto bits = [](const Arg& arg) { return *static_cast<const uint16_t*>(arg.data()); };
  const std::vector<std::pair<double, uint16_t>> halves = {
      {0, 0},           {-0.0, 0x8000}, {1, 0x3c00},          {1 + 0x1p-11, 0x3c00}, {1 + 0x3p-11, 0x3c02},
      {0x1p-24, 1},     {0x1p-25, 0},   {0x1.ffcp-15, 0x400}, {65519.9, 0x7bff},     {65520, 0x7c00},
      {-1e300, 0xfc00}, {NAN, 0x7e00}};
  for (const auto& [value, expected] : halves) EXPECT_EQ(bits(Arg::f16(value)), expected) << value;
  EXPECT_EQ(bits(Arg::bf16(3.140625)), 0x4049);
  EXPECT_EQ(bits(Arg::bf16(1 + 0x1p-8)), 0x3f80);
  EXPECT_EQ(bits(Arg::bf16(1e39)), 0x7f80);
}

TEST(Geometry, AGridThatOverflowsThePacketIsRefused) {
  const Error error = refusal(Errc::grid_limit, with_static_lds(0), {.groups = 16777216, .block = 256});
  EXPECT_THAT(error.what(),
              AllOf(HasSubstr("axis x"), HasSubstr("4294967296"), HasSubstr("4294967295"), HasSubstr("16777215")));
  EXPECT_EQ(plan_launch(with_static_lds(0), kGfx942, {.groups = 16777215, .block = 256}, {}).items[0], 4294967040);
  for (const Launch& launch : std::vector<Launch>{{.groups = {1, -1}, .block = 1},
                                                  {.groups = {1, 1, 0}, .block = 1},
                                                  {.block = 1},
                                                  {.groups = 1, .items = 1, .block = 1},
                                                  {.items = uint64_t{1} << 32, .block = 1},
                                                  {.groups = uint64_t{1} << 56, .block = 256},
                                                  {.groups = {1, 2}, .block = 1, .dimensions = 1}})
    refusal(Errc::grid_limit, with_static_lds(0), launch);
}

TEST(Geometry, ABlockThatIsTooLargeNamesWhoseLimitItBreaks) {
  KernelInfo kernel = with_static_lds(0);
  EXPECT_THAT(refusal(Errc::block_limit, kernel, {.groups = 1, .block = 32 * 64}).what(),
              AllOf(HasSubstr("2048"), HasSubstr("32 waves of 64"), HasSubstr("device limit"), HasSubstr("1024")));
  kernel.max_block_size = 100;
  EXPECT_THAT(refusal(Errc::block_limit, kernel, {.groups = 1, .block = {11, 10}}).what(),
              HasSubstr("kernel's own limit is 100"));
  for (const Dim3& block : {Dim3(), Dim3(0), Dim3(1, 65537), Dim3(uint64_t{1} << 32, uint64_t{1} << 32)})
    refusal(Errc::block_limit, kernel, {.groups = 1, .block = block});
}

TEST(Geometry, ARequiredBlockIsTheDefaultAndTheOnlyChoice) {
  const KernelInfo kernel = compiled("test/opencl.cl", "shaped");
  EXPECT_THAT(plan_launch(kernel, kGfx942, {.groups = 2}, {kPointer, std::array<int, 4>(), 'x'}).items,
              ElementsAre(16, 4, 1));
  EXPECT_THAT(refusal(Errc::block_limit, kernel, {.groups = 1, .block = {4, 8}}).what(), HasSubstr("8x4x1"));
}

TEST(Geometry, PartialGroupsNeedAKernelThatAllowsThem) {
  KernelInfo kernel = compiled("test/runtime.hip", "group_size");
  const Launch launch{.items = {1000, 3}, .block = {256, 2}, .global_offset = {0, 0, 9}};
  EXPECT_EQ(refusal(Errc::non_uniform_grid, kernel, launch).number("rounded"), 1024);
  kernel.uniform_groups = false;
  const LaunchPlan plan = plan_launch(kernel, kGfx942, launch, {kPointer, 0});
  EXPECT_THAT((value_at<std::array<uint32_t, 3>>(plan.kernarg, 16)), ElementsAre(3, 1, 1)) << "full groups only";
  EXPECT_THAT((value_at<std::array<uint16_t, 3>>(plan.kernarg, 34)), ElementsAre(232, 1, 0));
  EXPECT_EQ(value_at<uint64_t>(plan.kernarg, 72), 9);
}

TEST(Stack, ADynamicStackIsAddedAndNeverClamped) {
  const KernelInfo v5 = compiled("test/runtime.hip", "recurse"), v4 = compiled("test/runtime.hip", "recurse", 4);
  const auto private_size = [](const KernelInfo& kernel, uint32_t stack) {
    return plan_launch(kernel, kGfx942, {.groups = 1, .block = 1, .stack = stack}, {kPointer, 1}).private_size;
  };
  ASSERT_TRUE(v5.dynamic_stack);
  EXPECT_EQ(private_size(v5, 0), v5.private_size + 16384);
  EXPECT_EQ(private_size(v5, 100'000), v5.private_size + 100'000);
  EXPECT_GT(private_size(v4, 0), 16384);
  EXPECT_EQ(expect_error(Errc::private_limit, [&] { private_size(v5, 1 << 17); }).number("limit"), 131056);
  EXPECT_EQ(private_size(compiled("test/runtime.hip", "store"), 4096), 0);
}

}  // namespace
}  // namespace aqlet::test
