// missing-wait and barrier-mismatch, on compiled kernels of several waves.
#include <fmt/format.h>

#include "gpu.hpp"
#include "marks.hpp"

namespace aqlet::test {
namespace {

constexpr const char* kSource = "test/sim/waves.hip";

class Waves : public testing::TestWithParam<Build> {
 protected:
  Error finding(Errc code, std::string_view kernel, uint32_t n) const {
    SCOPED_TRACE(kernel);
    return gpu.finding(code, kernel, launch, out, in, n);
  }
  void run(std::string_view kernel, uint32_t n) const { gpu.run(kernel, launch, out, in, n); }

  const Gpu gpu{GetParam().target, compile(kSource, with_lines(GetParam())),
                "missing-wait,missing-nop,barrier-mismatch"};
  const Launch launch{.groups = 3, .block = 256};
  const Buffer<uint32_t> out = gpu.device.zeros<uint32_t>(1024), in = gpu.device.zeros<uint32_t>(1024);
};

TEST_P(Waves, AnEarlyUseNamesTheRegisterAndBothLines) {
  const Error error = finding(Errc::missing_wait, "use_before_wait", 0);
  EXPECT_THAT(error.what(), testing::ContainsRegex("reads v[0-9]+ while a load into it may be under way; put `s_wait"));
  EXPECT_EQ(error.number("other_line"), line_marked(kSource, "load"));
  EXPECT_EQ(error.number("count"), 3 * 256U);
  // Unoptimised code first stores the register to its variable.
  if (GetParam().optimise != "-O0") EXPECT_EQ(error.number("line"), line_marked(kSource, "use"));
}

// After four rounds, the last barrier of the waves that end first is by chance the one that the others are at.
TEST_P(Waves, ABarrierThatSomeWavesSkipIsFound) {
  for (const uint32_t rounds : {1, 2, 3, 4}) {
    const Error error = finding(Errc::barrier_mismatch, "one_team_skips", rounds);
    EXPECT_EQ(error.number("line"), line_marked(kSource, "skipped"));
    EXPECT_EQ(error.number("other_line"), line_marked(kSource, "common"));
    EXPECT_EQ(error.number("item_x"), 0U);
    EXPECT_EQ(error.number("other_item_x"), 64U);
    EXPECT_EQ(error.number("barriers"), 2 * rounds);
    EXPECT_EQ(error.number("count"), 3U);
  }
  EXPECT_THAT(finding(Errc::barrier_mismatch, "uneven_loops", 0).what(),
              testing::ContainsRegex(fmt::format("called from .*waves.hip:{} and .*waves.hip:{};",
                                                 line_marked(kSource, "inside"), line_marked(kSource, "after"))));
}

TEST_P(Waves, MayReturnEarlyOrMeetAtDifferentBarriersOnPurpose) {
  for (const char* kernel : {"returns_early", "ping_pong", "producer_and_consumers", "products_and_lanes"})
    for (const uint32_t rounds : {1, 5}) run(kernel, rounds);
}

INSTANTIATE_TEST_SUITE_P(, Waves,
                         testing::Values(Build{.target = "gfx90a"}, Build{.target = "gfx942", .optimise = "-O0"},
                                         Build{.target = "gfx950"}, wave64({.target = "gfx1030"}),
                                         Build{.target = "gfx1100"}, Build{.target = "gfx1201"}),
                         testing::PrintToStringParamName());

class DirectCopies : public Waves {};

TEST_P(DirectCopies, NeedTheirWaitBeforeTheBarrierWhicheverWaveRunsFirst) {
  for (const uint32_t copier : {0, 3}) {
    const Error error = finding(Errc::missing_wait, "waits_after_barrier", copier);
    EXPECT_EQ(error.number("line"), line_marked(kSource, "read"));
    EXPECT_EQ(error.number("other_line"), line_marked(kSource, "copy"));
    EXPECT_EQ(error.number("other_wave"), copier);
    EXPECT_EQ(error.number("count"), 3 * 192U);
    EXPECT_EQ(error.text("wait"), "s_waitcnt vmcnt(0)");
    run("waits_before_barrier", copier);
  }
}

TEST_P(DirectCopies, LandAfterTheReadsThatTheyRaceWithAndAreReported) {
  const Gpu races(GetParam().target, compile(kSource, with_lines(GetParam())), "lds-race");
  const auto words = races.device.zeros<uint32_t>(256);
  for (const uint32_t copier : {0, 3}) {
    races.finding(Errc::lds_race, "copies_over_what_is_read", {.groups = 1, .block = 256}, words,
                  races.device.zeros<uint32_t>(1), copier);
    EXPECT_THAT(words.download(), testing::Each(7));
  }
}

INSTANTIATE_TEST_SUITE_P(, DirectCopies, testing::Values(Build{.target = "gfx90a"}, Build{.target = "gfx950"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace aqlet::test
