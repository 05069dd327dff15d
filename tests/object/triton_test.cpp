#include <regex>

#include "aqlet/plan.hpp"
#include "harness/rocm.hpp"
#include "samples.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

const Target kGfx942{"gfx942"};
void* const kAligned = reinterpret_cast<void*>(0x1000);

class Triton : public testing::Test {
 protected:
  Path sample(const std::string& name) { return triton_sample("gfx942", name, dir_.path()); }
  void edit(const std::string& file, std::string_view from, std::string_view to) {
    write_file(dir_ / file, replaced(read_file(dir_ / file), from, to));
  }
  static LaunchPlan plan(const Path& path, const Launch& launch, const Args& args) {
    return plan_launch(File::open(path).code_objects()[0].kernels()[0], kGfx942, launch, args);
  }

  TempDir dir_;
};

TEST_F(Triton, TheJsonSuppliesTheBlockTheLdsAndTheScratchPointers) {
  const Path json = sample("rms");
  const LaunchPlan planned = plan(json, {.groups = 2}, {kAligned, kAligned, kAligned, 1024, 1e-5F});
  EXPECT_EQ(planned.block[0], 256);
  EXPECT_EQ(planned.lds.total, 16);
  ASSERT_EQ(planned.kernarg.size(), 48);
  EXPECT_EQ(value_at<uint64_t>(planned.kernarg, 32), 0);
  EXPECT_EQ(value_at<uint64_t>(planned.kernarg, 40), 0);
  expect_error(Errc::block_limit, [&] { plan(json, {.groups = 2, .block = 64}, {}); });
  expect_error(Errc::lds_missing, [&] { plan(json, {.groups = 2, .lds = 0}, {}); });
}

TEST_F(Triton, TheCodeObjectTakesTheJsonBesideItAndTheCallerMayPassTheScratchPointers) {
  const Path code = sample("rms").replace_extension(".hsaco");
  const LaunchPlan planned = plan(code, {.groups = 2}, {kAligned, kAligned, kAligned, 1024, 1e-5F});
  EXPECT_EQ(planned.lds.total, 16);
  EXPECT_EQ(plan(code, {.groups = 2}, {kAligned, kAligned, kAligned, 1024, 1e-5F, nullptr, nullptr}).kernarg,
            planned.kernarg);
  for (const size_t size : {32, 48})
    EXPECT_EQ(plan(code, {.groups = 2}, Args::packed(planned.kernarg.data(), size)).kernarg, planned.kernarg);
  const auto one_more = [&] { plan(code, {.groups = 2}, {kAligned, kAligned, kAligned, 1024, 1e-5F, nullptr}); };
  EXPECT_THAT(expect_error(Errc::argument_count, one_more).what(), HasSubstr("5 expected, 6 given"));
}

TEST_F(Triton, WithoutItsJsonAKernelNeedsItsLdsAndItsScratchPointersGiven) {
  const Path json = sample("rms"), code = dir_ / "rms.hsaco";
  write_file(json, R"({"code_objects": []})");
  const Args all = {kAligned, kAligned, kAligned, 1024, 1e-5F, nullptr, nullptr};
  EXPECT_THAT(expect_error(Errc::lds_missing, [&] { plan(code, {.groups = 2, .block = 256}, all); }).what(),
              HasSubstr("NAME.json"));
  EXPECT_EQ(plan(code, {.groups = 2, .block = 256, .lds = 16}, all).lds.total, 16);
  const auto launch = [&] { plan(code, {.groups = 2, .block = 256, .lds = 16}, {kAligned, kAligned, kAligned, 1, 1}); };
  EXPECT_THAT(expect_error(Errc::argument_count, launch).what(), HasSubstr("7 expected, 5 given"));
}

