#include <sys/wait.h>
#include <unistd.h>

#include "on_device.hpp"

namespace aqlet::test {
namespace {

using Failures = OnDevice;

TEST_F(Failures, AKernelThatNeverEndsTimesOutAndCanBeAborted) {
  hold(queue_, out_);
  const auto source = device_.allocate_host<uint32_t>(1);
  source[0] = 5;
  queue_.copy(out_.slice(1, 1), source);
  EXPECT_EQ(expect_error(Errc::timeout, [&] { queue_.wait(20ms); }).text("oldest_kernel"), "wait_then_store");
  queue_.abort();
  expect_error(Errc::queue_error, [&] { queue_.launch(kernel("nothing"), kOne); });
  device_.queue().launch(kernel("store"), kOne, out_, 3);
  EXPECT_THAT(out_.slice(0, 2).download(), ElementsAre(3, 0)) << "the device goes on, and the copy never ran";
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

void use_a_device_in_a_child_after_closing_all() {
  Device::open("sim:gfx90a").queue().wait();
  const pid_t child = fork();
  if (child == 0) _exit(Device::open("sim:gfx90a").upload(std::array{7}).download()[0]);
  int status = -1;
  waitpid(child, &status, 0);
  _exit(WEXITSTATUS(status));
}

TEST(Closing, AChildMayOpenADeviceIfNoneWasOpenAtTheFork) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(use_a_device_in_a_child_after_closing_all(), testing::ExitedWithCode(7), "");
}

// The second submit comes after the thread's own objects have been destroyed. It must leave alone the memory that the
// program has been given since.
void submit_during_exit() {
  static const Device device = Device::open(device_name());
  static const auto out = device.zeros<uint32_t>(1);
  static const Queue queue = device.queue();
  static const Recording recording = [] {
    Recorder recorder(device);
    const Path code = compile("test/runtime.hip", {.target = device.info().target.processor});
    recorder.launch(device.load(code).kernel("add"), kOne, out, recorder.parameter("amount", 0));
    return recorder.finish();
  }();
  queue.submit(recording, {{"amount", 3}});
  std::atexit([] {
    std::vector<std::string> reused;
    for (size_t size = 16; size < 600; ++size) reused.emplace_back(size, 'x');
    queue.submit(recording, {{"amount", 4}});
    for (const std::string& text : reused)
      if (text.find_first_not_of('x') != std::string::npos) _exit(1);
    _exit(static_cast<int>(out.download()[0]));
  });
  std::exit(0);
}

TEST(Closing, ASubmitDuringExitWorks) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(submit_during_exit(), testing::ExitedWithCode(7), "");
}

// Findings that a queue survives reach a wait only on sim: devices.
class Findings : public testing::Test {
 protected:
  static void overrun_lds(const Device& device, const Queue& queue) {
    queue.launch(device.load(compile("test/runtime.hip")).kernel("reverse"), {.groups = 1, .block = 64, .lds = 4},
                 device.allocate<uint32_t>(64));
  }
};

TEST_F(Findings, OnlyTheQueuesOwnWaitAcknowledgesOne) {
  const Device device = Device::open("sim:gfx90a");
  const Queue queue = device.queue();
  const auto unrelated = device.allocate<int>(1);
  overrun_lds(device, queue);
  std::jthread([&] { expect_error(Errc::lds_out_of_bounds, [&] { unrelated.download(); }); }).join();
  expect_error(Errc::lds_out_of_bounds, [&] { queue.wait(); });
  queue.wait();
  unrelated.download();
}

TEST_F(Findings, OneThatNobodyWaitedForIsReportedAtClosing) {
  testing::internal::CaptureStderr();
  {
    const Device device = Device::open("sim:gfx90a");
    overrun_lds(device, device.queue());
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("nobody waited for error[lds-out-of-bounds]"));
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

}  // namespace
}  // namespace aqlet::test
