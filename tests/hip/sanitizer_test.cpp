// aqlet exec as the sanitizer of a HIP project.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "harness/errors.hpp"
#include "harness/rocm.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kSource = "tests/hip/mistakes.hip";

Path mistakes(const Rocm& rocm = {}) { return build_hip_program({kSource}, rocm, "gfx90a", {"-g"}); }

// The first group of each match, with its line, as in "lds-race:12".
std::set<std::string> marks(const std::string& pattern) {
  std::istringstream source(read_file(source_dir() / kSource));
  std::set<std::string> found;
  int number = 1;
  const std::regex mark("// " + pattern + "$");
  for (std::string line; std::getline(source, line); ++number)
    if (std::smatch match; std::regex_search(line, match, mark))
      found.insert(fmt::format("{}:{}", match.str(1), number));
  return found;
}

int line_of(const std::string& mark) { return std::stoi(marks("()" + mark).begin()->substr(1)); }

Words codes_of(const Json& findings) {
  Words codes;
  for (const Json& finding : findings) codes.push_back(finding["code"]);
  return codes;
}

class Sanitizer : public testing::Test {
 protected:
  Json check(int status, const Words& options, const Words& command, const Rocm& rocm = {}) {
    outcome = exec(rocm, command, Words{"--report", dir / "report.json"} + options);
    EXPECT_EQ(outcome.status, status) << rocm.name() << "\n" << outcome;
    return Json::parse(read_file(dir / "report.json"));
  }
  Json check_wrong(int status, const Words& options, const Words& steps) {
    return check(status, options, Words{mistakes(), "wrong"} + steps);
  }
  Words suppress(const std::string& text) const {
    write_file(dir / "known.txt", text);
    return {"--suppress", dir / "known.txt"};
  }

  const TempDir dir;
  Outcome outcome;
};

TEST_F(Sanitizer, OneRunNamesEveryMistakeAtItsLineAndTheCorrectedProgramIsClean) {
  const Words options = {"--keep-going", "--check", "all,leak"};
  for (const Rocm& rocm : rocm_releases()) {
    const Json report = check(1, options, {mistakes(rocm), "wrong"}, rocm);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("the last bin has 1\n"), HasSubstr("start with 0 and 0\n"),
                                   HasSubstr("the first value is 1\n"), EndsWith("finished\n")));
    std::set<std::string> missing = marks("@[a-z-]+ ([a-z-]+)");
    const std::set<std::string> planted = missing;
    EXPECT_EQ(planted.size(), 15U);
    for (const Json& finding : report["findings"]) {
      EXPECT_THAT(finding["file"], EndsWith(kSource));
      // A finding with two instructions may lead with either.
      const auto place = [&](const Json& line) {
        return fmt::format("{}:{}", std::string(finding["code"]), line.dump());
      };
      const std::string own = place(finding["line"]), other = place(finding["fields"].value("other_line", Json()));
      EXPECT_TRUE(planted.contains(own) || planted.contains(other)) << finding["message"];
      missing.erase(own);
      missing.erase(other);
    }
    EXPECT_EQ(report["findings"].size(), planted.size());
    EXPECT_THAT(missing, IsEmpty()) << rocm.name() << "\n" << outcome;

    const Json clean = check(0, options, {mistakes(rocm), "right"}, rocm);
    EXPECT_EQ(clean["findings"], Json::array());
    EXPECT_EQ(clean["dispatches"], 17);
  }
}

