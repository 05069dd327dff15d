// Races and stale reads in global memory: between the waves of a launch, and between launches, copies and the host.
#include <atomic>
#include <set>
#include <thread>

#include "gpu.hpp"
#include "marks.hpp"

namespace aqlet::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kSource = "test/sim/ordering.hip";
constexpr uint32_t kReleases = 1, kAcquires = 2, kBoth = 3;

int64_t line_of(const std::string& mark) { return static_cast<int64_t>(line_marked(kSource, mark)); }

std::set<std::string> causes_of(const std::vector<Error>& errors) {
  std::set<std::string> causes;
  for (const Error& error : errors)
    causes.insert(std::string(to_string(error.code())) + " " + std::string(error.text("cause")));
  return causes;
}

class BetweenWaves : public testing::TestWithParam<Build> {
 protected:
  std::vector<Error> findings(std::string_view kernel, uint32_t groups, uint32_t block, uint32_t n = 0) {
    for (const Buffer<uint32_t>& buffer : {out, data, flags}) buffer.fill(0);
    return gpu.findings(kernel, {.groups = groups, .block = block}, out, data, flags, n);
  }
  std::set<std::string> causes(std::string_view kernel, uint32_t groups, uint32_t block, uint32_t n = 0) {
    return causes_of(findings(kernel, groups, block, n));
  }
  void expect_clean(std::string_view kernel, uint32_t groups, uint32_t block, uint32_t n = 0) {
    for (const Error& error : findings(kernel, groups, block, n)) ADD_FAILURE() << error.what();
  }

  const Gpu gpu{GetParam().target, compile(kSource, with_lines(GetParam()))};
  const Buffer<uint32_t> out = gpu.device.zeros<uint32_t>(1 << 16), data = gpu.device.zeros<uint32_t>(1 << 16),
                         flags = gpu.device.zeros<uint32_t>(4);
};

TEST_P(BetweenWaves, ARaceIsTheSameFindingWhicheverSideRunsFirst) {
  for (const uint32_t writer : {0, 1}) {
    const std::vector<Error> found = findings("groups_race", 2, 32, writer);
    ASSERT_THAT(causes_of(found), ElementsAre("global-race no-handover"));
    ASSERT_EQ(found.size(), 1);
    expect_numbers(found[0], {{"line", line_of("group-read")},
                              {"other_line", line_of("group-write")},
                              {"group_x", 1 - writer},
                              {"other_group_x", writer},
                              {"item_x", 0},
                              {"other_item_x", 0},
                              {"first_byte", 0},
                              {"last_byte", 3},
                              {"buffer", reinterpret_cast<int64_t>(data.data())},
                              {"count", 32}});
  }
}

TEST_P(BetweenWaves, Races) {
  const auto unordered = ElementsAre("global-race no-handover");
  EXPECT_THAT(causes("waves_race", 1, 128), ElementsAre("global-race no-barrier"));
  const std::vector<Error> stores = findings("stores_differ", 2, 32);
  ASSERT_THAT(causes_of(stores), unordered);
  expect_numbers(stores[0], {{"first_byte", 0}, {"last_byte", 3}});
  EXPECT_THAT(causes("races_beside_a_counter", 4, 64), unordered);
  EXPECT_THAT(causes("takes_a_ticket_in_two_steps", 4, 1), unordered);
  EXPECT_THAT(causes("takes_another_lock", 8, 1, kBoth), unordered);
  for (const uint32_t group : {0, 7}) {
    EXPECT_THAT(causes("cleared_while_summed", 8, 128, group * 128), unordered);
    EXPECT_THAT(causes("overwrites_what_all_read", 8, 256, group), unordered);
  }
}

TEST_P(BetweenWaves, LookAlikesAreClean) {
  expect_clean("waves_race", 1, 128, 1);
  expect_clean("overwrites_what_all_read", 1, 256);
  for (const char* kernel : {"neighbouring_bytes", "same_value", "flag_in_lds", "flag_in_one_group"})
    expect_clean(kernel, 200, 128);
  expect_clean("atomics_only", 4, 96);
  expect_clean("keeps_the_largest", 4, 1, 5);
  expect_clean("pushes_on_a_stack", 4, 3);
  for (const uint32_t writer : {0, 300}) expect_clean("reads_a_reused_link", 4, 96, writer);
  expect_clean("fences_before_its_grid_barrier", 6, 128);
}

TEST_P(BetweenWaves, AHandoverNeedsBothFences) {
  const struct {
    const char* kernel;
    uint32_t groups, block;
  } handovers[] = {{"passes_a_flag", 2, 32},
                   {"relays", 40, 1},
                   {"locks", 40, 1},
                   {"last_group_sums", 9, 32},
                   {"last_group_sums", 250, 256},
                   {"synchronises_its_grid", 6, 128}};
  const std::string_view target = GetParam().target;
  const bool has_many_l2s = target == "gfx942" || target == "gfx950";
  for (const auto& [kernel, groups, block] : handovers) {
    SCOPED_TRACE(kernel);
    expect_clean(kernel, groups, block, kBoth);
    EXPECT_THAT(causes(kernel, groups, block, kReleases), ElementsAre("stale-read not-invalidated"));
    // Elsewhere a release is only a wait, which a barrier or unoptimised code may have anyway.
    if (!has_many_l2s && (block > 32 || GetParam().optimise == "-O0")) continue;
    const auto found = causes(kernel, groups, block, kAcquires);
    EXPECT_THAT(found, testing::Not(IsEmpty()));
    EXPECT_THAT(found, Each(testing::AnyOf("stale-read not-completed", "stale-read not-written-back")));
  }
}