TEST_F(Triton, ItsCodeIsKnownByItsMarksAndOtherCodeIsNot) {
  const auto is_marked = [](const Path& code) {
    return File::open(code).code_objects()[0].kernels()[0].lacks_side_files;
  };
  const std::string rms = read_file(source_dir() / "tests/harness/triton/gfx942/rms.amdgcn");
  const std::string older = replaced(rms, ".uniform_work_group_size: 1", ".uniform_work_group_size: 0");
  const auto assembled = [](const std::string& text) { return compile_text(text, ".s", {.target = "gfx942"}); };
  EXPECT_TRUE(is_marked(assembled(rms)));
  EXPECT_FALSE(is_marked(assembled(older)));
  EXPECT_TRUE(is_marked(assembled(older + ".section .debug_str,\"MS\",@progbits,1\n.asciz \"triton\"\n")));
  EXPECT_FALSE(is_marked(cached_file(code_object(), ".hsaco")));
}

TEST_F(Triton, TheListOfTheCacheIsNamedAsTheWrongFile) {
  write_file(dir_ / "__grp__rms.json", R"({"child_paths": {"rms.hsaco": "/c/rms.hsaco", "rms.json": "/c/rms.json"}})");
  EXPECT_THAT(expect_error(Errc::bad_file, [&] { File::open(dir_ / "__grp__rms.json"); }).what(),
              HasSubstr("open rms.json"));
}

TEST_F(Triton, ABufferMustBeSmallWhereThatWasPromised) {
  const Path json = sample("scal");
  edit("scal.ttir", "!tt.ptr<f32> loc", "!tt.ptr<f32> {tt.pointer_range = 32 : i32} loc");
  const auto launch = [&](size_t size) {
    const detail::ArgView values[] = {detail::ArgView::of_buffer(kAligned, size), detail::view_of(true),
                                      detail::view_of(Arg::f16(1))};
    return plan(json, {.groups = 1}, detail::borrow(values));
  };
  EXPECT_EQ(value_at<void*>(launch(INT32_MAX).kernarg, 0), kAligned);
  EXPECT_EQ(expect_error(Errc::argument_value, [&] { launch(size_t{1} << 31); }).text("name"), "o");
  edit("scal.ttir", "{tt.pointer_range = 32 : i32}", "");
  EXPECT_EQ(value_at<void*>(launch(size_t{1} << 31).kernarg, 0), kAligned);
}

TEST_F(Triton, ElementsThatWouldBeMisreadAndHalvesThatOverflowAreRefused) {
  const auto* const floats = static_cast<const float*>(static_cast<const void*>(kAligned));
  EXPECT_THAT(expect_error(Errc::argument_type,
                           [&] { plan(sample("rms"), {.groups = 1}, {floats, kAligned, kAligned, 16, 1.0F}); })
                  .what(),
              HasSubstr("x) of kernel 'rms' is a pointer to f16 and was given a pointer to f32"));
  expect_error(Errc::argument_value, [&] { plan(sample("scal"), {.groups = 1}, {floats, true, 70000.0F}); });
}

TEST_F(Triton, TheTtirHasTypesAndPromisesChecked) {
  const Path json = sample("rms");
  const auto refusal = [&](Errc code, const Args& args) {
    return expect_error(code, [&] { plan(json, {.groups = 1}, args); });
  };
  const Error error = refusal(Errc::argument_value, {kAligned, kAligned, kAligned, 1000, 1e-5F});
  EXPECT_EQ(error.text("name"), "n");
  EXPECT_EQ(error.number("divisibility"), 16);
  EXPECT_EQ(
      refusal(Errc::argument_value, {kAligned, reinterpret_cast<void*>(0x1002), kAligned, 1024, 1e-5F}).text("name"),
      "w");
  EXPECT_EQ(refusal(Errc::argument_value, {kAligned, kAligned, kAligned, 1024, 16777217}).text("name"), "eps");
  EXPECT_EQ(refusal(Errc::argument_type, {kAligned, kAligned, kAligned, 1024.0F, 1.0F}).text("name"), "n");
}