TEST_F(Sanitizer, AFindingHasTheUsersLineTheLaunchAndTheBuffer) {
  const Json report = check_wrong(1, {}, {"overrun"});
  EXPECT_THAT(outcome.out, Not(HasSubstr("finished")));
  ASSERT_EQ(report["findings"].size(), 1U);
  const Json &finding = report["findings"][0], &frames = finding["frames"];
  EXPECT_EQ(finding["kernel"], "lib::histogram<int, 1>");
  EXPECT_EQ(finding["symbol"], "_ZN3lib9histogramIiLi1EEEvPT_i");
  EXPECT_EQ(finding["line"], line_of("@overrun .*"));
  EXPECT_EQ(finding["count"], 4);
  ASSERT_EQ(frames.size(), 3U);
  EXPECT_EQ(frames[0]["function"], "atomicAdd");
  EXPECT_EQ(frames[1]["line"], finding["line"]);
  EXPECT_EQ(frames[2]["function"], finding["kernel"]);
  EXPECT_EQ(finding["allocated_frames"][1]["function"], "overrun");
  EXPECT_THAT(finding["message"],
              AllOf(HasSubstr("a buffer of 64 bytes"), HasSubstr("(1, 1, 1) groups of (20, 1, 1)"), HasSubstr("16)"),
                    HasSubstr(fmt::format("mistakes.hip:{};", line_of("allocates Ints")))));
}

TEST_F(Sanitizer, AFailedAssertionLeadsBackThroughRealCalls) {
  const Json report = check_wrong(1, {}, {"assert", "wait"});
  ASSERT_THAT(codes_of(report["findings"]), ElementsAre("trap"));
  EXPECT_EQ(report["findings"][0]["line"], line_of("asserts"));
}

TEST_F(Sanitizer, ThePrintedRulesSuppressTheirFindingsAndTheProgramGoesOn) {
  const Words steps = {"overrun", "after-free", "leak"}, checks = {"--check", "bounds,leak"};
  const Json found = check_wrong(7, checks + Words{"--keep-going", "--error-exitcode", "7"}, steps);
  ASSERT_EQ(found["findings"].size(), 3U);
  EXPECT_THAT(found["findings"][2]["message"], HasSubstr("4321 bytes"));
  std::string rules = "\xef\xbb\xbf# known\r\n\r\n";
  for (const Json& finding : found["findings"]) {
    EXPECT_THAT(outcome.err, HasSubstr("to suppress it: " + std::string(finding["suppression"]) + "\n"));
    rules += "\t" + std::string(finding["suppression"]) + "\t# why\r\n";
  }

  const Json quiet = check_wrong(0, checks + suppress(rules + "lds-* {lambda()#1}"), steps);
  EXPECT_THAT(outcome.out, EndsWith("finished\n"));
  EXPECT_THAT(outcome.err, AllOf(Not(HasSubstr("error[")), HasSubstr("line 6: 'lds-* {lambda()#1}' matched nothing"),
                                 EndsWith("2 dispatches checked on simulated gfx90a; 0 findings; 3 suppressed; 1 rule "
                                          "matched nothing\n")));
  EXPECT_EQ(quiet["findings"], Json::array());
  EXPECT_EQ(quiet["suppressed"].size(), 3U);

  // The second rule names the kernel, and not its file.
  const Json stopped = check_wrong(1, suppress("bounds *histogram*\n* copy_plus_one other.hip"), steps);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("the last bin"), Not(HasSubstr("the first value"))));
  ASSERT_EQ(stopped["findings"].size(), 1U);
  EXPECT_THAT(stopped["findings"][0]["message"], AllOf(HasSubstr("use after free"), HasSubstr("and freed at")));
}

TEST_F(Sanitizer, ASkippedKernelRunsUnchecked) {
  const Words steps = {"overrun", "no-barrier", "unwritten-lds"};
  const Json report =
      check_wrong(1, {"--kernel", "lib::*", "--kernel", "rotate<false>", "--skip-kernel", "_ZN3lib*"}, steps);
  EXPECT_THAT(codes_of(report["findings"]), ElementsAre("lds-race"));
  EXPECT_EQ(report["dispatches"], 1);
  EXPECT_THAT(outcome.out, EndsWith("finished\n"));

  EXPECT_EQ(check_wrong(1, {"--skip-kernel", "*"}, steps)["findings"], Json::array());
  EXPECT_THAT(outcome.err, HasSubstr("no kernel was checked"));
}

TEST_F(Sanitizer, StreamsGetQueuesOfTheirOwnWhateverTheProgramAsksFor) {
  for (const Rocm& rocm : rocm_releases())
    EXPECT_THAT(
        codes_of(check(1, {}, {"env", "GPU_MAX_HW_QUEUES=1", mistakes(rocm), "wrong", "one-queue", "two-streams"},
                       rocm)["findings"]),
        testing::Contains("launch-race"));
}

