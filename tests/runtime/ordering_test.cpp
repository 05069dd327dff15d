#include <thread>

#include "on_device.hpp"

namespace aqlet::test {
namespace {

using Ordering = OnDevice;

TEST_F(Ordering, AnEventHoldsAnotherQueueBack) {
  const Queue other = device_.queue();
  hold(queue_, out_, 10);
  const Event stored = queue_.mark();
  other.after(stored);
  other.launch(kernel("add"), kOne, out_, 5);
  expect_error(Errc::timeout, [&] { other.wait(30ms); });
  EXPECT_FALSE(stored.ready());
  release();
  other.wait();
  EXPECT_TRUE(stored.ready());
  EXPECT_EQ(out_.download()[0], 15);
}

TEST_F(Ordering, EventsAreTimedByTheDevice) {
  const Event start = queue_.mark();
  start.wait();
  hold(queue_, out_);
  const Event end = queue_.mark();
  std::this_thread::sleep_for(20ms);
  release();
  EXPECT_GE(end.since(start), 19ms);
  EXPECT_EQ(start.since(end).count() < 0, true);
}

TEST_F(Ordering, ThereCanBeMoreEventsThanInterrupts) {
  std::vector<Event> events;
  events.reserve(5000);
  for (int i = 0; i < 5000; ++i) events.push_back(queue_.mark());
  events.back().wait();
  EXPECT_TRUE(events.front().ready());
}

TEST_F(Ordering, CopiesTakeTheirPlaceInTheQueue) {
  const auto in = device_.allocate_host<uint32_t>(256), back = device_.allocate_host<uint32_t>(256),
             again = device_.allocate_host<uint32_t>(256);
  in.fill(3), back.fill(0);
  hold(queue_, in, 4);
  queue_.copy(out_, in);
  queue_.launch(kernel("add"), {.groups = 4, .block = 64}, out_, 10);
  queue_.copy(back, out_);
  queue_.copy(again, back);
  EXPECT_THAT(back, Each(0));
  release();
  queue_.wait();
  EXPECT_EQ(again[0], 14);
  EXPECT_EQ(again[255], 13);
}

TEST_F(Ordering, WithoutTheBarrierBitALaunchPassesAHeldOne) {
  hold(queue_, out_, 8);
  queue_.launch(kernel("store"), {.groups = 1, .block = 1, .barrier = false, .release = Scope::system}, flag_, 1);
  queue_.wait(1min);
  EXPECT_EQ(out_.download()[0], 8);
}

TEST_F(Ordering, ANonBlockingLaunchReportsAFullRing) {
  const Queue small = device_.queue({.slots = 64});
  const Kernel add = kernel("add");
  hold(small, out_, 0);
  uint32_t accepted = 0;
  while (small.try_launch(add, kOne, out_, 1)) ++accepted;
  release();
  EXPECT_GT(accepted, 50);
  EXPECT_EQ(out_.download()[0], accepted);
}

}  // namespace
}  // namespace aqlet::test
