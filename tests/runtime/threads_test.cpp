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

TEST_F(Threads, AnAbortWakesEveryWaiter) {
  hold(queue_, out_);
  in_parallel(4, [&](uint32_t thread) {
    if (thread == 3) return queue_.abort();
    expect_error(Errc::queue_error, [&] { queue_.wait(); });
  });
}

}  // namespace
}  // namespace aqlet::test
