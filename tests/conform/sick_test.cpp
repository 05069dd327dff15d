// What `aqlet conform` and `aqlet doctor` say of a device that does not work.
#include <csignal>

#include "aqlet/file.hpp"
#include "fixture.hpp"

namespace aqlet::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

TEST_F(Conform, NoKernelPassesOnADeviceThatRunsNothing) {
  const Words retiring = under_exec({"--retire-only"});
  const Json stopped = report(1, {}, retiring);
  EXPECT_THAT(names(stopped, "fail"), ElementsAre("ladder/one-store"));
  EXPECT_THAT(names(stopped, "pass"), testing::IsEmpty());
  EXPECT_THAT(first_failure(stopped)["repeat"], AllOf(HasSubstr(" --retire-only -- "), HasSubstr("--ladder only")));

  // Each failure costs a process, so only a full run tries them all.
  const Words some = {"--filter", "kernarg/hidden/*/v5", "--filter", "[qm]*",
                      "--filter", "lds/limit/*/v5",      "--filter", "*/*/*[ie][tdl]/v5"};
  const Json json = report(1, Words{"--ladder", "none"} + (full_run() ? Words{} : some), retiring);
  for (const Json& entry : json["cases"])
    EXPECT_TRUE(entry["status"] != "pass" || entry["tests"] == "host" ||
                entry["name"] == "queue/completion/of-a-barrier")
        << entry["name"];
  EXPECT_EQ(json["summary"]["device"]["pass"], 1);
  EXPECT_GE(json["summary"]["host"]["pass"], 2);
  ASSERT_EQ(json["causes"].size(), 1) << json["causes"];
  EXPECT_GE(json["causes"][0]["cases"].size(), 40);
}

TEST_F(Conform, ARunThatTestedNoDeviceFails) {
  for (const char* filter : {"dispatch/waves/of-32/*", "lds/limit/one-byte-more/*"}) {
    const Json json = report(1, sim_ + Words{"--filter", filter, "--junit", dir_ / "report.xml"});
    EXPECT_EQ(json["passed"], false);
    EXPECT_THAT(last_.out, HasSubstr("no device was tested"));
    EXPECT_THAT(read_file(dir_ / "report.xml"), HasSubstr("failures=\"1\""));
  }
  report(1, sim_ + Words{"--filter", "dispatch/waves/of-32/*", "--filter", "*/of-a-barrier"});
  const Environment hidden = {{"ROCR_VISIBLE_DEVICES", "99"}, {"AQLET_DEVICE", ""}};
  EXPECT_THAT(expect_status(3, {"conform"}, hidden).err, HasSubstr("--device sim:gfx90a"));
  expect_status(3, under_exec({}) + Words{"conform"}, hidden);
  EXPECT_EQ(names(report(0, sim_ + Words{"--ladder", "only"}), "pass").size(), 3);
}

TEST_F(Conform, TheFirstFailureOfEachPlantedFaultSaysWhere) {
  const std::map<std::string, Json> places = {
      {"dropped-dynamic-lds", {{"field", "lds"}, {"offset", 512}, {"group", {0, 0, 0}}}},
      {"lds-shared-between-groups", {{"field", "lds"}, {"offset", 0}}},
      {"unchecked-lds-limit", {{"field", "group_segment_size"}, {"packet", 2}}},
      {"stale-kernarg", {{"field", "kernarg"}, {"offset", 0}}},
      {"truncated-kernarg", {{"field", "kernarg"}, {"offset", 256}}},
      {"shifted-hidden-argument", {{"field", "hidden_block_count_x"}, {"offset", 16}}},
      {"skipped-kernarg-preload", {{"field", "kernarg_preload"}, {"offset", 0}}},
      {"ignored-barrier-bit", {{"field", "header.barrier"}, {"packet", 1}}},
      {"early-completion-signal", {{"field", "completion_signal"}, {"packet", 0}}},
      {"repeated-completion-signal", {{"field", "completion_signal"}, {"packet", 0}}},
      {"ignored-barrier-dependency", {{"field", "dep_signal[4]"}, {"packet", 0}}},
      {"ignored-acquire-fence", {{"field", "header.acquire_fence_scope"}}},
      {"narrowed-acquire-fence", {{"field", "header.acquire_fence_scope"}}},
      {"ignored-barrier-release", {{"kernel", "slow_store"}, {"packet", 0}}},
      {"dropped-partial-groups", {{"field", "grid_size_x"}, {"group", {3, 0, 0}}}},
      {"swapped-group-ids", {{"field", "workgroup_id_y"}, {"group", {0, 1, 0}}}},
      {"scratch-shared-between-waves", {{"field", "private"}, {"offset", 0}}},
      {"skipped-packet-at-ring-wrap", {{"packet", 64}, {"slot", 0}}}};
  std::istringstream faults(expect_status(0, {"conform", "--list-faults"}).out);
  size_t count = 0;
  for (std::string fault; std::getline(faults, fault); ++count) {
    // Only a full run also shows that no case of another kind fails first, in vaguer words.
    const bool is_of_queues = fault.find("barrier") != std::string::npos || fault.ends_with("signal") ||
                              fault.ends_with("fence") || fault.ends_with("wrap") || fault.ends_with("limit");
    const Words chosen = full_run()     ? Words{}
                         : is_of_queues ? Words{"--filter", "[qm]*"}
                                        : Words{"--filter", "[dkl][ied]*/v5"};
    const Json json =
        report(1, chosen + Words{"--max-failures", "1"}, under_exec({"--check", "none", "--inject", fault}));
    const Json failure = first_failure(json);
    EXPECT_EQ(json["summary"]["fail"], 1) << fault;
    for (const auto& [key, value] : places.at(fault).items())
      EXPECT_EQ(failure["where"][key], value) << fault << failure;
    EXPECT_THAT(failure["repeat"], HasSubstr("--check none --inject " + fault + " -- "));
  }
  EXPECT_EQ(count, places.size());
  expect_failure(2, "invalid-argument", {"conform", "--inject", "gremlins"});
}

