// The bounds of device variables, and what findings say of launches and buffers.
#include "gpu.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

class Variables : public testing::TestWithParam<Build> {
 protected:
  static Path code() {
    Build build = GetParam();
    build.flags.emplace_back("-g");
    return compile("test/sim/variables.hip", build);
  }

  const Gpu gpu{GetParam().target, code()};
  const Buffer<uint32_t> out = gpu.device.zeros<uint32_t>(128);
};

TEST_P(Variables, AnAccessThatRunsIntoANeighbourIsReportedAndNotMade) {
  const Error overrun = gpu.finding(Errc::global_out_of_bounds, "store", {.groups = 1, .block = 65}, out, 0);
  EXPECT_THAT(overrun.what(), HasSubstr("writes bytes 256-259 of the device variable 'middle', which has 256 bytes"));
  EXPECT_EQ(overrun.number("item_x"), 64);
  EXPECT_EQ(overrun.number("line"), 9);
  for (const char* neighbour : {"before", "after"})
    EXPECT_THAT(Buffer<uint32_t>(gpu.module.global(neighbour)).download(), testing::Each(0));

  // The group that strays runs before the one that shows which variable was meant.
  const Error underrun = gpu.finding(Errc::global_out_of_bounds, "load", {.groups = 2, .block = 32}, out, -32);
  EXPECT_THAT(underrun.what(), HasSubstr("reads bytes -128 to -125 of the device variable 'middle'"));
  EXPECT_EQ(underrun.number("count"), 32);
}

TEST_P(Variables, ALoneAccessToPaddingIsReported) {
  gpu.run("store_byte", {.groups = 1, .block = 1}, out, 2);
  EXPECT_EQ(gpu.finding(Errc::global_out_of_bounds, "store_byte", {.groups = 1, .block = 1}, out, 3).text("variable"),
            "three");
}

TEST_P(Variables, FoldedOffsetsAndChosenPointersAreNoFinding) {
  gpu.run("store", {.groups = 2, .block = 32}, out, 0);
  gpu.run("look_alikes", {.groups = 1, .block = 64}, out, 1);
  EXPECT_EQ(out.download().back(), 0);
  EXPECT_EQ(out.download()[63], 21);
}

TEST_P(Variables, AFindingNamesItsLaunchAndWhoAllocatedItsBuffer) {
  const Error error = gpu.finding(Errc::global_out_of_bounds, "load", {.groups = 1, .block = 4}, out.slice(126, 2), 5);
  EXPECT_EQ(error.number("launch"), 0);
  EXPECT_THAT(error.what(), HasSubstr("with (1, 1, 1) groups of (4, 1, 1)"));
  EXPECT_THAT(std::string(error.text("arguments")), testing::MatchesRegex("out=0x[0-9a-f]+, first=5"));
  EXPECT_THAT(error.text("allocated_function"), HasSubstr("Variables"));
}

INSTANTIATE_TEST_SUITE_P(Targets, Variables, testing::ValuesIn(every_target()), testing::PrintToStringParamName());

// The child must end by exit(), with no thread of another test.
TEST(Leak, ASimDeviceReportsTheBuffersThatOutliveEveryDestructor) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leak_with = [](Checks checks) {
    static const Device device = Device::open("sim:gfx90a", {.checks = checks});
    static const Buffer<uint8_t> freed_at_exit = device.zeros<uint8_t>(100);
    [[maybe_unused]] static const auto* volatile const leaked = new Buffer<uint8_t>(device.zeros<uint8_t>(4321));
    device.zeros<uint8_t>(200);
    std::exit(0);
  };
  EXPECT_EXIT(leak_with("bounds,leak"), testing::ExitedWithCode(0),
              "^aqlet: error.leak.: [^\n]* a buffer of 4321 bytes[^\n]*\n$");
  EXPECT_EXIT(leak_with(Checks::all), testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace aqlet::test
