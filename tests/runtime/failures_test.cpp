#include <sys/wait.h>
#include <unistd.h>

#include "on_device.hpp"

namespace aqlet::test {
namespace {

using Failures = OnDevice;

TEST_F(Failures, AKernelThatNeverEndsTimesOutAndCanBeAborted) {
  hold(queue_, out_);
  queue_.copy(out_.slice(0, 1), out_.slice(1, 1));
  EXPECT_EQ(expect_error(Errc::timeout, [&] { queue_.wait(20ms); }).text("oldest_kernel"), "wait_then_store");
  queue_.abort();
  expect_error(Errc::queue_error, [&] { queue_.launch(kernel("nothing"), kOne); });
  device_.queue().launch(kernel("store"), kOne, out_, 3);
  EXPECT_EQ(out_.download()[0], 3) << "the copy engine and the device go on";
}

TEST(Closing, ADeviceAbandonsWorkThatNeverEnds) {
  {
    const Device device = Device::open(device_name(), {.drain_timeout = 20ms});
    const Path code = compile("test/runtime.hip", {.target = device.info().target.processor});
    device.queue().launch(device.load(code).kernel("wait_then_store"), kOne, device.zeros<int>(1), nullptr, 0);
  }
  EXPECT_THAT(Device::open(device_name()).upload(std::array{1}).download(), ElementsAre(1));
}

TEST_F(Failures, AForkedChildIsRefusedAndLeavesTheParentAlone) {
  std::optional<Buffer<uint32_t>> dropped = device_.zeros<uint32_t>(1);
  const Kernel add = kernel("add");
  hold(queue_, *dropped, 1);
  const pid_t child = fork();
  if (child == 0) {
    dropped.reset();
    expect_error(Errc::forked, [&] { queue_.launch(add, kOne, out_, 1); });
    expect_error(Errc::forked, [&] { queue_.wait(); });
    expect_error(Errc::forked, [&] { out_.download(); });
    expect_error(Errc::forked, [&] { Device::open(device_name()); });
    _exit(HasFailure());
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  release();
  EXPECT_THAT(dropped->download(), ElementsAre(1));
}

void exit_with_work_in_flight() {
  // Made before the device, so destroyed after the runtime's own statics.
  static std::optional<Queue> queue;
  const Device device = Device::open(device_name());
  const Path code = compile("test/runtime.hip", {.target = device.info().target.processor, .optimise = "-O0"});
  queue = device.queue();
  queue->launch(device.load(code).kernel("wait_then_store"), kOne, device.zeros<int>(1), nullptr, 0);
  std::exit(7);
}

TEST(Closing, AProcessMayExitWithWorkInFlight) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_work_in_flight(), testing::ExitedWithCode(7), "");
}

// On ROCr these spoil the process, so tests/drivers gives each its own.
using FatalFault = OnDevice;

TEST_F(FatalFault, ATrapReachesEveryoneWhoDependsOnIt) {
  const Queue dependent = device_.queue();
  hold(queue_, out_);
  queue_.launch(kernel("trap"), kOne);
  const Event after = queue_.mark();
  dependent.after(after);
  dependent.launch(kernel("store"), kOne, out_, 9);
  release();
  EXPECT_THAT(expect_error(Errc::queue_error, [&] { dependent.wait(); }).what(), HasSubstr("a queue that has failed"));
  expect_error(Errc::trap, [&] { after.wait(); });
  expect_error(Errc::trap, [&] { queue_.launch(kernel("nothing"), kOne); });
  EXPECT_EQ(out_.download()[0], 1);
}

TEST_F(FatalFault, AMemoryFaultNamesTheAddressAndTheKernel) {
  queue_.launch(kernel("store"), kOne, reinterpret_cast<void*>(0x123456000), 1);
  const Error error =
      expect_error(on_rocr() ? Errc::memory_fault : Errc::global_out_of_bounds, [&] { out_.download(); });
  EXPECT_EQ(error.number("address"), 0x123456000);
  EXPECT_THAT(error.what(), HasSubstr("store"));
}

}  // namespace
}  // namespace aqlet::test