TEST_F(Conform, FailuresWithOneCauseAreToldOnce) {
  const Json json = report(1, sim_ + Words{"--inject", "dropped-dynamic-lds", "--filter", "lds/[ds][yt]*/v5"});
  ASSERT_EQ(json["causes"].size(), 1);
  EXPECT_GE(json["causes"][0]["cases"].size(), 10);
  EXPECT_GE(names(json, "pass").size(), 7);
  EXPECT_EQ(last_.out.find("repeat: "), last_.out.rfind("repeat: "));
}

TEST_F(Conform, ADumpHasWhatTheDeviceWasGiven) {
  const Path folder = dir_ / "dump/kernarg.large.bytes-1024.v5";
  fs::create_directories(folder);
  write_file(folder / "output-7.bin", "from an earlier run");
  write_file(folder / "notes", "the user's");
  report(1, sim_ + Words{"--inject", "truncated-kernarg", "--filter", "kernarg/large/bytes-1024/v5", "--dump",
                         dir_ / "dump"});
  EXPECT_FALSE(fs::exists(folder / "output-7.bin"));
  EXPECT_TRUE(fs::exists(folder / "notes"));

  const Json failure = Json::parse(read_file(folder / "failure.json"))["case"];
  const std::string kernargs = read_file(folder / "kernargs.bin"), output = read_file(folder / "output-0.bin");
  EXPECT_EQ(std::to_string(value_at<uint8_t>(kernargs, 256)), failure["expected"].get<std::string>());
  // The kernel copies the value, which is at 12, to 16.
  EXPECT_EQ(output.substr(16, 245), kernargs.substr(12, 244) + '\0');
  EXPECT_EQ(value_at<uint32_t>(output, output.size() - 4), 0xdeadbeef);
  const std::string packet = read_file(folder / "packet.bin");
  ASSERT_EQ(packet.size(), 64);
  EXPECT_EQ(packet[0], 2);
  EXPECT_THAT(read_file(folder / "packet.txt"), testing::ContainsRegex("workgroup_size_x +0x40 "));
  const KernelInfo kernel = File::open(folder / "code.hsaco").kernel("echo_bytes_1024", Target::parse("gfx942"));
  EXPECT_EQ(value_at<uint32_t>(read_file(folder / "descriptor.bin"), 8), kernel.kernarg_size);
  EXPECT_THAT(read_file(folder / "descriptor.txt"), testing::ContainsRegex("enable_sgpr_kernarg_segment_ptr +0x1 "));
  expect_failure(2, "io-error", Words{"conform", "--dump", folder / "notes"} + sim_);
}

// A ROCr under `folder` whose queues ring a signal that no device watches.
Environment losing_doorbells(const Path& folder) {
  fs::create_directories(folder / "lib");
  const std::string name = "libhsa-runtime64.so.1", real = "libhsa-realone64.so.1";
  const std::string path = output_of({"gcc", "-print-file-name=" + name});
  write_file(folder / "lib" / real, replaced(read_file(path.substr(0, path.size() - 1)), name, real));
  const Path source = cached_file(R"(#include <dlfcn.h>
    #include <hsa/hsa.h>
    hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                  void (*callback)(hsa_status_t, hsa_queue_t*, void*), void* data, uint32_t private_size,
                                  uint32_t group_size, hsa_queue_t** queue) {
      __typeof__(&hsa_queue_create) real = dlsym(dlopen("libhsa-realone64.so.1", RTLD_NOW), "hsa_queue_create");
      hsa_status_t status = real(agent, size, type, callback, data, private_size, group_size, queue);
      if (status == HSA_STATUS_SUCCESS) hsa_signal_create(0, 0, 0, &(*queue)->doorbell_signal);
      return status;
    })",
                                  ".c");
  output_of({"gcc", "-shared", "-fPIC", source, "-Wl,--no-as-needed", folder / "lib" / real,
             "-Wl,-rpath," + (folder / "lib").string(), "-o", folder / "lib" / name});
  return {{"ROCM_PATH", folder}};
}

