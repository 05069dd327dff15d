// What the checkers find, what they say about it, and what they leave alone.
#include "gpu.hpp"
#include "marks.hpp"

namespace aqlet::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

constexpr const char* kFaulty = "test/sim/faulty.hip";

class Findings : public testing::TestWithParam<Build> {
 protected:
  Error finding(Errc code, std::string_view kernel, const Launch& launch, uint32_t n = 0) const {
    SCOPED_TRACE(kernel);
    return gpu.finding(code, kernel, launch, out, n);
  }

  const Gpu gpu{GetParam().target, compile(kFaulty, with_lines(GetParam()))};
  const Buffer<uint32_t> out = gpu.device.zeros<uint32_t>(512);
};

TEST_P(Findings, TooLittleDynamicLds) {
  const Error none = finding(Errc::lds_out_of_bounds, "fill_dynamic", {.groups = 1, .block = 64, .lds = 4});
  expect_numbers(none, {{"item_x", 1}, {"available", 4}, {"needed_dynamic_lds", 256}});

  const Error error = finding(Errc::lds_out_of_bounds, "fill_dynamic", {.groups = 3, .block = 64, .lds = 64});
  expect_numbers(error, {{"group_x", 0},
                         {"item_x", 16},
                         {"first_byte", 64},
                         {"last_byte", 67},
                         {"available", 64},
                         {"needed_dynamic_lds", 256},
                         {"count", 3 * 48},
                         {"line", line_marked(kFaulty, "fill")}});
  EXPECT_EQ(error.text("kernel"), "fill_dynamic");
  EXPECT_THAT(error.text("file"), EndsWith("faulty.hip"));
  EXPECT_THAT(error.text("instruction"), testing::ContainsRegex("^(ds|flat)_(write|store)_"));
  EXPECT_THAT(error.what(), HasSubstr("work-item (16, 0, 0) of work-group (0, 0, 0) writes LDS bytes 64-67"));
  EXPECT_THAT(error.what(), HasSubstr("256 bytes of dynamic LDS would have been enough"));

  EXPECT_EQ(gpu.findings("fill_dynamic", {.groups = 1, .block = 64, .lds = 0}, out, 0U).size(), 2U);
  finding(Errc::lds_out_of_bounds, "fill_dynamic", {.groups = 1, .block = 64, .lds = 255});
  gpu.run("fill_dynamic", {.groups = 1, .block = 64, .lds = 256}, out, 0U);
}

TEST_P(Findings, ExecutionGoesOnAndTheAdviceCoversEveryOverrun) {
  const Gpu bounds(GetParam().target, compile(kFaulty, with_lines(GetParam())), Checks::bounds);
  const auto words = bounds.device.zeros<uint32_t>(64);
  const auto errors = bounds.findings("two_overruns", {.groups = 1, .block = 64, .lds = 100}, words, 0U);
  ASSERT_EQ(errors.size(), 2U);
  for (const Error& error : errors) expect_numbers(error, {{"available", 116}, {"needed_dynamic_lds", 127 * 4}});
  EXPECT_EQ(words.download()[0], 8U);
  EXPECT_EQ(words.download()[63], 7U);
}

TEST_P(Findings, OtherLdsOverruns) {
  const Error below = finding(Errc::lds_out_of_bounds, "below_zero", {.groups = 1, .block = 8, .lds = 64}, 1);
  EXPECT_THAT(below.what(), HasSubstr("LDS bytes -4 to -1"));
  EXPECT_FALSE(below.number("needed_dynamic_lds"));
  const Error callee = finding(Errc::lds_out_of_bounds, "overrun_in_callee", {.groups = 1, .block = 1, .lds = 64}, 16);
  EXPECT_EQ(callee.text("function"), "store_through");
}

TEST_P(Findings, ARaceIsTheSameWhicheverWaveRunsFirst) {
  const Launch launch{.groups = 2, .block = 256};
  for (const uint32_t n : {0U, 1U}) {
    expect_numbers(finding(Errc::lds_race, "read_races", launch, n), {{"item_x", n ? 200 : 0},
                                                                      {"other_item_x", n ? 0 : 200},
                                                                      {"first_byte", 4},
                                                                      {"last_byte", 7},
                                                                      {"available", 8},
                                                                      {"count", 2},
                                                                      {"line", line_marked(kFaulty, "read")},
                                                                      {"other_line", line_marked(kFaulty, "write")}});
    expect_numbers(finding(Errc::lds_race, "one_byte_races", launch, n), {{"first_byte", 6}, {"last_byte", 6}});
    EXPECT_EQ(finding(Errc::lds_race, "cleared_while_counting", launch, n).text("other_access"), "updates");
    finding(Errc::lds_race, "written_after_the_flag", launch, n);
  }
  expect_numbers(finding(Errc::lds_race, "writes_race", launch), {{"first_byte", 0}, {"last_byte", 3}});
  finding(Errc::lds_race, "second_barrier_missing", launch, 2);
  // The first wave faults on what it has read before the other one has even started.
  const auto errors = gpu.findings("race_decides_address", launch, out, 0U);
  EXPECT_TRUE(std::any_of(errors.begin(), errors.end(), [](auto& error) { return error.code() == Errc::lds_race; }));
  gpu.run("second_barrier_missing", launch, out, 1U);
  gpu.run("writes_race", {.groups = 2, .block = 32}, out, 0U);
}