TEST_P(BetweenWaves, AStaleReadNamesBothLinesAndTheFence) {
  const std::vector<Error> found = findings("passes_a_flag", 2, 32, kReleases);
  ASSERT_EQ(found.size(), 1);
  expect_numbers(found[0], {{"line", line_of("flag-read")}, {"other_line", line_of("flag-write")}});
  EXPECT_THAT(found[0].what(), testing::ContainsRegex("acquire fence.*`(buffer|global)_[a-z0-9_]*inv"));
}

INSTANTIATE_TEST_SUITE_P(Sim, BetweenWaves, testing::ValuesIn(every_target({"-O2", "-O0"})),
                         testing::PrintToStringParamName());

class BetweenLaunches : public testing::Test {
 protected:
  static constexpr Launch kShape{.groups = 2, .block = 64}, kOverlapping{.groups = 2, .block = 64, .barrier = false};

  std::vector<Error> findings() const {
    std::vector<Error> all;
    for (const Queue& queue : {one, two}) try {
        queue.wait();
      } catch (const Error& first) {
        all.push_back(first);
        all.insert(all.end(), first.others().begin(), first.others().end());
      }
    return all;
  }
  std::set<std::string> causes() const { return causes_of(findings()); }
  // Long enough for what has been submitted to finish, with no wait that says so.
  static void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }

  const Gpu gpu{"gfx942", compile(kSource, with_lines({.target = "gfx942"}))};
  const Kernel put = gpu.module.kernel("put"), get = gpu.module.kernel("get");
  const Queue one = gpu.device.queue(), two = gpu.device.queue();
  const Buffer<uint32_t> out = gpu.device.zeros<uint32_t>(128), data = gpu.device.zeros<uint32_t>(128),
                         spare = gpu.device.zeros<uint32_t>(256);
};

TEST_F(BetweenLaunches, OverlappingLaunchesRaceOnTheSameBytesOnly) {
  one.launch(put, kShape, spare, 1U);
  one.launch(put, kOverlapping, spare.slice(128, 128), 2U);
  one.launch(get, kOverlapping, out, data);
  EXPECT_THAT(causes(), IsEmpty());

  one.launch(put, kShape, data, 1U);
  dawdle();
  one.launch(get, kOverlapping, out, data);
  const std::vector<Error> found = findings();
  ASSERT_THAT(causes_of(found), ElementsAre("launch-race no-barrier-bit"));
  expect_numbers(found[0], {{"line", line_of("get")}, {"other_line", line_of("put")}});
  EXPECT_EQ(found[0].text("other_kernel"), "put");
  EXPECT_EQ(found[0].number("launch"), found[0].number("other_launch").value_or(0) + 1);
}

TEST_F(BetweenLaunches, AtomicOperationsNeedNoOrder) {
  for (const Queue& queue : {one, two, one}) queue.launch(gpu.module.kernel("count"), kOverlapping, data);
  EXPECT_THAT(causes(), IsEmpty());
  EXPECT_EQ(data.download()[0], 3 * 128);
}

TEST_F(BetweenLaunches, TwoQueuesNeedAnEventOrAWait) {
  const std::function<void()> orders[] = {[&] { two.after(one.mark()); }, [&] { one.wait(); },
                                          [&] { one.mark().wait(); }, [&] { gpu.device.synchronize(); },
                                          [&] {
                                            while (!one.idle()) std::this_thread::yield();
                                          }};
  for (const auto& order : orders) {
    one.launch(put, kShape, data, 1U);
    order();
    two.launch(get, kShape, out, data);
    EXPECT_THAT(causes(), IsEmpty());
  }
  // Time orders nothing, and neither does an event that nobody waits for.
  const std::function<void()> non_orders[] = {[] {}, dawdle, [&] { one.mark(), dawdle(); }};
  for (const auto& non_order : non_orders)
    for (const bool reads_first : {false, true}) {
      reads_first ? one.launch(get, kShape, out, data) : one.launch(put, kShape, data, 1U);
      non_order();
      reads_first ? two.launch(put, kShape, data, 1U) : two.launch(get, kShape, out, data);
      EXPECT_THAT(causes(), ElementsAre("launch-race no-event"));
    }
}

// The second queue gets to its launch only after the host has waited for the first.
TEST_F(BetweenLaunches, AWaitAfterBothSubmitsOrdersNothing) {
  const auto large = gpu.device.zeros<uint32_t>(1 << 20);
  two.launch(put, {.groups = 4096, .block = 256}, large, 1U);
  two.launch(get, kShape, out, data);
  one.launch(put, kShape, data, 1U);
  EXPECT_THAT(causes(), ElementsAre("launch-race no-event"));
}

