#include <csignal>

#include "aqlet/simulator.hpp"
#include "fixture.hpp"
#include "harness/targets.hpp"

namespace aqlet::test {
namespace {

TEST_F(Conform, NoCaseFailsOnAnySimulatedTarget) {
  for (const Target& target : simulated_targets())
    if (is_widely_sampled(target.processor)) expect_sound(report(0, {"--device", "sim:" + target.id()}));
}

TEST_F(Conform, NoCaseFailsOnRocr) {
  for (const Rocm& rocm : rocm_releases()) {
    for (const std::string& target : full_run() ? rocm.targets() : Words{"gfx90a"}) {
      const Json json = report(0, {"--device", "gpu:0"}, {"exec", "--target", target, "--", aqlet_command()},
                               {{"ROCM_PATH", rocm.prefix}});
      expect_sound(json);
      EXPECT_THAT(json["libraries"].dump(),
                  testing::ContainsRegex(rocm.prefix.string() + "/[^\"]*/libhsa-runtime64.so.1.[0-9]"));
      EXPECT_EQ(names(json, "skip").contains("dispatch/packet/v6"), rocm.major < 6);
    }
  }
}

TEST_F(Conform, ThroughHipItFindsWhatHipDoesNotCheck) {
  for (const Rocm& rocm : rocm_releases()) {
    // HIP 5.2 crashes on an argument that is aligned to 256 bytes, which costs that one case.
    const std::string fault =
        rocm.major < 6 ? "kernarg/struct/aligned-256/v4" : "lds/limit/one-byte-more/static-plus-dynamic/v4";
    const Json json = report(1, {"--device", "sim:gfx90a", "--via", "hip", "--filter", "[dkl][ied]*/v4"}, {},
                             {{"ROCM_PATH", rocm.prefix}});
    EXPECT_THAT(names(json, "fail"), testing::ElementsAre(fault));
    EXPECT_GT(names(json, "pass").size(), 70);
    EXPECT_THAT(last_.out,
                HasSubstr(rocm.major < 6 ? "Segmentation fault" : "expected refused, actual accepted by HIP"));
  }
}

TEST_F(Conform, AFailureGivesTheLineThatRepeatsIt) {
  report(1, sim_ + Words{"--seed", "77", "--inject", "stale-kernarg", "--filter", "kernarg/fresh*/v4", "--hazardous",
                         "--timeout=2m"});
  const std::string first = last_.out;
  EXPECT_THAT(first, AllOf(HasSubstr(" --timeout 2m "), HasSubstr(" --hazardous "), Not(HasSubstr("--json"))));
  EXPECT_THAT(first, testing::ContainsRegex("expected [0-9]+, actual [0-9]+\n  rule: "));
  const size_t start = first.find("repeat: aqlet") + 13;
  EXPECT_EQ(run({"sh", "-c", aqlet_command().string() + first.substr(start, first.find('\n', start) - start)}).out,
            first);
  report(1, sim_ + Words{"--seed", "78", "--inject", "stale-kernarg", "--filter", "kernarg/fresh*/v4"});
  EXPECT_NE(last_.out.substr(0, start), first.substr(0, start));
}

TEST_F(Conform, ItsFolderGoesWhenASignalEndsIt) {
  const auto leaves_nothing = [&](const std::string& script, int status) {
    const Words failing = sim_ + Words{"--inject", "stale-kernarg"};
    const Outcome outcome = in_shell(dir_.path(), "export TMPDIR=$PWD; " + script, Words{"conform"} + failing);
    EXPECT_EQ(outcome.status, status) << script << "\n" << outcome;
    EXPECT_TRUE(std::filesystem::is_empty(dir_.path())) << script;
  };
  for (const int signal : {SIGINT, SIGTERM})
    leaves_nothing(R"(env --default-signal "$@" & until compgen -G 'aqlet-*'; do sleep 0.01; done; kill -)" +
                       std::to_string(signal) + " $!; wait $!",
                   128 + signal);
  leaves_nothing(R"(exec 3> >(true); wait $!; env --default-signal "$@" >&3)", 128 + SIGPIPE);
}

TEST_F(Conform, AHangCostsOneCase) {
  // No case that watches a queue can finish in a millisecond.
  const Json json = report(1, sim_ + Words{"--timeout", "1ms", "--filter", "queue/barrier-packet/*"});
  EXPECT_EQ(names(json, "fail").size(), 3);
  EXPECT_THAT(last_.out, HasSubstr("did not finish"));
  EXPECT_EQ(json["complete"], true);
}

TEST_F(Conform, ShardsCoverEveryCaseOnceAndReportsAreStable) {
  const Words some = sim_ + Words{"--filter", "queue/[cv]*"};
  const Json whole = report(0, some + Words{"--junit", dir_ / "report.xml"});
  EXPECT_EQ(report(0, some), whole);
  EXPECT_EQ(whole["format_version"], 1);
  EXPECT_THAT(whole["cases"].back()["note"], HasSubstr("proves nothing"));
  EXPECT_EQ(
      output_of({"python3", "-c",
                 "import sys, xml.etree.ElementTree as x; print(len(x.parse(sys.argv[1]).findall('.//testcase')))",
                 dir_ / "report.xml"}),
      std::to_string(whole["cases"].size()) + "\n");

  std::multiset<std::string> seen;
  for (const char* shard : {"1/3", "2/3", "3/3"}) seen.merge(names(report(0, some + Words{"--shard", shard}), "pass"));
  EXPECT_THAT(seen, testing::ElementsAreArray(names(whole, "pass")));
  expect_failure(2, "invalid-argument", {"conform", "--shard", "0/3"});
  EXPECT_THAT(expect_failure(2, "invalid-argument", {"conform", "--filter", "lds/*", "--filter", "nothing"}),
              HasSubstr("'nothing'"));
  expect_failure(2, "invalid-argument", Words{"conform", "--json", dir_ / "one", "--junit", dir_ / "./one"} + some);
  EXPECT_THAT(expect_status(0, {"conform", "--list", "--filter", "malformed/null*"}).out,
              testing::StartsWith("malformed/null-kernel\tA malformed packet"));
}

TEST_F(Conform, AnExpectedFailureThatPassesIsFlagged) {
  write_file(dir_ / "known", "\xef\xbb\xbf# Known faults\r\n\r\nmalformed/too-much-*  # with a reason\r\n");
  const Words listed = sim_ + Words{"--filter", "malformed/*", "--expected-failures", dir_ / "known"};
  EXPECT_THAT(names(report(0, listed + Words{"--inject", "unchecked-lds-limit"}), "fail"),
              testing::ElementsAre("malformed/too-much-lds"));
  report(1, listed);
  EXPECT_THAT(last_.out, HasSubstr("UNEXPECTED PASS malformed/too-much-lds"));
  write_file(dir_ / "known", "# Known faults\rmalformed/too-much-*\r");
  report(0, listed + Words{"--inject", "unchecked-lds-limit"});
  write_file(dir_ / "known", "no/such/case\n");
  expect_failure(2, "bad-file", Words{"conform"} + listed);
}

TEST_F(Conform, KernelsCanBeRebuiltWithAnotherCompiler) {
  // LLVM 19 does not tell a callee which kernel it runs for, so it takes another kernel's base of dynamic LDS.
  const Json json = report(1, {"--device", "sim:gfx1100", "--cc", "clang-19", "--filter", "*/v5"});
  EXPECT_THAT(names(json, "fail"), testing::ElementsAre("lds/dynamic/in-callee/v5"));
  EXPECT_GE(names(json, "pass").size(), 140);
  const Json old =
      report(0, {"--device", "sim:gfx90a", "--cc", "clang-15", "--filter", "lds/local-argument/aligned-4/v[46]"});
  EXPECT_THAT(names(old, "pass"), testing::ElementsAre("lds/local-argument/aligned-4/v4"));
  EXPECT_THAT(names(old, "skip"), testing::ElementsAre("lds/local-argument/aligned-4/v6"));
}

}  // namespace
}  // namespace aqlet::test