TEST_P(Findings, UninitialisedLdsIsReportedWhereItIsUsed) {
  const Launch launch{.groups = 1, .block = 128};
  const Error stored = finding(Errc::lds_uninitialised, "stored", launch, 100);
  expect_numbers(stored, {{"item_x", 100},
                          {"first_byte", 400},
                          {"last_byte", 403},
                          {"count", 28},
                          {"line", line_marked(kFaulty, "load")},
                          {"use_line", line_marked(kFaulty, "store")}});
  for (const auto& [kernel, use] : {std::pair("stored_as_float", "is stored"),
                                    {"copied_then_stored", "is stored"},
                                    {"decides_address", "decides an address"},
                                    {"decides_branch", "decides a branch"}}) {
    const Error error = finding(Errc::lds_uninitialised, kernel, launch, 100);
    EXPECT_EQ(error.text("use"), use);
    EXPECT_EQ(error.number("line"), line_marked(kFaulty, "load"));
    gpu.run(kernel, launch, out, 128U);
  }
  const Launch single{.groups = 1, .block = 1};
  finding(Errc::lds_uninitialised, "decides_scalar_branch", single);
  finding(Errc::lds_uninitialised, "never_cleared", launch);
  expect_numbers(finding(Errc::lds_uninitialised, "three_bytes_of_four", single),
                 {{"first_byte", 2}, {"last_byte", 2}});
  expect_numbers(finding(Errc::lds_uninitialised, "left_by_another_group", {.groups = 2, .block = 1}),
                 {{"group_x", 1}});
}

TEST_P(Findings, FaultsThatStopTheQueue) {
  const Launch single{.groups = 1, .block = 1};
  const Error overrun = finding(Errc::private_out_of_bounds, "private_overrun", single, 1000);
  expect_numbers(overrun, {{"line", line_marked(kFaulty, "private")},
                           {"available", gpu.module.kernel("private_overrun").info().private_size}});
  gpu.run("recursion", {.groups = 1, .block = 1, .stack = 8192}, out, 30U);
  EXPECT_EQ(out.download()[0], 30U * 31 / 2);
  EXPECT_THAT(finding(Errc::private_out_of_bounds, "recursion", {.groups = 1, .block = 1, .stack = 1024}, 30).what(),
              HasSubstr("dynamic stack"));

  expect_numbers(finding(Errc::trap, "traps", {.groups = 4, .block = 128}, 256), {{"group_x", 2}, {"count", 256}});
  expect_numbers(finding(Errc::global_out_of_bounds, "traps", {.groups = 5, .block = 128}, 1000),
                 {{"group_x", 4}, {"first_byte", 2048}, {"available", 2048}, {"count", 128}});
  EXPECT_EQ(finding(Errc::global_out_of_bounds, "wild_call", single, 4096).text("space"), "code");
  EXPECT_EQ(finding(Errc::global_out_of_bounds, "misaligned_atomic", single, 2).text("cause"), "misaligned");
}

TEST_P(Findings, CorrectCodeThatLooksWrongStaysClean) {
  const Gpu clean(GetParam().target, compile("test/sim/look_alikes.hip", GetParam()));
  const auto expect_one = [&](const char* kernel, size_t bytes, uint32_t block, auto... args) {
    SCOPED_TRACE(kernel);
    const auto result = clean.device.zeros<uint16_t>(bytes / 2);
    clean.run(kernel, {.groups = 1, .block = block}, result, args...);
    EXPECT_EQ(result.download()[0], 1U);
  };
  for (const char* kernel :
       {"hoisted_read", "masked_and_shifted_out", "unused_rubbish", "neighbouring_bytes", "everyone_writes_the_same",
        "flag_and_fences", "relay", "flag_in_global_memory", "last_one_sums", "spin_lock", "compare_and_swap_loop",
        "waves_that_end_early", "flat_and_indirect"})
    for (const uint32_t n : {0U, 1U}) expect_one(kernel, 12, 256, n);
  expect_one("twelve_bytes", 4, 1, 1U);
  expect_one("twenty_eight_bytes", 4, 1, 0U, 0U, 0U, 0U, 1U);
  expect_one("widened_loads", 6, 1, 0U);
}