TEST_F(Triton, AFloatBecomesAHalfOnlyWhereTheSignatureIsKnown) {
  const Path json = sample("scal");
  EXPECT_EQ(value_at<uint16_t>(plan(json, {.groups = 1}, {kAligned, true, 42.0F}).kernarg, 10), 0x5140);
  std::filesystem::remove(dir_ / "scal.ttir");
  const Error error = expect_error(Errc::argument_size, [&] { plan(json, {.groups = 1}, {kAligned, true, 42.0F}); });
  EXPECT_THAT(error.what(), HasSubstr("4 bytes given, 2 expected"));
  EXPECT_EQ(error.number("argument"), 2);
}

TEST_F(Triton, SideFilesOpenAsEditorsSaveThem) {
  const Path json = sample("mm");
  write_file(
      json,
      "\xef\xbb\xbf\r\n{\r\n\t\"shared\": 16384.0,\r\n\"target\": {\"warp_size\": 64}, \"profile_scratch_size\": 0,\r\n"
      "\"num_warps\": 4, \"name\": \"mm\"}\r\n");
  write_file(dir_ / "mm.ttir",
             "\xef\xbb\xbf" + std::regex_replace(read_file(dir_ / "mm.ttir"), std::regex("(\n|, (?=%))"), "$1\r\n"));
  const File file = File::open(json);
  const KernelInfo& kernel = file.kernel("mm", kGfx942);
  EXPECT_EQ(kernel.required_lds, 16384);
  EXPECT_EQ(kernel.args[3].name, "K");
  EXPECT_EQ(kernel.args[3].divisibility, 16);
}

TEST_F(Triton, ScratchThatIsUsedIsTheCallersToPass) {
  const Path json = sample("prn");
  edit("prn.json", "\"profile_scratch_size\": 0", "\"profile_scratch_size\": 64");
  EXPECT_EQ(expect_error(Errc::argument_count, [&] { plan(json, {.groups = 1}, {kAligned}); }).number("expected"), 3);
}

TEST_F(Triton, FilesThatDoNotFitAreRefusedWithTheCause) {
  const std::vector<std::array<const char*, 4>> cases = {
      {"scal.json", "\"shared\": 0", "\"shared\": -1", "\"shared\" should be"},
      {"scal.json", "\"num_warps\": 4", "\"num_warps\": \"4\"", "\"num_warps\" should be"},
      {"scal.json", "\"backend\": \"hip\"", "\"backend\": \"cuda\"", "cuda"},
      {"scal.json", "\"warp_size\": 64, \"waves", "\"warp_size\": 32, \"waves", "warp_size is 32"},
      {"scal.json", "\"kpack\": 1", "\"kpack\": ", "offset"},
      {"scal.ttir", "@scal", "@other", "another kernel"},
      {"scal.ttir", "%h: f16", "%h: f32", "'h' is f32"},
      {"scal.ttir", "%flag: i1", "flag", "%name: type"},
  };
  const Path json = sample("scal");
  for (const auto& [file, from, to, cause] : cases) {
    const std::string sound = read_file(dir_ / file);
    edit(file, from, to);
    EXPECT_THAT(expect_error(Errc::bad_file, [&] { File::open(json); }).what(), HasSubstr(cause));
    write_file(dir_ / file, sound);
  }
  std::filesystem::remove(dir_ / "scal.hsaco");
  EXPECT_THAT(expect_error(Errc::bad_file, [&] { File::open(json); }).what(), HasSubstr("scal.hsaco"));
}

TEST_F(Triton, SizeAndNestingAreLimited) {
  const Path json = sample("scal");
  const auto refusal = [&] { return expect_error(Errc::limit_exceeded, [&] { File::open(json); }); };
  edit("scal.json", "{", R"({"quoted": "\")" + std::string(100, '[') + R"(\\", )");
  EXPECT_NO_THROW(File::open(json));
  std::filesystem::resize_file(dir_ / "scal.ttir", (16 << 20) + 1);
  EXPECT_EQ(refusal().number("limit"), 16 << 20);
  std::filesystem::resize_file(json, (1 << 20) + 1);
  EXPECT_EQ(refusal().number("limit"), 1 << 20);
  write_file(json, R"({"\\": )" + std::string(100000, '['));
  EXPECT_EQ(refusal().number("offset"), 7 + 63);
}

}  // namespace
}  // namespace aqlet::test
