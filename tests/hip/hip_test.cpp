// HIP in both directions, on the real HIP of every release under test.
#include <nlohmann/json.hpp>

#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

Outcome run_scenarios(const Rocm& rocm, const Path& program, const std::string& scenarios, const Words& options = {},
                      const Environment& environment = {}) {
  const Path code = compile("test/runtime.hip", {.clang = rocm.major < 6 ? 15 : 22, .version = rocm.hip_version()});
  return exec(rocm, {build_hip_program({"tests/hip" / program}, rocm), scenarios, code}, Words{"--gpus", "2"} + options,
              environment);
}

void expect_to_pass(const Path& program, const std::string& scenarios, int status = 0, const Words& options = {}) {
  for (const Rocm& rocm : rocm_releases()) {
    const Outcome outcome = run_scenarios(rocm, program, scenarios, options);
    EXPECT_EQ(outcome.status, status) << rocm.name() << "\n" << outcome;
    EXPECT_THAT(outcome.out, EndsWith(scenarios.substr(scenarios.rfind(',') + 1) + ": ok\n"));
  }
}

void expect_inside_hip(const std::string& scenarios) { expect_to_pass("inside_hip.hip", scenarios); }

TEST(InsideHip, LaunchesGoThroughHipWithOurChecks) { expect_inside_hip("launch,variables,refusals,capture,c"); }
TEST(InsideHip, TheBridgeKeepsStreamOrderAndNothingElseDoes) {
  expect_inside_hip("order-by-signals,order-by-callbacks,batch");
  expect_to_pass("inside_hip.hip", "no-order-without-bridge", 1, {"--check", "launch-race"});
}
TEST(InsideHip, TheLastErrorAndTheCurrentDeviceStay) { expect_inside_hip("state"); }
TEST(InsideHip, StartUpAndShutdownWorkInEitherOrder) {
  expect_inside_hip("first");
  expect_inside_hip("last");
}

TEST(Streams, WhatHipOrdersIsNoRace) { expect_to_pass("streams.hip", "ordered,null-stream,graph"); }
TEST(Streams, AKernelRacesWithAnotherStreamsKernelCopyOrFill) {
  for (const Rocm& rocm : rocm_releases())
    for (const char* writer : {"kernel", "copy", "fill"}) {
      const Outcome outcome = run_scenarios(rocm, "streams.hip", writer);
      EXPECT_EQ(outcome.status, 1) << rocm.name() << ", " << writer << "\n" << outcome;
      EXPECT_THAT(outcome.err, AllOf(HasSubstr("error[launch-race]"), HasSubstr("; 1 finding")));
    }
}

TEST(Porting, AFunctionKeepsItsTypesAndAGraphBecomesARecording) { expect_to_pass("porting.hip", "function,graph"); }
TEST(Porting, WhatIsRememberedSurvivesADeviceReset) { expect_to_pass("porting.hip", "reset"); }

TEST(Porting, APacketAsksNoMoreOfTheGpuThanHipsDoes) {
  for (const Rocm& rocm : rocm_releases()) {
    for (const std::string& target : rocm.major < 6 ? Words{"gfx90a"}
                                     : full_run()   ? rocm.targets()
                                                    : Words{"gfx90a", "gfx942"}) {
      SCOPED_TRACE(rocm.name() + ", " + target);
      const TempDir dir;
      const Outcome outcome = exec(rocm, {build_hip_program({"tests/hip/porting.hip"}, rocm, target), "packets"},
                                   {"--target", target, "--trace", dir / "trace.json"});
      ASSERT_EQ(outcome.status, 0) << outcome;
      EXPECT_THAT(outcome.out, HasSubstr(target == "gfx942" || target == "gfx950" ? "device memory" : "host memory"));
      std::vector<unsigned> hips, ours;
      const auto trace = nlohmann::json::parse(read_file(dir / "trace.json"));
      for (const auto& event : trace["traceEvents"])
        if (const std::string name = event["name"]; name.find("from_") != std::string::npos)
          (name.find("from_hip") != std::string::npos ? hips : ours).push_back(event["args"]["header"]);
      ASSERT_TRUE(hips.size() == 8 && ours.size() == 8);
      // On gfx12, HIP acquires at system scope only from 7 on, and aqlet does so on every release.
      const auto scopes = target == "gfx1201" && rocm.major < 7 ? std::vector{11} : std::vector{9, 11};
      // The first of each may follow the host's writes.
      for (size_t i = 1; i < ours.size(); ++i)
        for (const int scope : scopes) EXPECT_LE(ours[i] >> scope & 3, hips[i] >> scope & 3) << i << ", bit " << scope;
    }
  }
}

TEST(BesideHip, DropsCapturesAndOtherLoadersLoseNothing) {
  expect_to_pass("beside_hip.hip", "dropped,foreign-image,legacy,graph,pending");
}
TEST(BesideHip, AModuleIsNeverMistakenForAnotherCopy) {
  for (const char* scenario : {"beside-aqlet", "beside-hip", "graph"}) expect_to_pass("reloading.hip", scenario);
}
TEST(BesideHip, ABatchGivesHipsResultOrAnError) { expect_to_pass("beside_hip.hip", "open-batch,turns"); }
TEST(BesideHip, AStreamMayAskToOutliveAFailedBatch) { expect_to_pass("beside_hip.hip", "recover", 1); }
TEST(BesideHip, APartitionIsNeverMistakenForAnother) {
  expect_to_pass("beside_hip.hip", "partitions", 0, {"--driver", "partitions"});
}

