#include <thread>

#include "on_device.hpp"

namespace aqlet::test {
namespace {

class Threads : public OnDevice {
 protected:
  template <class Work>
  static void in_parallel(uint32_t count, Work&& work) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (uint32_t thread = 0; thread < count; ++thread) threads.emplace_back(work, thread);
  }
};

TEST_F(Threads, EightOnASmallQueueLoseRepeatAndReorderNothing) {
  constexpr uint32_t kThreads = 8, kEach = 1500;
  const Queue small = device_.queue({.slots = 64, .kernarg_bytes = 4096});
  const Kernel append = kernel("append");
  const auto log = device_.zeros<uint32_t>(kThreads * kEach + 1);
  Recorder recorder(device_);
  const Parameter entry = recorder.parameter("entry", 0U);
  recorder.launch(append, kOne, log, entry);
  const Recording recording = recorder.finish();

  in_parallel(kThreads, [&](uint32_t thread) {
    for (uint32_t i = 0; i < kEach; ++i) {
      const uint32_t value = thread << 16 | i;
      switch (i % 4) {
        case 0: small.launch(append, kOne, log, value); break;
        case 1: small.batch().launch(append, kOne, log, value); break;
        case 2: small.submit(recording, {{entry, value}}); break;
        default:
          while (!small.try_launch(append, kOne, log, value)) std::this_thread::sleep_for(100us);
      }
      if (i % 200 == thread) small.mark().wait();
    }
  });

  const std::vector<uint32_t> entries = log.download();
  ASSERT_EQ(entries[0], kThreads * kEach);
  std::vector<uint32_t> next(kThreads);
  for (const uint32_t value : std::span(entries).subspan(1)) ASSERT_EQ(value & 0xffff, next.at(value >> 16)++);
}

TEST_F(Threads, NothingComesBetweenThePiecesOfALongReplay) {
  const Queue small = device_.queue({.slots = 64});
  const auto tally = device_.zeros<uint32_t>(10);
  in_parallel(3, [&](uint32_t thread) {
    Recorder recorder(device_);
    const Parameter first = recorder.parameter("first", 0U);
    for (uint32_t i = 0; i < (thread == 0 ? 1 : 200); ++i)
      recorder.launch(kernel("count_step"), kOne, tally, thread, first, i);
    const Recording recording = recorder.finish();
    for (uint32_t done = 0; done < 2000; done += recording.size()) small.submit(recording, {{first, done}});
  });
  EXPECT_THAT(tally.download(), ElementsAre(2000, 2000, 2000, 0, 0, 0, 0, 0, 0, testing::_));
}

TEST_F(Threads, ALargeSubmitIsServedWhileOthersKeepTheRingFull) {
  const Queue small = device_.queue({.slots = 64});
  const Kernel add = kernel("add");
  Recorder recorder(device_);
  for (int i = 0; i < 32; ++i) recorder.launch(add, kOne, out_, 0);
  const Recording half_the_ring = recorder.finish();
  constexpr int kMostLaunches = 20'000;
  std::atomic<int> launches = 0, launches_when_served = 0;
  in_parallel(5, [&](uint32_t thread) {
    if (thread != 0) {
      while (launches_when_served == 0 && ++launches < kMostLaunches)
        small.launch(add, {.groups = 4, .block = 64}, out_, 0);
      return;
    }
    while (launches < 200) std::this_thread::yield();
    for (int i = 0; i < 5; ++i) small.submit(half_the_ring);
    launches_when_served = launches.load();
  });
  EXPECT_LT(launches_when_served, kMostLaunches);
}

TEST_F(Threads, HandlesComeAndGoWhileOthersLaunch) {
  const File file = module_.file();
  in_parallel(4, [&](uint32_t thread) {
    for (int round = 0; round < 25; ++round) {
      const Queue own = device_.queue({.slots = 64});
      const auto value = device_.upload(std::array<uint32_t, 1>{thread});
      own.launch(device_.load(file).kernel("add"), kOne, value, 1);
      queue_.after(own.mark());
      queue_.copy(out_.slice(thread, 1), value);
    }
  });
  EXPECT_THAT(out_.slice(0, 4).download(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Threads, AKernelThatWaitsDoesNotRaceWithTheHostForItsMessage) {
  const auto waiting = device_.allocate_host<uint32_t>(1), message = device_.allocate_host<uint32_t>(1);
  flag_[0] = waiting[0] = message[0] = 0;
  queue_.launch(kernel("wait_then_read"), kOne, flag_, waiting, message, out_);
  // Relaxed, so that only the flag orders the message.
  EXPECT_TRUE(eventually([&] { return std::atomic_ref(waiting[0]).load(std::memory_order_relaxed) != 0; }));
  message[0] = 7;
  release();
  queue_.wait();
  EXPECT_EQ(out_.download()[0], 7U);
}

TEST_F(Threads, AnAbortWakesEveryWaiter) {
  hold(queue_, out_);
  in_parallel(4, [&](uint32_t thread) {
    if (thread == 3) return queue_.abort();
    expect_error(Errc::queue_error, [&] { queue_.wait(); });
  });
}

}  // namespace
}  // namespace aqlet::test