TEST_F(BetweenLaunches, AQueuedCopyIsOrderedLikeALaunch) {
  for (const bool copies_first : {false, true}) {
    copies_first ? one.copy(out, data) : two.launch(put, kShape, data, 1U);
    dawdle();
    copies_first ? two.launch(put, kShape, data, 1U) : one.copy(out, data);
    const std::vector<Error> found = findings();
    ASSERT_THAT(causes_of(found), ElementsAre("launch-race no-event"));
    EXPECT_THAT(found[0].what(), testing::AllOf(HasSubstr("copy"), HasSubstr("ordering.hip")));
  }
  one.launch(put, kShape, data, 1U);
  one.copy(out, data);
  two.after(one.mark());
  two.launch(get, kShape, data, out);
  EXPECT_THAT(causes(), IsEmpty());
}

TEST_F(BetweenLaunches, FencesThatAreTooNarrowGiveStaleReads) {
  const auto relay = [&](Scope release, Scope acquire) {
    one.launch(put, {.groups = 2, .block = 64, .release = release}, data, 1U);
    one.launch(get, {.groups = 2, .block = 64, .acquire = acquire}, out, data);
    return causes();
  };
  EXPECT_THAT(relay(Scope::none, Scope::none), ElementsAre("stale-read not-released"));
  EXPECT_THAT(relay(Scope::agent, Scope::none), ElementsAre("stale-read not-acquired"));
  EXPECT_THAT(relay(Scope::agent, Scope::agent), IsEmpty());

  // A fence covers all that came before its packet.
  one.launch(put, {.groups = 2, .block = 64, .release = Scope::none}, data, 1U);
  one.launch(put, kShape, spare, 1U);
  one.launch(get, kShape, out, data);
  EXPECT_THAT(causes(), IsEmpty());

  data.upload(std::vector<uint32_t>(128, 3));
  one.launch(get, {.groups = 2, .block = 64, .acquire = Scope::agent}, out, data);
  const std::vector<Error> found = findings();
  ASSERT_THAT(causes_of(found), ElementsAre("stale-read not-acquired"));
  EXPECT_EQ(found[0].text("scope"), "system");
}

TEST_F(BetweenLaunches, FlagsInMemoryOrderLaunchesAndTheHost) {
  const Launch wave{.groups = 1, .block = 64};
  const Kernel tell = gpu.module.kernel("put_and_tell"), hear = gpu.module.kernel("hear_and_get");
  two.launch(hear, wave, out, data, spare);
  one.launch(tell, wave, data, spare);
  EXPECT_THAT(causes(), IsEmpty());

  const Buffer<uint32_t> flags = gpu.device.allocate_host<uint32_t>(2);
  one.launch(tell, wave, data, flags);
  while (std::atomic_ref(flags.data()[0]).load() == 0) std::this_thread::yield();
  two.launch(get, wave, out, data);
  EXPECT_THAT(causes(), IsEmpty());

  two.launch(hear, wave, out, data, flags.slice(1, 1));
  one.launch(put, wave, data, 1U);
  one.wait();
  std::atomic_ref(flags.data()[1]).store(1);
  EXPECT_THAT(causes(), IsEmpty());
}

TEST_F(BetweenLaunches, AFiniKernelFollowsTheModulesLaunchesWithNoWait) {
  const Path code = compile("test/lifetime.ll", {.target = "gfx942"});
  for (const Scope release : {Scope::agent, Scope::none}) {
    const HostBuffer<uint32_t> farewell = gpu.device.allocate_host<uint32_t>(1);
    testing::internal::CaptureStderr();
    {
      const Kernel step = gpu.device.load(code).kernel("step");
      one.launch(step, {.groups = 1, .block = 1, .release = release}, farewell);
      dawdle();
    }
    while (std::atomic_ref(farewell[0]).load() == 0) std::this_thread::yield();
    gpu.device.synchronize();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_EQ(farewell[0], 42);
  }
}

TEST_F(BetweenLaunches, EachCheckCanBeChosenAlone) {
  for (const Checks checks : {"global-race", "stale-read", "launch-race", "bounds"}) {
    const Gpu chosen("gfx942", compile(kSource, with_lines({.target = "gfx942"})), checks);
    const auto words = chosen.device.zeros<uint32_t>(512);
    const Launch two_waves{.groups = 2, .block = 32};
    EXPECT_EQ(chosen.findings("stores_differ", two_waves, words, words, words, 0U).size(), checks.has("global-race"));
    const auto flag = chosen.device.zeros<uint32_t>(1);
    EXPECT_EQ(chosen.findings("passes_a_flag", two_waves, words, words.slice(64, 64), flag, 0U).size(),
              checks.has("stale-read"));
    const Queue queue = chosen.device.queue();
    for (int i = 0; i < 2; ++i) queue.launch(chosen.module.kernel("put"), kOverlapping, words, 1U);
    if (checks.has("launch-race"))
      expect_error(Errc::launch_race, [&] { queue.wait(); });
    else
      queue.wait();
  }
}

}  // namespace
}  // namespace aqlet::test
