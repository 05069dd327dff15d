// An overrun that goes past its guard is reported, and leaves the other allocations intact.
#include <algorithm>

#include "rig.hpp"

namespace aqlet::test {
namespace {

// Three allocations in one mapping, with a guard between neighbours.
class Overrun : public testing::TestWithParam<unsigned> {
 protected:
  static constexpr uint32_t kWords = 1024, kGuard = 64, kNeighbour = 1 << 18, kNoGroup = UINT32_MAX;

  Overrun() {
    for (const std::span<uint32_t> words : {below, own, above})
      rig.machine().note_allocation(address_of(words.data()), words.size_bytes(), 0, sizeof(uint32_t) * kGuard);
  }

  Error only_finding(const abi::DispatchPacket& packet) {
    RawQueue queue(rig);
    queue.submit(packet);
    const Heard heard = queue.failure();
    EXPECT_EQ(heard.findings.size(), 1U);
    EXPECT_EQ(std::ranges::count(below, 0U), kNeighbour);
    EXPECT_EQ(std::ranges::count(above, 0U), kNeighbour);
    return heard.findings.at(0);
  }
  abi::DispatchPacket scatter(uint32_t* out, int32_t stride, uint32_t items, uint32_t slow = kNoGroup,
                              uint32_t rounds = 0) {
    return shaped(rig.dispatch(rig.kernel("scatter"), out, stride, slow, rounds), items, 64);
  }

  Rig rig{{.threads = GetParam()}};
  const std::span<uint32_t> below{static_cast<uint32_t*>(rig.map(sizeof(uint32_t) * 3 * kNeighbour)), kNeighbour};
  const std::span<uint32_t> own{below.data() + kNeighbour + kGuard, kWords};
  const std::span<uint32_t> above{own.data() + kWords + kGuard, kNeighbour};
};

TEST_P(Overrun, ByThousandsOfGroups) {
  const Error error = only_finding(scatter(own.data(), 1, kNeighbour));
  EXPECT_THAT(error.what(), testing::HasSubstr("writes bytes 4096-4099 of a buffer of 4096 bytes"));
  EXPECT_EQ(error.number("count"), kGuard);
  EXPECT_EQ(std::ranges::count(own, 1U), kWords);
}

TEST_P(Overrun, ByTheLanesOfOneInstruction) {
  EXPECT_EQ(only_finding(scatter(own.data(), 32, 64)).number("item_x"), 32);
  EXPECT_EQ(only_finding(scatter(own.data(), -8, 64)).text("cause"), "underrun");
}

TEST_P(Overrun, WhileTheGroupThatMeetsTheGuardLagsBehind) {
  constexpr uint32_t kAtTheGuard = kWords / 64;
  EXPECT_EQ(only_finding(scatter(own.data(), 1, kNeighbour, kAtTheGuard, 80'000)).number("group_x"), kAtTheGuard);
}

TEST_P(Overrun, AfterALoadHasStrayedFirst) {
  const auto packet =
      shaped(rig.dispatch(rig.kernel("copy"), own.data(), above.last(kWords).data()), kNeighbour / 2, 64);
  std::ranges::fill(std::span(above.data() + kNeighbour + kGuard, kNeighbour / 2), 7U);
  EXPECT_EQ(only_finding(packet).text("access"), "reads");
}

TEST_P(Overrun, IsNotSeenInAKernelThatUpdatesManyBuffersOnce) {
  constexpr uint32_t kCounters = 200, kItems = 64 * 3000;
  std::vector<uint32_t*> counters;
  for (uint32_t i = 0; i < kCounters; ++i) counters.push_back(rig.allocate(1));
  // Each counter has a run of work-items, which starts in the middle of a wave.
  auto** const table = rig.allocate<uint32_t*>(kItems);
  for (uint32_t item = 0; item < kItems; ++item) table[item] = counters[(item + 32) % kItems / (kItems / kCounters)];
  RawQueue(rig).run(shaped(rig.dispatch(rig.kernel("count_each"), table), kItems, 128));
  for (const uint32_t* counter : counters) ASSERT_EQ(*counter, kItems / kCounters);
}

INSTANTIATE_TEST_SUITE_P(Threads, Overrun, testing::Values(1, 2, 7), testing::PrintToStringParamName());

}  // namespace
}  // namespace aqlet::test
