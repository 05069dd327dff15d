// Errors that end a queue. On ROCr some of them spoil the process, so tests/drivers gives each test its own.
#include <bit>

#include "on_device.hpp"
// It hides GoogleTest's namespace, so it comes last.
#include "testing/testing.hpp"

namespace aqlet::test {
namespace {

using FatalFault = OnDevice;

// Nobody waits for the first two queues until the third has thrown.
void expect_to_reach_everyone(const Device& device, const Queue& queue, const Kernel& store, Errc code, bool ends_all,
                              const std::function<void()>& release) {
  const Queue second = device.queue(), third = device.queue();
  const auto words = device.allocate_host<uint32_t>(4);
  words[0] = 1, words[1] = words[2] = words[3] = 0;
  queue.copy(words.slice(1, 1), words.slice(0, 1));
  const Event after = queue.mark();
  second.after(after);
  second.launch(store, kOne, words.slice(2, 1), 9);
  third.after(second.mark());
  third.copy(words.slice(3, 1), words.slice(0, 1));
  release();
  if (ends_all) {
    expect_error(code, [&] { third.wait(1min); });
  } else {
    EXPECT_EQ(expect_error(Errc::queue_error, [&] { third.wait(1min); }).text("first_code"), to_string(code));
  }
  expect_error(code, [&] { after.wait(); });
  expect_error(code, [&] { queue.launch(store, kOne, words, 1); });
  EXPECT_THAT(words, ElementsAre(1, 0, 0, 0)) << "nothing behind the failure has run";
}

TEST_F(FatalFault, ATrapReachesEveryoneWhoDependsOnIt) {
  hold(queue_, out_);
  queue_.launch(kernel("trap"), kOne);
  expect_to_reach_everyone(device_, queue_, kernel("store"), Errc::trap, false, [&] { release(); });
}

TEST_F(FatalFault, AFaultReachesEveryoneWhoDependsOnIt) {
  hold(queue_, out_);
  queue_.launch(kernel("store"), kOne, reinterpret_cast<void*>(0x123456000), 1);
  expect_to_reach_everyone(device_, queue_, kernel("store"),
                           on_rocr() ? Errc::memory_fault : Errc::global_out_of_bounds, on_rocr(), [&] { release(); });
}

TEST_F(FatalFault, AMemoryFaultNamesTheAddressAndTheKernel) {
  queue_.launch(kernel("store"), kOne, reinterpret_cast<void*>(0x123456000), 1);
  const Error error =
      expect_error(on_rocr() ? Errc::memory_fault : Errc::global_out_of_bounds, [&] { out_.download(); });
  EXPECT_EQ(error.number("address"), 0x123456000);
  EXPECT_THAT(error.what(), HasSubstr("store"));
}

TEST_F(FatalFault, ABadPacketReachesEveryoneWhoDependsOnIt) {
  abi::DispatchPacket packet{};
  packet.header = abi::make_header(abi::PacketType::dispatch, true, abi::FenceScope::system, abi::FenceScope::system);
  packet.setup = 1;
  for (int axis = 0; axis < 3; ++axis) packet.grid[axis] = packet.workgroup[axis] = 1;
  packet.group_segment_size = 1 << 20;
  const Kernel nothing = kernel("nothing");
  packet.kernel_object = testing::kernel_object(nothing);
  // The device reads ahead of a kernel, and not of a barrier.
  hold(queue_, out_);
  queue_.mark();
  testing::submit_packet(queue_, std::bit_cast<abi::PacketSlot>(packet));
  expect_to_reach_everyone(device_, queue_, kernel("store"), Errc::queue_error, false, [&] { release(); });
}

// On ROCr, `aqlet exec` plants the reset.
TEST(FatalReset, ReachesEveryQueue) {
  const Device device = testing::open_with_fault(device_name(), {}, on_rocr() ? "" : "reset-at:nothing");
  const Module module = device.load(compile("test/runtime.hip", {.target = device.info().target.processor}));
  const auto flags = device.allocate_host<uint32_t>(2);
  flags.fill(0);
  const Queue queue = device.queue(), unrelated = device.queue();
  unrelated.launch(module.kernel("wait_then_store"), kOne, flags.slice(1, 1), flags, 1);
  queue.launch(module.kernel("wait_then_store"), kOne, flags, flags, 1);
  queue.launch(module.kernel("nothing"), kOne);
  expect_to_reach_everyone(device, queue, module.kernel("store"), Errc::queue_error, true,
                           [&] { std::atomic_ref(flags[0]).store(1); });
  EXPECT_THAT(expect_error(Errc::queue_error, [&] { unrelated.wait(1min); }).what(), HasSubstr("reset"));
}

}  // namespace
}  // namespace aqlet::test
