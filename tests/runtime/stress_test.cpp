// Load mixed with failures, on two devices, against a model of what each call must return.
//
// AQLET_STRESS_OPERATIONS and AQLET_STRESS_SEED choose a run. The seed fixes each thread's calls, not their
// interleaving.
#include <fstream>
#include <mutex>
#include <random>
#include <thread>

#include "on_device.hpp"

namespace aqlet::test {
namespace {

constexpr uint32_t kThreads = 8, kSharedQueues = 4, kShortReplay = 3, kLongReplay = 70;
constexpr auto kHealthy = static_cast<Errc>(0);

uint64_t setting(const char* name, uint64_t usual) {
  const char* const text = std::getenv(name);
  return text ? std::stoull(text) : usual;
}

uint64_t resident_kib() {
  uint64_t size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return 4 * resident;
}

// One device, with the kernels and the recordings that all its queues use.
struct Rig {
  explicit Rig(Device opened)
      : device(std::move(opened)),
        module(device.load(compile("test/runtime.hip", {.target = device.info().target.processor}))),
        short_replay(record(kShortReplay)),
        long_replay(record(kLongReplay)) {}

  Recording record(uint32_t steps) const {
    Recorder recorder(device);
    const Parameter tally = recorder.parameter("tally", nullptr), thread = recorder.parameter("thread", 0U),
                    first = recorder.parameter("first", 0U);
    for (uint32_t i = 0; i < steps; ++i) recorder.launch(step, kOne, tally, thread, first, i);
    return recorder.finish();
  }

  const Device device;
  const Module module;
  const Kernel step = module.kernel("count_step");
  const Recording short_replay, long_replay;
};

// A queue and its model. On the device, count_step counts each thread's steps, and those that come out of turn.
struct Lane {
  Lane(const Rig& on, uint32_t slots)
      : rig(on), queue(on.device.queue({.slots = slots, .kernarg_bytes = 64 * slots})) {}

  // A queue that was not made to fail has run all that it took. Another has run at least what a wait has confirmed.
  ~Lane() {
    if (fate == kHealthy) {
      queue.wait();
    } else {
      expect_error(fate, [&] { queue.wait(); });
    }
    EXPECT_EQ(tally[kOutOfTurn], 0);
    for (uint32_t thread = 0; thread < kThreads; ++thread) {
      EXPECT_LE(tally[thread], submitted[thread]);
      EXPECT_GE(tally[thread], fate == kHealthy ? submitted[thread] : confirmed[thread]);
    }
  }

  uint32_t counted(uint32_t thread) const { return std::atomic_ref(tally[thread]).load(); }

  static constexpr uint32_t kOutOfTurn = kThreads;
  const Rig& rig;
  const HostBuffer<uint32_t> tally = rig.device.allocate_host<uint32_t>(kThreads + 2);
  const Queue queue;
  // Each thread writes only its own.
  std::array<uint32_t, kThreads> submitted{}, confirmed{};
  // The error that one thread has made the queue end with.
  std::atomic<Errc> fate = kHealthy;
};

class World {
 public:
  World() {
    for (uint32_t i = 0; i < kSharedQueues; ++i) renew(i);
  }
  std::shared_ptr<Lane> lane(uint32_t index) {
    const std::lock_guard lock(mutex_);
    return lanes_[index];
  }
  void renew(uint32_t index) {
    auto lane = std::make_shared<Lane>(rigs[index % 2], index < 2 ? 64 : 1024);
    const std::lock_guard lock(mutex_);
    lanes_[index].swap(lane);
  }

  const std::array<Rig, 2> rigs = {Rig(Device::open(device_name())), Rig(second_device())};
  std::atomic<uint64_t> failures = 0;

 private:
  std::mutex mutex_;
  std::array<std::shared_ptr<Lane>, kSharedQueues> lanes_;
};

class Worker {
 public:
  Worker(World& world, uint32_t thread, uint64_t seed) : world_(world), thread_(thread), random_(seed + thread) {}

  // Each call of the library counts as one operation.
  void run_until(uint64_t operations) {
    while (done_ < operations && !testing::Test::HasFailure()) {
      const uint32_t index = below(kSharedQueues), choice = below(1000);
      if (choice < 8) {
        fail_alone();
      } else if (choice < 16) {
        time_out();
      } else if (choice < 20) {
        fail_shared(index);
      } else {
        load(*world_.lane(index));
      }
    }
  }

 private:
  uint32_t below(uint32_t end) { return static_cast<uint32_t>(random_() % end); }

  void step(Lane& lane) {
    ++done_;
    lane.queue.launch(lane.rig.step, kOne, lane.tally, thread_, lane.submitted[thread_]++, 0U);
  }

  void replay(Lane& lane, const Recording& recording) {
    ++done_;
    const uint32_t first = lane.submitted[thread_];
    lane.submitted[thread_] += static_cast<uint32_t>(recording.size());
    lane.queue.submit(recording, {{"tally", lane.tally}, {"thread", thread_}, {"first", first}});
  }

  void confirm(Lane& lane, bool by_event) {
    done_ += by_event ? 2 : 1;
    by_event ? lane.queue.mark().wait() : lane.queue.wait();
    lane.confirmed[thread_] = lane.submitted[thread_];
    EXPECT_EQ(lane.counted(thread_), lane.submitted[thread_]);
  }

