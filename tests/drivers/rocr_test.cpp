// The HSA driver on the real ROCr of every release under test, which `aqlet exec` gives a virtual GPU.
#include <regex>

#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Outcome run_tests(const Rocm& rocm, const char* program, const std::string& filter,
                  const std::string& target = "gfx90a") {
  Outcome outcome = exec(rocm, {build_dir() / "tests/bin" / program, "--gtest_filter=" + filter},
                         {"--gpus", "2", "--target", target}, {{"AQLET_TEST_DEVICE", "gpu:0"}});
  EXPECT_THAT(outcome.out, AllOf(testing::ContainsRegex("PASSED  . [1-9]"), testing::Not(HasSubstr("FAILED"))))
      << rocm.name() << "\n"
      << outcome.err;
  return outcome;
}

TEST(Rocr, RunsTheRuntimeTests) {
  for (const Rocm& rocm : rocm_releases()) EXPECT_EQ(run_tests(rocm, "runtime_tests", "-Fatal*").status, 0);
}

TEST(Rocr, RunsTheTestsOfTheCInterface) {
  for (const Rocm& rocm : rocm_releases()) EXPECT_EQ(run_tests(rocm, "capi_tests", "C.*").status, 0);
}

TEST(Rocr, RunsTheConcurrentTests) {
  for (const Rocm& rocm : rocm_releases()) EXPECT_EQ(run_tests(rocm, "threads_tests", "*").status, 0);
}

TEST(Rocr, LaunchesOnEveryTargetThatItKnows) {
  for (const Rocm& rocm : rocm_releases())
    for (const std::string& target : rocm.targets())
      if (target != "gfx90a")
        EXPECT_EQ(
            run_tests(rocm, "runtime_tests", full_run() ? "-Fatal*" : "Launches.Portable*:Launches.Recursion*", target)
                .status,
            0)
            << target;
}

TEST(Rocr, FaultsReachTheCallerAndDoNotAbort) {
  for (const Rocm& rocm : rocm_releases())
    for (const char* test :
         {"Fatal.AFailedAssert*", "Fatal.DeviceMalloc*", "FatalFault.ATrap*", "FatalFault.AMemoryFault*"})
      EXPECT_EQ(run_tests(rocm, "runtime_tests", test).status, 1) << "exec reports the finding too";
}

TEST(Rocr, EachCallMayFail) {
  for (const Rocm& rocm : rocm_releases()) {
    const Outcome outcome = exec(rocm, {build_dir() / "tests/bin/hsa_failures", compile("test/runtime.hip")});
    std::smatch counts;
    ASSERT_TRUE(std::regex_search(outcome.out, counts, std::regex("(\\d+) calls of (\\d+) functions .* (\\d+) errors")))
        << outcome;
    EXPECT_GE(std::stoi(counts[2]), 20);
    // A few calls only ask about optional features, and an allocation is tried twice.
    EXPECT_GE(std::stoi(counts[3]), std::stoi(counts[1]) - 8);
  }
}

Words run_on(const char* device, const Path& code) {
  return {aqlet_command(), "run", code, "nothing", "--groups", "1", "--block", "1", "--device", device};
}

TEST(Rocr, TheReleaseUnderRocmPathIsTheOneLoaded) {
  for (const Rocm& rocm : rocm_releases()) {
    const Outcome outcome = exec(rocm, run_on("gpu:0", compile("test/runtime.hip", {.version = 6})));
    EXPECT_EQ(outcome.status, rocm.major < 6 ? 2 : 0) << outcome;
    if (rocm.major < 6)
      EXPECT_THAT(outcome.err,
                  AllOf(HasSubstr("v6"), HasSubstr("ROCr 1."), HasSubstr("v5"), HasSubstr("-mcode-object-version=5")));
  }
}

TEST(Rocr, VisibleDevicesAreRenumbered) {
  for (const Rocm& rocm : rocm_releases()) {
    const Environment one = {{"ROCR_VISIBLE_DEVICES", "2"}};
    EXPECT_THAT(exec(rocm, {aqlet_command(), "doctor"}, {"--gpus", "3"}, one).out,
                AllOf(HasSubstr("0000:05:00.0"), testing::Not(HasSubstr("gpu:1"))));
    const Outcome outcome = exec(rocm, run_on("gpu:1", compile("test/runtime.hip")), {"--gpus", "3"}, one);
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr("ROCR_VISIBLE_DEVICES"));
  }
}

}  // namespace
}  // namespace aqlet::test
