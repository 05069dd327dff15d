#include "aqlet/plan.hpp"
#include "samples.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

const Target kGfx90a{"gfx90a"};

TEST(Metadata, VersionsThreeToSixAreRead) {
  const Path source = cached_file("kernel void k(global int* p) { *p = 1; }", ".cl");
  const File v3 = File::open(cached_output({"clang-15", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx906:sramecc-:xnack+",
                                            "-mcode-object-version=3", "-nogpulib", source},
                                           {}));
  EXPECT_EQ(v3.code_objects()[0].version(), 3);
  EXPECT_EQ(v3.code_objects()[0].target().id(), "gfx906:sramecc-:xnack+");
  EXPECT_EQ(v3.code_objects()[0].kernels()[0].args[0].kind, ArgKind::global_buffer);

  for (const int version : {4, 5, 6}) {
    const File file = open_bytes(code_object("k", {.target = "gfx942:sramecc+", .version = version}));
    EXPECT_EQ(file.code_objects()[0].version(), version);
    EXPECT_EQ(file.code_objects()[0].target().id(), "gfx942:sramecc+");
    EXPECT_EQ(file.code_objects()[0].kernels()[0].kernarg_size, version == 4 ? 8 : 264);
  }
}

TEST(Metadata, NotesAreMergedAndTheDescriptorHasTheLastWord) {
  const Packed foreign = Packed::map({"custom.config", Packed::map({"x", Packed::array({1, "y"})})});
  const File file = open_bytes(with_notes(
      {metadata(
           {kernel_entry("a", {argument("by_value", 0, 8)}, 8, {".vgpr_count", 256, ".group_segment_fixed_size", 0})}),
       foreign, metadata({kernel_entry("b", {}, 0, {".workgroup_processor_mode", 1, ".max_num_work_groups_y", 7})})}));
  ASSERT_EQ(file.code_objects()[0].kernels().size(), 2);
  const KernelInfo& a = file.kernel("a", kGfx90a);
  EXPECT_EQ(a.vgprs, 304);
  EXPECT_EQ(a.static_lds, 13);
  EXPECT_EQ(a.kernarg_size, 8) << "the descriptor's is 0";
  EXPECT_EQ(file.kernel("b", kGfx90a).max_groups[1], 7);
}

TEST(Metadata, SectionHeadersAreNotNeeded) {
  const TempDir dir;
  output_of({"llvm-objcopy-22", "--strip-sections", compile("test/runtime.hip"), dir / "stripped"});
  EXPECT_EQ(File::open(dir / "stripped").kernel("reverse", kGfx90a).static_lds, 8);
}

TEST(Metadata, AnUnknownArgumentKindCanBeInspectedButNotLaunched) {
  const File file = open_bytes(with_notes({metadata({kernel_entry("a", {argument("hidden_novelty", 0, 8)}, 8)})}));
  EXPECT_THAT(expect_error(Errc::unsupported,
                           [&] { plan_launch(file.kernel("a", kGfx90a), kGfx90a, {.groups = 1, .block = 1}, {}); })
                  .what(),
              HasSubstr("hidden_novelty"));
}

TEST(Metadata, AnUnknownProcessorCanBeInspected) {
  const File file = open_bytes(replaced(with_value_at<uint8_t>(code_object(), 48, 0xfe), "--gfx90a", "--gfx99z"));
  EXPECT_EQ(file.code_objects()[0].target().id(), "gfx99z");
  EXPECT_EQ(file.code_objects()[0].kernels().size(), 1);
}

TEST(Metadata, ASegmentGrowsToHoldItsArguments) {
  const File file = open_bytes(with_notes({metadata(
      {kernel_entry("a", {argument("by_value", 0, 4), argument("by_value", 8, 8)}, 4, {".kernarg_segment_align", 24}),
       kernel_entry("b", {argument("hidden_group_size_x", 200, 4)}, 0)})}));
  const Launch launch{.groups = 1, .block = 7};
  EXPECT_THAT(values_of<uint64_t>(bytes_of(plan_launch(file.kernel("a", kGfx90a), kGfx90a, launch, {1, 2L}).kernarg)),
              testing::ElementsAre(1, 2));
  EXPECT_EQ(file.kernel("a", kGfx90a).kernarg_align, 32);
  EXPECT_EQ(value_at<uint32_t>(plan_launch(file.kernel("b", kGfx90a), kGfx90a, launch, {}).kernarg, 200), 7);
  expect_refusal(with_notes({metadata({kernel_entry("a", {argument("by_value", INT32_MAX, 4)}, 8)})}),
                 Errc::limit_exceeded);

  const File understated = open_bytes(replaced(code_object(), std::string("segment_size\xcd\x01\x08", 15),
                                               std::string("segment_size\xcd\x00\x08", 15)));
  EXPECT_EQ(understated.kernel("k", kGfx90a).kernarg_size, 264) << "the descriptor's";
}

TEST(Metadata, OneKernelsWrongArgumentsLeaveTheOthersUsable) {
  const std::vector<std::pair<std::vector<Packed>, std::string>> cases = {
      {{argument("hidden_queue_ptr", 0, 4)}, "gives 4 bytes to hidden_queue_ptr"},
      {{argument("hidden_grid_dims", 4, 2), argument("by_value", 0, 8)}, "overlap at offset 4"},
      {{argument("hidden_grid_dims", 0, 2), argument("hidden_grid_dims", 4, 2)}, "twice"},
  };
  for (const auto& [args, cause] : cases) {
    const File file = open_bytes(with_notes({metadata({kernel_entry("a", args, 8), kernel_entry("b", {}, 0)})}));
    const auto launch = [&](const char* name) {
      return plan_launch(file.kernel(name, kGfx90a), kGfx90a, {.groups = 1, .block = 1}, {});
    };
    EXPECT_THAT(expect_error(Errc::bad_file, [&] { launch("a"); }).what(), HasSubstr(cause));
    EXPECT_EQ(launch("b").lds.total, 13);
  }
}

TEST(Metadata, InconsistenciesAreNamedWithTheirOffset) {
  const std::vector<std::pair<Packed, std::string>> cases = {
      {kernel_entry("a", {Packed::map({".size", 4})}, 8), "without .value_kind"},
      {kernel_entry("a", {}, -1), "unsigned"},
      {kernel_entry("a", {Packed::map({".pointee_align", 24})}, 0), "power of two"},
      {kernel_entry("a", {}, 0, {".sgpr_count", int64_t{1} << 40}), "32 bits"},
      {kernel_entry("a", {}, 0, {".reqd_workgroup_size", Packed::array({1})}), "three numbers"},
      {kernel_entry("c", {}, 0), "no descriptor symbol 'c.kd'"},
      {Packed::map({".name", 1}), "should be a string"},
      {Packed::map({".name", "a"}), "without .name, .symbol"},
      {Packed::raw("\xc1"), "not MessagePack"},
  };
  for (const auto& [kernel, cause] : cases) {
    const Error error = expect_refusal(with_notes({metadata({kernel})}));
    EXPECT_THAT(error.what(), HasSubstr(cause));
    EXPECT_GT(error.number("offset"), 64) << error.what();
  }
  EXPECT_THAT(expect_refusal(with_notes({})).what(), HasSubstr(".amdgpu_metadata"));
}

}  // namespace
}  // namespace aqlet::test
