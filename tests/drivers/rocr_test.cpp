// The HSA driver on the real ROCr of every release under test, which `aqlet exec` gives a virtual GPU.
#include <regex>

#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Outcome run_tests(const Rocm& rocm, const char* program, const std::string& filter, const Words& options = {},
                  Environment environment = {}) {
  environment["AQLET_TEST_DEVICE"] = "gpu:0";
  Outcome outcome = exec(rocm, {build_dir() / "tests/bin" / program, "--gtest_filter=" + filter},
                         Words{"--gpus", "3"} + options, environment);
  EXPECT_THAT(outcome.out, AllOf(testing::ContainsRegex("PASSED  . [1-9]"), testing::Not(HasSubstr("FAILED"))))
      << rocm.name() << ", " << filter << "\n"
      << outcome;
  return outcome;
}

void expect_no_finding(const Outcome& outcome) { EXPECT_EQ(outcome.status, 0) << outcome.err; }

TEST(Rocr, RunsTheRuntimeTests) {
  for (const Rocm& rocm : rocm_releases()) expect_no_finding(run_tests(rocm, "runtime_tests", "-Fatal*"));
}

TEST(Rocr, RunsTheTestsOfTheCInterface) {
  for (const Rocm& rocm : rocm_releases()) expect_no_finding(run_tests(rocm, "capi_tests", "C.*"));
}

TEST(Rocr, RunsTheConcurrentTests) {
  for (const Rocm& rocm : rocm_releases()) expect_no_finding(run_tests(rocm, "threads_tests", "*"));
}

TEST(Rocr, LaunchesOnEveryTargetThatItKnows) {
  for (const Rocm& rocm : rocm_releases())
    for (const std::string& target : rocm.targets())
      if (target != "gfx90a")
        expect_no_finding(run_tests(rocm, "runtime_tests",
                                    full_run() ? "-Fatal*" : "Launches.Portable*:Launches.Recursion*",
                                    {"--target", target}));
}

TEST(Rocr, RunsTheStressTest) {
  for (const Rocm& rocm : rocm_releases())
    run_tests(rocm, "stress_tests", "*", {}, {{"AQLET_STRESS_OPERATIONS", full_run() ? "300000" : "30000"}});
}

// From 1.13 on, a queue's errors take another route through ROCr.
TEST(Rocr, FaultsReachTheCallerAndDoNotAbortWithAnOldOrANewDriver) {
  for (const Rocm& rocm : rocm_releases()) {
    for (const char* driver : {"1.11", "1.14"}) {
      for (const char* tests : {"Fatal.AFailedAssert*:FatalFault.ATrap*:FatalFault.ABadPacket*", "FatalFault.AFault*",
                                "Fatal.DeviceMalloc*", "FatalFault.AMemoryFault*"})
        EXPECT_EQ(run_tests(rocm, "runtime_tests", tests, {"--driver", driver}).status, 1)
            << "exec reports the finding";
      run_tests(rocm, "on_rocr_tests", "*.AfterOneFault*", {"--driver", driver});
    }
    // ROCr 5 does not listen for resets.
    if (rocm.major >= 6) run_tests(rocm, "runtime_tests", "FatalReset.*", {"--inject", "reset-at:nothing"});
  }
}

TEST(Rocr, SharesTheProcessWithOthers) {
  const Path tool = build_dir() / "tests/bin/libcounting_tool.so";
  for (const Rocm& rocm : rocm_releases()) {
    expect_no_finding(run_tests(rocm, "on_rocr_tests", "*.Transfers*:*.Sharing*:*.ASecondCopy*"));
    run_tests(rocm, "on_rocr_tests", "*.ATool*", {}, {{"HSA_TOOLS_LIB", tool}, {"AQLET_TEST_TOOL", tool}});
  }
}

TEST(Rocr, ALinkWithoutAtomicsIsKnown) {
  const Words without = {"--driver", "no-atomics"};
  for (const Rocm& rocm : rocm_releases()) run_tests(rocm, "on_rocr_tests", "*.WithoutAtomics*", without);
  EXPECT_THAT(exec({}, {aqlet_command(), "doctor"}, without).out, HasSubstr("no PCIe atomics"));
}

// Only ROCr 7 reads the variable.
TEST(Rocr, TheRingMayLieInDeviceMemory) {
  run_tests(rocm_releases().back(), "runtime_tests", "Launches.BothRings*", {}, {{"HSA_ALLOCATE_QUEUE_DEV_MEM", "1"}});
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

TEST(Rocr, HipsVariablesChooseAmongWhatRocrShows) {
  const auto addresses = [](const Environment& environment) {
    const std::string out = exec({}, {aqlet_command(), "doctor"}, {"--gpus", "3"}, environment).out;
    const std::regex address("at 0000:0(\\d):");
    std::string buses;
    for (auto match = std::sregex_iterator(out.begin(), out.end(), address); match != std::sregex_iterator(); ++match)
      buses += (*match)[1];
    return buses;
  };
  EXPECT_EQ(addresses({{"HIP_VISIBLE_DEVICES", "2,0"}, {"CUDA_VISIBLE_DEVICES", "1"}}), "53");
  EXPECT_EQ(addresses({{"CUDA_VISIBLE_DEVICES", "1,7,0"}, {"ROCR_VISIBLE_DEVICES", "1,2"}}), "5");
  EXPECT_EQ(addresses({{"HIP_VISIBLE_DEVICES", "-1"}}), "");
}

}  // namespace
}  // namespace aqlet::test
