// global-uninitialised under aqlet exec.
#include <map>
#include <nlohmann/json.hpp>

#include "harness/errors.hpp"
#include "harness/rocm.hpp"

namespace aqlet::test {
namespace {

TEST(FreshMemory, IsDirtyAndOnlyWhatNothingWroteIsReported) {
  for (const Rocm& rocm : rocm_releases()) {
    const TempDir dir;
    const Outcome outcome =
        exec(rocm, {build_hip_program({"tests/hip/fresh_memory.hip"}, rocm)},
             {"--check", "global-uninitialised", "--skip-kernel", "skipped*", "--report", dir / "report.json"});
    EXPECT_EQ(outcome.out, "fresh memory is dirty\nlarge buffers are sparse\n") << rocm.name() << "\n" << outcome;
    const auto report = nlohmann::json::parse(read_file(dir / "report.json"));
    std::map<std::string, uint64_t> first_bytes;
    for (const auto& finding : report["findings"]) first_bytes[finding["symbol"]] = finding["fields"]["first_byte"];
    const decltype(first_bytes) expected = {
        {"_Z5wrongILi1EEvPjPKj", 128}, {"_Z5wrongILi2EEvPjPKj", 128}, {"_Z5wrongILi3EEvPjPKj", (1 << 29) + 8192}};
    EXPECT_EQ(first_bytes, expected) << rocm.name() << "\n" << outcome;
  }
}

}  // namespace
}  // namespace aqlet::test