TEST_F(Sanitizer, AFindingThatCannotBeRecordedFailsTheRun) {
  const std::string script = R"(ln -s /dev/full "$AQLET_EXEC_FOLDER/findings" && "$0" wrong no-barrier)";
  EXPECT_EQ(check(1, {}, {"sh", "-c", script, mistakes()})["lost_findings"], 1);
  EXPECT_THAT(outcome.err, HasSubstr("1 finding could not be recorded"));
}

TEST_F(Sanitizer, EachProcessGetsATargetThatItHasCodeFor) {
  const Path rdna = build_hip_program({"examples/plain_hip.hip"}, {}, "gfx1030");
  const Json report = check(1, {}, {"sh", "-c", R"("$0"; "$1" right no-barrier)", rdna, mistakes()});
  EXPECT_EQ(report["targets"], Json({"gfx1030", "gfx90a"}));
  const Json& finding = report["findings"].at(0);
  EXPECT_EQ(finding["frames"], Json::parse(R"([{"function": "reverse", "file": null, "line": null}])"));
  EXPECT_TRUE(finding["file"].is_null() && finding["line"].is_null());

  EXPECT_THAT(codes_of(check(2, {"--target", "gfx90a"}, {rdna})["findings"]), ElementsAre("no-matching-target"));
  EXPECT_THAT(outcome.err, HasSubstr("no code for the simulated gfx90a, only for gfx1030"));
}

TEST_F(Sanitizer, OneLineOfCmakeChecksParallelTestsOfWhichSomeCrash) {
  const Path project = dir / "a project", built = project / "build";
  std::filesystem::create_directories(project);
  output_of({"cmake", "--install", build_dir(), "--prefix", dir / "prefix"});
  std::filesystem::copy(mistakes(), project / "a <&> \x1b[m program");
  write_file(project / "known.txt", "lds-init pad\n");
  write_file(project / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
      project(user NONE)
      enable_testing()
      file(GLOB program *program)
      add_test(NAME once COMMAND "${program}" wrong no-barrier unwritten-lds)
      add_test(NAME twice COMMAND "${program}" wrong no-barrier no-barrier)
      add_test(NAME crashes COMMAND "${program}" wrong overrun crash)
      add_test(NAME is-killed COMMAND "${program}" wrong after-free kill)
      find_package(aqlet REQUIRED)
      aqlet_add_checked_tests(sanitize SUPPRESS known.txt CTEST -j4))");
  output_of({"cmake", "-S", project, "-B", built, "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + (dir / "prefix").string()});
  outcome = run({"cmake", "--build", built, "--target", "sanitize"}, {{"ROCM_PATH", ""}});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("2 tests failed out of 4")) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("error[lds-race]: "), HasSubstr("3 findings; 1 suppressed"),
                                 HasSubstr("a <&> \\x1b[m program")));

  const Json report = Json::parse(read_file(built / "sanitize.json"));
  EXPECT_EQ(report["dispatches"], 6);
  ASSERT_THAT(codes_of(report["findings"]), ElementsAre("global-out-of-bounds", "lds-race", "global-out-of-bounds"));
  const Json alone = check_wrong(1, {}, {"no-barrier"})["findings"].at(0);
  EXPECT_EQ(report["findings"][1]["count"], 3 * alone["count"].get<int>());
  const char* const failures =
      "import sys, xml.etree.ElementTree as x; print(*(c.get('name').split(' at ')[0] for c in "
      "x.parse(sys.argv[1]).iter('testcase') if c.find('failure') is not None), sep='|')";
  EXPECT_EQ(output_of({"python3", "-c", failures, built / "sanitize.xml"}),
            "global-out-of-bounds in 'lib::histogram<int, 1>'|lds-race in 'rotate<false>'|global-out-of-bounds in "
            "'copy_plus_one'\n");
}

}  // namespace
}  // namespace aqlet::test
