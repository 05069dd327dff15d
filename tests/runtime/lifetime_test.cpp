// How long memory and values last, and what new memory holds.
#include <sys/mman.h>
#include <sys/resource.h>

#include <fstream>
#include <thread>

#include "on_device.hpp"

namespace aqlet::test {
namespace {

// More than `aqlet exec` holds back to find uses of freed memory.
constexpr size_t kLarge = 66 << 20;

// The software GPU's memory is the process's own, under either driver.
bool is_resident(const void* large) {
  unsigned char page = 0;
  const uintptr_t middle = (reinterpret_cast<uintptr_t>(large) + kLarge / 2) / 4096 * 4096;
  return mincore(reinterpret_cast<void*>(middle), 1, &page) == 0 && (page & 1) != 0;
}

Memory written_memory(const Device& device) {
  auto buffer = device.uninitialised<uint32_t>(kLarge / 4);
  buffer.slice(kLarge / 8 - 1024, 2048).fill(1);
  EXPECT_TRUE(is_resident(buffer.data()));
  return buffer;
}

using Lifetime = OnDevice;

TEST_F(Lifetime, MemoryWaitsOnlyForTheDevicesThatCanReachIt) {
  const Device other = second_device();
  std::optional<Memory> own = written_memory(other), shared = written_memory(other);
  shared->share_with(device_);
  const void *const own_start = own->data(), *const shared_start = shared->data();
  hold(queue_, out_);
  own.reset(), shared.reset();
  EXPECT_FALSE(is_resident(own_start));
  EXPECT_TRUE(is_resident(shared_start));
  release();
}

TEST_F(Lifetime, MemoryComesBackWhenItsWorkEndsWithNoFurtherCall) {
  std::optional<Memory> memory = written_memory(device_);
  const void* const start = memory->data();
  hold(queue_, out_);
  memory.reset();
  EXPECT_TRUE(is_resident(start));
  release();
  EXPECT_TRUE(eventually([&] { return !is_resident(start); }));
}

TEST(OutOfMemory, WaitsForNoDroppedBufferThatWouldNotBeEnough) {
  const Device device = Device::open(device_name(), {.drain_timeout = std::chrono::hours(1)});
  const auto flag = device.allocate_host<uint32_t>(1);
  const Queue queue = device.queue();
  const Path code = compile("test/runtime.hip", {.target = device.info().target.processor});
  queue.launch(device.load(code).kernel("wait_then_store"), kOne, flag, device.allocate<uint32_t>(1000), 1);
  EXPECT_EQ(expect_error(Errc::out_of_memory, [&] { device.allocate_bytes(size_t{1} << 46); }).number("waiting"), 4000);
  std::atomic_ref(flag[0]).store(1);
}

TEST_F(Lifetime, NewMemoryHoldsZeros) {
  for (const size_t count : {size_t{7}, size_t{1} << 19}) {
    for (int round = 0; round < 3; ++round) {
      const auto on_device = device_.allocate<uint8_t>(count);
      const auto on_host = device_.allocate_host<uint8_t>(count);
      EXPECT_TRUE(on_device.download() == std::vector<uint8_t>(count));
      EXPECT_TRUE(on_host.download() == std::vector<uint8_t>(count));
      on_device.fill(9), on_host.fill(9);
    }
  }
}

TEST(Uninitialised, MemoryOfASimDeviceIsNotANumber) {
  EXPECT_THAT(Device::open("sim:gfx90a").uninitialised<float>(100).download(), Each(testing::IsNan()));
}

struct Mixed {
  char letter;
  double real;
  std::array<int16_t, 5> numbers;
};

[[gnu::noinline]] Mixed mixed_of(double real) { return {0, real, {}}; }

TEST_F(Lifetime, StoredArgumentsAndSettingsOwnTheirValues) {
  const auto result = device_.zeros<double>(1);
  Recorder recorder(device_);
  recorder.launch(kernel("mixed"), kOne, result, false, recorder.parameter("value", Mixed()), 0LL, Arg::f16(0));
  const Recording recording = recorder.finish();

  std::vector<std::vector<Arg>> lists;
  std::vector<Args> braced;
  std::vector<Setting> settings;
  for (int i = 0; i < 3; ++i) {
    lists.push_back({result, false, mixed_of(i), 0LL, Arg::f16(0)});
    braced.push_back(Args{result, false, mixed_of(10 + i), 0LL, Arg::f16(0)});
    settings.push_back({"value", mixed_of(20 + i)});
  }
  for (int i = 0; i < 3; ++i) {
    queue_.launch(kernel("mixed"), kOne, lists[i]);
    EXPECT_EQ(result.download()[0], i);
    queue_.launch(kernel("mixed"), kOne, braced[i]);
    EXPECT_EQ(result.download()[0], 10 + i);
    queue_.submit(recording, std::span(&settings[i], 1));
    EXPECT_EQ(result.download()[0], 20 + i);
  }
}

TEST_F(Lifetime, AStoredArgumentAndARecordedAddressKeepTheirBuffers) {
  struct Span {
    uint64_t size;
    const void* start;
    uint64_t unused[2];
  };
  std::array<std::optional<Memory>, 3> buffers = {written_memory(device_), written_memory(device_),
                                                  written_memory(device_)};
  const std::array<void*, 3> starts = {buffers[0]->data(), buffers[1]->data(), buffers[2]->data()};
  {
    const Arg stored = *buffers[0];
    Recorder recorder(device_);
    recorder.launch(kernel("store"), kOne, static_cast<uint32_t*>(starts[1]) + 5, 1);
    recorder.launch(kernel("mixed"), kOne, out_, false, Span{1, starts[2], {}}, 0LL, Arg::f16(0));
    const Recording recording = recorder.finish();
    buffers = {};
    EXPECT_THAT(starts, Each(testing::Truly(is_resident)));
  }
  EXPECT_THAT(starts, Each(testing::Not(testing::Truly(is_resident))));
}

void allocate_and_drop_under_a_limit() {
  const Device device = Device::open("sim:gfx90a");
  uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{pages * 4096 + (1 << 30), RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
  for (int i = 0; i < 12; ++i) device.allocate_bytes(256 << 20);
  _exit(0);
}

TEST(Quarantine, GivesUpItsAddressSpaceWhenThatRunsOut) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(allocate_and_drop_under_a_limit(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace aqlet::test