INSTANTIATE_TEST_SUITE_P(, Findings, testing::ValuesIn(every_target({"-O2", "-O0"})),
                         testing::PrintToStringParamName());

TEST(Levels, NoneBehavesAsHardwareAndBoundsIgnoresRaces) {
  const Path code = compile(kFaulty, {.target = "gfx942"});
  const Gpu none("gfx942", code, Checks::none), bounds("gfx942", code, Checks::bounds);
  const auto out = none.device.zeros<uint32_t>(256);
  // LDS comes in blocks of 512 bytes, and beyond them reads give zero.
  none.run("two_overruns", {.groups = 1, .block = 128, .lds = 4}, out, 0U);
  EXPECT_EQ(out.download()[61], 8U);
  EXPECT_EQ(out.download()[62], 7U);
  bounds.run("writes_race", {.groups = 1, .block = 256}, bounds.device.zeros<uint32_t>(1), 0U);
}

TEST(Dirt, LdsDoesNotStartAsZeros) {
  const Gpu gpu("gfx942", compile(kFaulty, {.target = "gfx942"}), Checks::bounds);
  const auto out = gpu.device.zeros<uint32_t>(2);
  gpu.run("left_by_another_group", {.groups = 2, .block = 1}, out, 0U);
  EXPECT_THAT(out.download(), testing::ElementsAre(1, testing::Gt(1U)));
}

Error run_assembly(const std::string& target, const std::string& lines, Errc code) {
  const std::string source = R"(extern "C" __attribute__((global)) void k() { asm volatile(")" + lines + R"("); })";
  return Gpu(target, compile_text(source, ".hip", {.target = target})).finding(code, "k", {.groups = 1, .block = 1});
}

TEST(Unsupported, AnInstructionThatIsNotSimulatedSaysWhy) {
  const Error error = run_assembly("gfx942", "buffer_load_format_x v0, off, s[0:3], 0", Errc::unsupported_instruction);
  EXPECT_THAT(error.text("instruction"), testing::StartsWith("buffer_load_format_x"));
  EXPECT_THAT(error.what(), HasSubstr("formatted buffer accesses are not simulated"));
  run_assembly("gfx1100", "s_sethalt 1", Errc::trap);
}

TEST(Unsupported, BytesThatCrashTheDisassemblerOnlyEndTheLaunch) {
  for (const auto& [target, bytes] :
       {std::pair("gfx90a", ".long 0xe96d2e3e, 0xff720bc4"), {"gfx1030", ".long 0x0707caf9, 0x41928789"}})
    EXPECT_THAT(run_assembly(target, bytes, Errc::unsupported_instruction).what(), HasSubstr("is not a gfx"));
}

TEST(Unsupported, TheyCanBeListedWithoutRunning) {
  const Path code = compile_text(R"(
      extern "C" __attribute__((global)) void fine(int* p) { *p = 1; }
      extern "C" __attribute__((global)) void k() { asm volatile("ds_gws_barrier v0 gds\nds_gws_barrier v2 gds"); })",
                                 ".hip", {.target = "gfx1030"});
  const auto missing = unsupported_instructions(File::open(code).code_objects()[0], Target::parse("gfx1030"));
  ASSERT_EQ(missing.size(), 1U);
  EXPECT_EQ(missing[0].mnemonic, "ds_gws_barrier");
  EXPECT_EQ(missing[0].function, "k");
  EXPECT_EQ(missing[0].count, 2U);
}

// Hand-written, because a compiler leaves nothing between the two halves.
TEST(SplitBarrier, OnlyWhatPrecedesTheSignalIsOrdered) {
  const Gpu gpu("gfx1201", compile_text(R"(
      extern "C" __attribute__((global)) void k(unsigned* out, unsigned late) {
        __attribute__((shared)) volatile unsigned word;
        const unsigned item = __builtin_amdgcn_workitem_id_x();
        if (item == 0 && !late) word = 1;
        __builtin_amdgcn_s_barrier_signal(-1);
        if (item == 0 && late) word = 1;
        __builtin_amdgcn_s_barrier_wait(-1);
        out[item] = word;
      })",
                                        ".hip", {.target = "gfx1201"}));
  const auto out = gpu.device.zeros<uint32_t>(64);
  gpu.run("k", {.groups = 1, .block = 64}, out, 0U);
  gpu.finding(Errc::lds_race, "k", {.groups = 1, .block = 64}, out, 1U);
}

}  // namespace
}  // namespace aqlet::test
