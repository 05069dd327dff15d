// How an idle GPU thread waits, on a clock that the test moves.
#include "sim/device/pacer.hpp"

#include <gtest/gtest.h>

namespace aqlet::sim {
namespace {

using namespace std::chrono_literals;

constexpr Pacer::Clock::time_point kStart{1h};

TEST(Pacer, OnItsOwnCoreItYieldsAndThenNapsEverLonger) {
  Pacer pacer;
  ASSERT_TRUE(pacer.should_yield(kStart));
  pacer.note_yield(kStart, kStart + 1us);
  EXPECT_TRUE(pacer.should_yield(kStart + 1us));
  EXPECT_FALSE(pacer.should_yield(kStart + 100us));
  EXPECT_LT(pacer.nap(kStart + 100us), pacer.nap(kStart + 10ms));
  EXPECT_EQ(pacer.nap(kStart + 1h), 10ms);
}

TEST(Pacer, AfterLosingTheCoreItNapsAsLongAsItWorked) {
  Pacer pacer;
  pacer.note_yield(kStart, kStart + 4ms);
  pacer.note_work();
  const auto finished = kStart + 4ms + 200us;
  EXPECT_FALSE(pacer.should_yield(finished));
  EXPECT_GE(pacer.nap(finished), 200us);
  pacer.note_awake(finished + 250us);
  EXPECT_LT(pacer.nap(finished + 250us), 50us);

  pacer.note_work();
  EXPECT_TRUE(pacer.should_yield(finished + 1s));
}

}  // namespace
}  // namespace aqlet::sim