TEST(BesideHip, AProgramThatChecksOnlyHipLearnsOfEveryFailure) {
  for (const Rocm& rocm : rocm_releases()) {
    for (const std::string scenario : {"own-fault", "batch-trap", "batch-fault", "batch-reset"}) {
      // ROCr 5 does not listen for resets.
      if (scenario == "batch-reset" && rocm.major < 6) continue;
      const Outcome outcome =
          run_scenarios(rocm, "beside_hip.hip", scenario,
                        scenario == "batch-reset" ? Words{"--inject", "reset-at:nothing"} : Words{});
      SCOPED_TRACE(testing::Message() << rocm.name() << ", " << scenario << "\n" << outcome);
      EXPECT_THAT(outcome.err, testing::Not(HasSubstr("not true")));
      if (scenario == "batch-trap")
        EXPECT_THAT(outcome.err, AllOf(HasSubstr("in flight, oldest first: trap"), HasSubstr("the process ends")));
      else
        EXPECT_THAT(outcome.out + outcome.err, testing::ContainsRegex("HIP tells|Memory access fault|HW Exception"));
    }
  }
}

TEST(BesideHip, TheVersionDoesNotComeFromTheFileName) {
  const TempDir dir;
  std::filesystem::copy(output_of({"sh", "-c", "printf %s $(realpath $(g++ -print-file-name=libamdhip64.so))"}),
                        dir / "libamdhip64.so");
  EXPECT_THAT(exec({}, {aqlet_command(), "doctor"}, {}, {{"LD_PRELOAD", dir / "libamdhip64.so"}}).out,
              testing::ContainsRegex("HIP 5\\.2\\.[0-9]+ at " + dir.path().string()));
}

TEST(BesideHip, AKernelIsTheCopyThatHipHasRegistered) {
  for (const Rocm& rocm : rocm_releases()) {
    const auto unit = [&](const char* number) {
      return compile_hip_unit("tests/hip/namesakes.hip", rocm, "gfx90a", {std::string("-DUNIT=") + number});
    };
    const Path library = link_hip_program({unit("2")}, rocm, {"-shared"});
    const Outcome outcome = exec(rocm, {link_hip_program({unit("0"), unit("1"), library}, rocm), "copies"});
    EXPECT_EQ(outcome.out, "copies: ok\n") << rocm.name() << "\n" << outcome;
  }
}

Outcome run_unmodified(const Rocm& rocm, const std::string& scenarios, const Words& options = {},
                       const std::string& target = "gfx90a") {
  return exec(rocm, {build_hip_program({"tests/hip/unmodified.hip"}, rocm, target, {"-gline-tables-only"}), scenarios},
              options + Words{"--target", target});
}

std::string place_of(const std::string& comment) {
  const std::string source = read_file(source_dir() / "tests/hip/unmodified.hip");
  return "unmodified.hip:" +
         std::to_string(1 + std::count(source.begin(), source.begin() + source.find(comment), '\n'));
}

TEST(OnAqlet, AnUnmodifiedProgramRunsOnEveryTargetThatItsRocmKnows) {
  for (const Rocm& rocm : rocm_releases()) {
    for (const std::string& target : rocm.targets()) {
      const Outcome outcome = run_unmodified(rocm, "memory,symbols,streams,scratch,gpus,hiprtc,printf",
                                             {"--gpus", "2", "--check", "all"}, target);
      EXPECT_EQ(outcome.status, 0) << rocm.name() << ", " << target << "\n" << outcome;
      EXPECT_THAT(outcome.out, EndsWith("the device says 42\nthe device says 42\nprintf: ok\n"));
      EXPECT_THAT(outcome.err, testing::Not(HasSubstr("warning")));
    }
  }
}

TEST(OnAqlet, FindingsHaveKernelNamesSourceLinesAndExactBounds) {
  for (const Rocm& rocm : rocm_releases()) {
    const auto finding = [&](const char* scenario, const char* checks = "bounds") {
      const Outcome outcome = run_unmodified(rocm, scenario, {"--check", checks});
      EXPECT_EQ(outcome.status, 1) << rocm.name() << "\n" << outcome;
      return outcome.err;
    };
    EXPECT_THAT(finding("overrun"), AllOf(HasSubstr("error[global-out-of-bounds]"), HasSubstr("write_at"),
                                          HasSubstr("100 bytes"), HasSubstr(place_of("the global finding"))));
    EXPECT_THAT(finding("freed"), AllOf(HasSubstr("error[global-out-of-bounds]"), HasSubstr("free")));
    EXPECT_THAT(finding("lds"),
                AllOf(HasSubstr("error[lds-out-of-bounds]"), HasSubstr("512"), HasSubstr(place_of("the LDS finding"))));
    EXPECT_THAT(finding("race", "all"), HasSubstr("error[lds-race]"));
    EXPECT_THAT(finding("assert"), AllOf(HasSubstr("error[trap]"), HasSubstr("value == 1")));
    EXPECT_EQ(run_unmodified(rocm, "overrun,lds", {"--check", "none"}).status, 0) << "hardware hides both";
  }
}

TEST(OnAqlet, TheTraceHasEachDispatch) {
  const TempDir dir;
  ASSERT_EQ(run_unmodified({}, "streams", {"--trace", dir / "trace.json"}).status, 0);
  const auto trace = nlohmann::json::parse(read_file(dir / "trace.json"));
  int increments = 0;
  for (const auto& event : trace["traceEvents"]) {
    if (event["name"] != "_Z9incrementPi") continue;
    ++increments;
    EXPECT_EQ(event["ph"], "X");
    EXPECT_GT(event["dur"], 0);
  }
  EXPECT_EQ(increments, 31);
}

}  // namespace
}  // namespace aqlet::test
