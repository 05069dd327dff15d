// Progress: waves, groups and queues that wait for each other, deadlines, and the GPU's threads.
#include <csignal>
#include <deque>
#include <filesystem>
#include <fstream>
#include <set>

#include "rig.hpp"

namespace aqlet::test {
namespace {

using namespace std::chrono_literals;

class Scheduling : public testing::TestWithParam<unsigned> {
 protected:
  bool has_started() {
    return eventually([&] { return load_word(&words[1]) != 0; });
  }

  Rig rig{{.threads = GetParam()}};
  RawQueue queue{rig};
  uint32_t* words = rig.allocate(2);
};

TEST_P(Scheduling, AKernelThatSpinsDoesNotHoldUpTheQueueThatReleasesIt) {
  for (const char* kernel : {"wait_for", "spin_for"}) {
    words[0] = words[1] = 0;
    const auto waiting = shaped(rig.dispatch(rig.kernel(kernel), words), 64 * 1000, 64);
    queue.submit(waiting);
    ASSERT_TRUE(has_started());
    RawQueue(rig).run(rig.dispatch(rig.kernel("put"), words, 1U));
    ASSERT_TRUE(completes(waiting));
  }
}

TEST_P(Scheduling, AsManyGroupsAsTheDeviceHoldsCanWaitForEachOther) {
  constexpr uint32_t kGroups = 2 * sim::kComputeUnits;
  queue.run(shaped(rig.dispatch(rig.kernel("meet"), words), kGroups * 1024, 1024));
  EXPECT_EQ(words[0], kGroups);
}

TEST_P(Scheduling, EveryWorkItemOfALargeGridRunsOnce) {
  constexpr uint32_t kItems = 1'000'003;
  queue.run(shaped(rig.dispatch(rig.kernel("count"), words), kItems, 96));
  EXPECT_EQ(words[0], kItems);
}

TEST_P(Scheduling, ProgressIsOfTheRunningDispatch) {
  const auto packet = shaped(rig.dispatch(rig.kernel("wait_for"), words), 3 * 64, 64);
  queue.submit(packet);
  ASSERT_TRUE(eventually([&] { return queue.handle().progress().groups_total == 3; }));
  EXPECT_EQ(queue.handle().progress().groups_done, 0U);
  store_word(&words[0], 1);
  ASSERT_TRUE(completes(packet));
  EXPECT_EQ(queue.handle().progress().groups_total, 0U);
}

TEST_P(Scheduling, DestroyingAQueueEndsItsKernel) {
  const auto endless = shaped(rig.dispatch(rig.kernel("spin_for"), words), 1 << 20, 256);
  {
    RawQueue doomed(rig);
    doomed.submit(endless);
    ASSERT_TRUE(has_started());
  }
  words[0] = 1;
  words[1] = 0;
  let_it_run();
  EXPECT_EQ(words[1], 0U);
  EXPECT_EQ(value_of(endless.completion_signal), 1);
  queue.run(rig.dispatch(rig.kernel("nothing")));
}

TEST_P(Scheduling, UnmappingUnderARunningKernelFaultsIt) {
  auto* const page = static_cast<uint32_t*>(rig.map(8));
  queue.submit(shaped(rig.dispatch(rig.kernel("spin_for"), page), 256, 64));
  ASSERT_TRUE(eventually([&] { return load_word(&page[1]) != 0; }));
  rig.machine().unmap(address_of(page));
  // Not atomic: ThreadSanitizer checks that no wave can still be reading.
  page[0] = 1;
  const Heard heard = queue.failure();
  ASSERT_TRUE(heard.fault);
  EXPECT_LT(heard.fault->first - address_of(page), 8U);
}

TEST_P(Scheduling, StoppedQueuesFireNoSignalAndTellNobody) {
  abi::AmdSignal* const gate = rig.signal();
  const auto running = shaped(rig.dispatch(rig.kernel("spin_for"), words), 64 * 64, 64);
  const auto blocked = rig.barrier(abi::PacketType::barrier_and, {gate});
  const auto late = rig.dispatch(rig.kernel("nothing"));
  RawQueue blocked_queue(rig);
  queue.submit(running);
  blocked_queue.submit(blocked);
  ASSERT_TRUE(has_started());

  rig.gpu().stop_queues();
  ASSERT_TRUE(eventually([&] { return queue.handle().progress().groups_total == 0; }));
  store_word(&words[0], 1);
  let_it_run();
  set_signal(gate, 0);
  RawQueue late_queue(rig);
  late_queue.submit(late);
  let_it_run();
  EXPECT_EQ(
      value_of(running.completion_signal) + value_of(blocked.completion_signal) + value_of(late.completion_signal), 3);
  for (RawQueue* const stopped : {&queue, &blocked_queue, &late_queue}) {
    const Heard heard = stopped->heard();
    EXPECT_FALSE(heard.status || heard.fault || heard.resets != 0);
  }
}

TEST_P(Scheduling, AnyOfManyQueuesIsServedWhileAnotherIsBusyOrAllAreIdle) {
  std::deque<RawQueue> many;
  for (int i = 0; i < 60; ++i) many.emplace_back(rig, RawQueueOptions{.wakes = i % 2 == 0});
  const auto held = rig.dispatch(rig.kernel("spin_for"), words);
  for (const bool is_busy : {false, true}) {
    if (is_busy) queue.submit(held);
    for (size_t i = 0; i < many.size(); ++i) many[i * 7 % many.size()].run(rig.dispatch(rig.kernel("nothing")));
  }
  store_word(&words[0], 1);
  EXPECT_TRUE(completes(held));
}

INSTANTIATE_TEST_SUITE_P(Threads, Scheduling, testing::Values(1, 3), testing::PrintToStringParamName());

// A queue that waits for scratch asks for it at every visit, and kernels read the count on the GPU's only thread.
TEST(WaitingQueues, AreNotAllVisitedForEachDispatchOfABusyOne) {
  constexpr uint32_t kQueues = 200, kDispatches = 1000;
  Rig rig({.threads = 1});
  uint32_t* const visits = rig.allocate(3);
  std::deque<RawQueue> waiting;
  for (uint32_t i = 0; i < kQueues; ++i) {
    RawQueue& queue = waiting.emplace_back(rig, RawQueueOptions{.scratch_requests = visits});
    queue.allow_scratch(false);
    queue.submit(rig.dispatch(rig.kernel("through_scratch"), visits, 0U));
  }
  RawQueue busy(rig, {.slots = 1024});
  busy.write(rig.dispatch(rig.kernel("copy"), visits + 1, visits));
  const auto filler = rig.dispatch(rig.kernel("nothing"));
  for (uint32_t i = 0; i < kDispatches; ++i) busy.write(filler);
  busy.run(rig.dispatch(rig.kernel("copy"), visits + 2, visits));
  EXPECT_GT(visits[2] - visits[1], kQueues);
  EXPECT_LT(visits[2] - visits[1], 10 * kDispatches);
}

TEST(Deadline, StopsAKernelAndSaysWhereItWas) {
  Rig rig({.deadline = 30ms});
  RawQueue queue(rig);
  queue.submit(rig.dispatch(rig.kernel("spin_for"), rig.allocate(2)));
  const Heard heard = queue.failure();
  ASSERT_EQ(heard.findings.size(), 1U);
  const Error& error = heard.findings[0];
  EXPECT_EQ(error.code(), Errc::timeout);
  EXPECT_EQ(error.text("kernel"), "spin_for");
  EXPECT_EQ(error.number("deadline_ms"), 30U);
  EXPECT_THAT(error.text("instruction"), testing::StartsWith("s_"));
}

// A line of /proc/self/task/N/status, for each of the GPU's threads.
std::vector<std::string> gpu_thread_status(const std::string& key) {
  std::vector<std::string> values;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(task.path() / "status");
    std::string line;
    if (!std::getline(status, line) || !line.ends_with("aqlet-sim")) continue;
    while (std::getline(status, line))
      if (line.starts_with(key)) values.push_back(line.substr(key.size()));
  }
  return values;
}

TEST(GpuThreads, StartOnlyForLongDispatchesAndBlockSignals) {
  Rig rig({.threads = 4});
  RawQueue queue(rig);
  uint32_t* words = rig.allocate(2);
  queue.run(shaped(rig.dispatch(rig.kernel("nothing")), 256, 64));
  EXPECT_EQ(gpu_thread_status("SigBlk:").size(), 1U);

  queue.submit(shaped(rig.dispatch(rig.kernel("spin_for"), words), 64 * 64, 64));
  ASSERT_TRUE(eventually([] { return gpu_thread_status("SigBlk:").size() == 4; }));
  // While a thread is being created, everything is blocked.
  const auto blocks_only_asynchronous = [](const std::string& blocked) {
    const uint64_t mask = std::stoull(blocked, nullptr, 16);
    return (mask >> (SIGINT - 1) & 1) != 0 && (mask >> (SIGSEGV - 1) & 1) == 0;
  };
  EXPECT_TRUE(eventually([&] { return std::ranges::all_of(gpu_thread_status("SigBlk:"), blocks_only_asynchronous); }));
}

TEST(GpuThreads, SleepForGoodWhenEveryProducerWakesThem) {
  Rig rig;
  RawQueue queue(rig);
  queue.run(rig.dispatch(rig.kernel("nothing")));
  EXPECT_TRUE(eventually([] {
    const auto before = gpu_thread_status("voluntary_ctxt_switches:");
    let_it_run();
    return before == gpu_thread_status("voluntary_ctxt_switches:") &&
           gpu_thread_status("State:").at(0).ends_with("(sleeping)");
  }));
}

}  // namespace
}  // namespace aqlet::test