TEST_F(Conform, LostDoorbellsEndTheRunAndTheDoctorAtTheFirstRung) {
  const Environment sick = losing_doorbells(dir_ / "rocm");
  const Json json = report(1, {"--timeout", "2", "--dump", dir_ / "dump"}, under_exec({}), sick);
  const Json failure = first_failure(json);
  EXPECT_THAT(names(json, "fail"), ElementsAre("ladder/barrier-packet"));
  EXPECT_THAT(failure["actual"], HasSubstr("the read index never moved"));
  EXPECT_EQ(failure["where"], (Json{{"queue", 0},
                                    {"packet", 0},
                                    {"slot", 0},
                                    {"phase", "waiting for the completion signal"},
                                    {"read_index", 0},
                                    {"write_index", 1},
                                    {"signal", 1}}));
  EXPECT_THAT(failure["repeat"], testing::StartsWith("ROCM_PATH="));
  EXPECT_THAT(read_file(dir_ / "dump/ladder.barrier-packet/packet.txt"), HasSubstr("dep_signal[0]"));
  EXPECT_THAT(expect_status(1, under_exec({}) + Words{"doctor"}, sick).out, HasSubstr("the read index never moved"));
}

TEST_F(Conform, AReportSurvivesASignalAndGivesTheVersions) {
  for (const int signal : {SIGINT, SIGKILL}) {
    fs::remove(dir_ / "report.json");
    // The first case is quick, and the second takes minutes.
    const Outcome outcome = in_shell(dir_.path(),
                                     R"(export TMPDIR=$PWD; env --default-signal "$@" & job=$!
           while kill -0 $job && ! grep -qs '^    "pass": 1' report.json; do sleep 0.02; done; kill -)" +
                                         std::to_string(signal) + " $job; wait $job",
                                     Words{"conform", "--json", "report.json", "--repeat", "400", "--filter",
                                           "dispatch/packet/v5", "--filter", "queue/barrier-packet/*"} +
                                         sim_);
    EXPECT_EQ(outcome.status, 128 + signal) << outcome;
    const Json json = Json::parse(read_file(dir_ / "report.json"));
    EXPECT_THAT(names(json, "pass"), ElementsAre("dispatch/packet/v5"));
    EXPECT_EQ(names(json, "skip").size(), 3);
    EXPECT_EQ(json["complete"], false);
    EXPECT_EQ(json["passed"], false);
  }

  const Json versions = report(0, {"--ladder", "only"}, under_exec({"--driver", "1.12", "--gpus", "2"}))["versions"];
  EXPECT_EQ(versions["kernel"].get<std::string>() + "\n", output_of({"uname", "-r"}));
  EXPECT_EQ(versions["kfd"], "1.12");
  EXPECT_EQ(versions["firmware"], "100");
}

TEST_F(Conform, TimeWhileSuspendedDoesNotCount) {
  const Outcome outcome = in_shell(
      dir_.path(), R"(set -m; "$@" & set +m; while kill -0 $! && [ ! -e report.json ]; do sleep 0.01; done; sleep 0.2
                      kill -STOP -$!; sleep 2.5; kill -CONT -$!; wait $!)",
      Words{"conform", "--json", "report.json", "--timeout", "2", "--ladder", "none", "--repeat", "10", "--filter",
            "queue/barrier-packet/*"} +
          sim_);
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(Conform, AReportKeepsTheFieldsOfTheFirstRelease) {
  const Json first =
      Json::parse(R"({"format_version": 1, "aqlet": "0.1.0", "device": "sim:gfx942", "product": "aqlet software GPU",
    "target": "gfx942:sramecc+:xnack-", "simulated": true, "via": "aql", "libraries": [], "compiler": "prebuilt", "seed": 1,
    "injected_fault": "", "summary": {"pass": 2, "fail": 0, "skip": 0}, "cases": [
      {"name": "malformed/null-kernel", "status": "pass", "rule": "", "source": ""},
      {"name": "malformed/too-much-lds", "status": "pass", "rule": "", "source": ""}]})");
  const Json now =
      report(1, sim_ + Words{"--filter", "malformed/[nt][uo][lo]*", "--inject", "unchecked-lds-limit"}).flatten();
  for (const Json flat = first.flatten(); const auto& [key, value] : flat.items())
    EXPECT_TRUE(value.is_null() || now.at(key).type() == value.type()) << key;

  write_file(dir_ / "first.json", first.dump());
  EXPECT_THAT(expect_status(1, {"diff", dir_ / "first.json", dir_ / "report.json"}).out,
              AllOf(HasSubstr("malformed/too-much-lds\n"), HasSubstr("2 cases: 1 regressed")));
  expect_status(0, {"diff", dir_ / "report.json", dir_ / "first.json"});
}

}  // namespace
}  // namespace aqlet::test
