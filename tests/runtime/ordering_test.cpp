#include <sys/resource.h>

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

// A thread that spins is only ever switched out against its will.
long sleeps_of_this_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

TEST_F(Ordering, WaitsSleepEvenWithMoreEventsThanInterrupts) {
  std::vector<Event> events;
  events.reserve(4200);
  for (int i = 0; i < 4200; ++i) events.push_back(queue_.mark());
  events.back().wait();
  EXPECT_TRUE(events.front().ready());

  const Queue late = device_.queue();
  hold(late, out_);
  const Event event = late.mark();
  for (const bool on_event : {true, false}) {
    const long before = sleeps_of_this_thread();
    for (int i = 0; i < 10; ++i) expect_error(Errc::timeout, [&] { on_event ? event.wait(25ms) : late.wait(25ms); });
    EXPECT_GE(sleeps_of_this_thread() - before, 10);
  }
  release();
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

TEST_F(Ordering, DropsQuestionsAndManyLaunchesAddNoBarrier) {
  const Device other = second_device();
  const Queue small = device_.queue({.slots = 64});
  const Launch passing{.groups = 1, .block = 1, .barrier = false, .release = Scope::system};
  hold(small, out_, 8);
  device_.allocate<int>(1), other.allocate<int>(1), load(device_, "test/runtime.hip");
  EXPECT_FALSE(small.idle());
  for (int i = 0; i < 40; ++i) small.launch(kernel("nothing"), passing);
  small.launch(kernel("store"), passing, flag_, 1);
  EXPECT_TRUE(eventually([&] { return small.idle(); }));
  release();
}

TEST_F(Ordering, TheLongestDurationsMeanNoLimit) {
  using namespace std::chrono;
  const Queue patient = device_.queue({.timeout = hours::max()});
  for (int form = 0; form < 4; ++form) {
    hold(patient, out_);
    const std::jthread releaser([&] { std::this_thread::sleep_for(5ms), release(); });
    if (form == 0) patient.wait(hours::max());
    if (form == 1) patient.mark().wait(seconds::max());
    if (form == 2) device_.synchronize(milliseconds::max());
    if (form == 3) patient.wait();
  }
}

TEST(TimedWait, GivesUpNoWork) {
  std::optional<HostBuffer<uint32_t>> flag;
  {
    const Device device = Device::open(device_name());
    flag = device.allocate_host<uint32_t>(2);
    const Queue queue = device.queue();
    const Path code = compile("test/runtime.hip", {.target = device.info().target.processor});
    queue.launch(device.load(code).kernel("wait_then_store"), kOne, *flag, flag->slice(1, 1), 7);
    const Event end = queue.mark();
    EXPECT_FALSE(queue.wait_for(1ms) || end.wait_for(-1s));
    std::atomic_ref((*flag)[0]).store(1);
    EXPECT_TRUE(end.wait_for(1h) && queue.wait_for(1h));
  }
  EXPECT_EQ((*flag)[1], 7);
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