  // The buffer, the module and the event all go while their work is in flight.
  void copy_through_dropped_things(Lane& lane) {
    done_ += 7;
    const Device& device = lane.rig.device;
    const auto in = device.allocate_host<uint32_t>(1), back = device.allocate_host<uint32_t>(1);
    in[0] = below(1 << 30);
    {
      const auto between = device.allocate<uint32_t>(1);
      lane.queue.copy(between, in);
      const Module module = below(8) == 0 ? device.load(lane.rig.module.file()) : lane.rig.module;
      lane.queue.launch(module.kernel("add"), kOne, between, 1);
      lane.queue.copy(back, between);
    }
    confirm(lane, true);
    EXPECT_EQ(back[0], in[0] + 1);
  }

  void load(Lane& lane) try {
    uint32_t& next = lane.submitted[thread_];
    const uint32_t choice = below(100), count = 1 + below(100);
    if (choice < 45) {
      for (uint32_t i = 0; i < count; ++i) step(lane);
    } else if (choice < 65) {
      Batch batch = lane.queue.batch();
      for (uint32_t i = 0; i < count; ++i, ++done_) batch.launch(lane.rig.step, kOne, lane.tally, thread_, next++, 0U);
    } else if (choice < 75) {
      for (uint32_t i = 0; i < count; ++i, ++done_)
        next += lane.queue.try_launch(lane.rig.step, kOne, lane.tally, thread_, next, 0U);
    } else if (choice < 85) {
      replay(lane, choice < 83 ? lane.rig.short_replay : lane.rig.long_replay);
    } else if (choice < 95) {
      confirm(lane, choice % 2 == 0);
    } else if (choice < 98) {
      copy_through_dropped_things(lane);
    } else {
      ++done_;
      if (lane.queue.idle()) EXPECT_EQ(lane.counted(thread_), next);
    }
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), lane.fate.load()) << error.what();
  }

  // A memory fault ends ROCr's use of every GPU.
  Errc choose_fate() {
    const uint32_t choice = below(on_rocr() ? 2 : 3);
    return choice == 0 ? Errc::queue_error : choice == 1 ? Errc::trap : Errc::global_out_of_bounds;
  }

  void doom(Lane& lane) {
    ++done_, ++world_.failures;
    if (lane.fate == Errc::queue_error) return lane.queue.abort();
    if (lane.fate == Errc::trap) return lane.queue.launch(lane.rig.module.kernel("trap"), kOne);
    lane.queue.launch(lane.rig.module.kernel("store"), kOne, reinterpret_cast<void*>(0x123456000), 1);
  }

  void fail_shared(uint32_t index) {
    const std::shared_ptr<Lane> lane = world_.lane(index);
    if (Errc healthy = kHealthy; !lane->fate.compare_exchange_strong(healthy, choose_fate())) return;
    doom(*lane);
    world_.renew(index);
  }

  void hold(Lane& lane, const HostBuffer<uint32_t>& flag) {
    ++done_;
    lane.queue.launch(lane.rig.module.kernel("wait_then_store"), kOne, flag, lane.tally.slice(kThreads + 1, 1), 0);
  }

  // The failure stops a copy behind it, and reaches the last of a chain of queues that nobody else waits for.
  void fail_alone() {
    const Rig& rig = world_.rigs[below(2)];
    Lane first(rig, 64), second(world_.rigs[below(2)], 64), third(rig, 64);
    const auto flag = rig.device.allocate_host<uint32_t>(1), copied = rig.device.allocate_host<uint32_t>(1);
    first.fate = choose_fate();
    second.fate = third.fate = Errc::queue_error;
    step(first), confirm(first, false), hold(first, flag);
    if (first.fate != Errc::queue_error) doom(first);
    first.queue.copy(copied, first.tally.slice(thread_, 1));
    step(first);
    second.queue.after(first.queue.mark());
    step(second);
    third.queue.after(second.queue.mark());
    step(third);
    done_ += 6;
    if (first.fate == Errc::queue_error) doom(first);
    std::atomic_ref(flag[0]).store(1);

    EXPECT_EQ(expect_error(Errc::queue_error, [&] { third.queue.wait(); }).text("first_code"), to_string(first.fate));
    EXPECT_EQ(copied[0] + second.counted(thread_) + third.counted(thread_), 0);
    EXPECT_EQ(first.counted(thread_), 1);
  }

  void time_out() {
    Lane lane(world_.rigs[below(2)], 64);
    const auto flag = lane.rig.device.allocate_host<uint32_t>(1);
    hold(lane, flag), step(lane);
    expect_error(Errc::timeout, [&] { lane.queue.wait(200us); });
    EXPECT_FALSE(lane.queue.wait_for(0s) || lane.queue.idle());
    done_ += 3;
    std::atomic_ref(flag[0]).store(1);
    confirm(lane, false);
  }

  World& world_;
  const uint32_t thread_;
  std::mt19937_64 random_;
  uint64_t done_ = 0;
};

TEST(Stress, NothingIsLostRepeatedOrReorderedAndEachErrorReachesItsOwnQueue) {
  const uint64_t operations = setting("AQLET_STRESS_OPERATIONS", full_run() ? 3'000'000 : 200'000);
  const uint64_t seed = setting("AQLET_STRESS_SEED", 1);
  World world;
  std::vector<Worker> workers;
  workers.reserve(kThreads);
  for (uint32_t thread = 0; thread < kThreads; ++thread) workers.emplace_back(world, thread, seed * kThreads);
  for (uint64_t tenth = 1; tenth <= 10; ++tenth) {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (Worker& worker : workers) threads.emplace_back([&] { worker.run_until(operations * tenth / 10 / kThreads); });
    threads.clear();
    std::cout << operations * tenth / 10 << " operations, " << world.failures << " failures, " << resident_kib()
              << " KiB resident\n"
              << std::flush;
  }
  EXPECT_GT(world.failures, 0);
}

}  // namespace
}  // namespace aqlet::test
