// aqlet exec and its preload. tests/drivers and tests/hip run the real runtimes under it.
#include "command.hpp"

namespace aqlet::test {
namespace {

namespace fs = std::filesystem;

Words shell(const std::string& script) { return {"exec", "--", "sh", "-c", script}; }

TEST(Exec, ReturnsTheProgramsStatus) {
  expect_status(0, {"exec", "true"});
  expect_status(42, shell("exit 42"));
  expect_status(128 + 9, shell("kill -9 $$"));
  EXPECT_EQ(expect_status(0, {"exec", "--", "echo", "--target", "--", "--help"}).out, "--target -- --help\n");
  expect_failure(2, "invalid-argument", {"exec", "--", "no-such-program"});
  expect_failure(2, "invalid-argument", {"exec"});
  expect_failure(2, "invalid-argument", {"exec", "--gpus", "0", "--", "true"});
  expect_failure(3, "no-such-device", {"exec", "--target", "gfx803", "--", "true"});
}

TEST(Exec, ARunWithNoKernelSaysSoAndFailsIfAReportWasAskedFor) {
  const TempDir dir;
  EXPECT_THAT(expect_status(0, {"exec", "true"}).err, HasSubstr("no kernel was checked"));
  expect_status(1, {"exec", "--report", dir / "report", "true"});
  EXPECT_EQ(Json::parse(read_file(dir / "report"))["dispatches"], 0);
  expect_status(5, {"exec", "--junit", dir / "junit", "--error-exitcode", "9", "--", "sh", "-c", "exit 5"});
  EXPECT_THAT(read_file(dir / "junit"), HasSubstr("<failure message=\"no kernel was checked"));
}

TEST(Exec, BadOptionsAreRefusedBeforeTheProgramRuns) {
  const TempDir dir;
  const auto refusal = [&](const std::string& code, const Words& options) {
    return expect_failure(2, code, Words{"exec"} + options + Words{"--", "touch", dir / "ran"});
  };
  const Words rules = {"--suppress", dir / "rules"};
  refusal("bad-file", rules);
  for (const char* line : {"lds-race", "lds-race k<int, 1> k.hip", "lds-rice k"}) {
    write_file(dir / "rules", std::string("# known\r\n* *\r\n") + line);
    EXPECT_THAT(refusal("bad-file", rules), HasSubstr(std::string("line 3: '") + line + "'"));
  }
  write_file(dir / "rules", "* *");
  refusal("invalid-argument", rules + Words{"--report", dir / "rules"});
  refusal("invalid-argument", {"--report", dir / "both", "--junit", dir / "both"});
  refusal("io-error", {"--report", dir / "no/folder"});
  refusal("invalid-argument", {"--error-exitcode", "256"});
  EXPECT_FALSE(fs::exists(dir / "ran"));
}

TEST(Exec, AProgramThatLooksForHipFindsNone) {
  const char* const script = "import ctypes; print(hasattr(ctypes.CDLL(None), 'hipMalloc'))";
  EXPECT_EQ(expect_status(0, {"exec", "--", "python3", "-c", script}).out, "False\n");
}

TEST(Exec, KeepsTheStatusWhereChildrenAreIgnored) {
  EXPECT_EQ(run(Words{"env", "--ignore-signal=CHLD", aqlet_command()} + shell("exit 7")).status, 7);
}

TEST(Exec, ItsFolderIsUnderTmpdirOrNowhere) {
  const TempDir dir;
  const Path awkward = dir / "a 100%";
  const Environment environment = {{"TMPDIR", awkward}, {"ROCM_PATH", ""}};
  EXPECT_THAT(expect_status(2, shell("true"), environment).err, HasSubstr("set TMPDIR"));
  fs::create_directory(awkward);
  EXPECT_EQ(expect_status(0, shell("stat -c %a \"$TMPDIR\"/*"), environment).out, "700\n");
}

TEST(Exec, RocminfoListsTheDevices) {
  const std::string out = expect_status(0, {"exec", "--target", "GFX1030", "--gpus", "2", "--", "rocminfo"}).out;
  EXPECT_THAT(out,
              AllOf(HasSubstr("amdgcn-amd-amdhsa--gfx1030"), HasSubstr("aqlet software GPU"), HasSubstr("Agent 3")));
}

TEST(Exec, ShowsWhatRocmSmiReads) {
  const std::string script =
      "readlink /sys/class/drm/card113; cat /sys/class/drm/card113/device/vendor; echo "
      "/sys/class/drm/card113/device/drm/r* | cut -d/ -f8;"
      "test -f /sys/class/kfd/kfd/topology/nodes/2/name && grep hive_id "
      "</sys/class/kfd/kfd/topology/nodes/2/properties;"
      "(echo 1 >/sys/class/drm/card113/device/vendor) 2>/dev/null || echo read-only";
  EXPECT_EQ(expect_status(0, {"exec", "--gpus", "2", "--", "sh", "-c", script}).out,
            "../../devices/pci0000:00/0000:04:00.0/drm/card113\n0x1002\nrenderD241\nhive_id 0\nread-only\n");
}

TEST(Exec, LeavesOtherFilesDescriptorsAndChildrenAlone) {
  const TempDir dir;
  const std::string script =
      "cd '" + dir.path().string() +
      "' && rm -f new && umask 027 && echo text >new && stat -c %a new && cat new && ls /sys/devices /proc/self/fd;"
      "cat /dev/dri/renderD200 /dev/kfd2 2>&1; grep -c -e libstdc -e libaqlet-sim /proc/self/maps; true";
  EXPECT_EQ(expect_status(0, shell(script), {{"TMPDIR", dir.path()}}).out, output_of({"sh", "-c", script}));
  EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 1) << "its own folder is gone";
  for (const Rocm& rocm : rocm_releases())
    EXPECT_EQ(exec(rocm, {"clang-19", "--version"}).status, 0) << "conda's libraries stay out of it";
}

TEST(Exec, AnUnsupportedDriverCallIsNamed) {
  const char* const script = R"(
import fcntl, os
kfd = os.open("/dev/kfd", os.O_RDWR)
assert fcntl.ioctl(kfd, 0x80084B01, bytes(8))[0] == 1
try:
    fcntl.ioctl(kfd, 0xC0104B1E, bytes(16))
except OSError as error:
    print(error.errno)
)";
  const Outcome outcome = expect_status(0, {"exec", "--", "python3", "-c", script});
  EXPECT_EQ(outcome.out, "22\n");
  EXPECT_THAT(outcome.err, HasSubstr("ALLOC_QUEUE_GWS"));
}

TEST(Exec, ASignalReachesTheProgramAndTheTraceIsStillWhole) {
  const TempDir dir;
  const Outcome outcome = run({"timeout", "--foreground", "--preserve-status", "0.5", aqlet_command(), "exec",
                               "--trace", dir / "trace", "--", "sleep", "100"});
  EXPECT_EQ(outcome.status, 128 + 15);
  EXPECT_TRUE(Json::parse(read_file(dir / "trace"))["traceEvents"].empty());
}

}  // namespace
}  // namespace aqlet::test
