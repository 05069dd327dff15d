// The least that a device must do. Each rung needs one thing more than the rung before, so the first to fail names it.
#include "conform/hand_made.hpp"

namespace aqlet::conform {
namespace {

using testing::Signal;

constexpr Rule kBarrier{"After the doorbell, the device takes a barrier packet and completes it", kHsaRuntime,
                        "the device does not process packets"};
constexpr Rule kEmpty{"A dispatch of a kernel that does nothing completes", kHsaRuntime,
                      "the device cannot start or end a wave"};
constexpr Rule kStore{"A kernel reads its arguments, and its store reaches the host", kHsaRuntime,
                      "a kernel's arguments or its store do not arrive"};

void barrier_packet(Trial& trial) {
  const Queue queue = trial.make_queue();
  const Signal done(trial.device(), 1);
  submit_barrier(trial, queue, abi::PacketType::barrier_and, {}, done.handle());
  await_fall(trial, done, 1);
  trial.wait(queue);
}

void dispatch(Trial& trial, const char* kernel, bool stores) {
  const Queue queue = trial.make_queue();
  const Signal done(trial.device(), 1);
  HandMade work(trial, 0, kernel);
  work.packet.completion_signal = done.handle();
  work.submit(queue);
  await_fall(trial, done, 1);
  trial.wait(queue);
  if (stores) work.expect_stored();
}

void store_through_hip(Trial& trial) {
  expect_equal({.message = "the stored value, from kernarg offset 12", .field = "kernarg", .offset = 12},
               HandMade::kValue, trial.observe("store", {.groups = 1, .block = 1}, 1, {0U, HandMade::kValue})[0]);
}

}  // namespace

std::span<const Case> ladder(bool via_hip) {
  static const Case rungs[] = {
      {.name = "ladder/barrier-packet", .rule = kBarrier, .run = barrier_packet, .unit = "", .tests = Tests::packets},
      {.name = "ladder/empty-kernel",
       .rule = kEmpty,
       .run = [](Trial& trial) { dispatch(trial, "empty", false); },
       .unit = "ladder",
       .tests = Tests::packets},
      {"ladder/one-store", kStore, [](Trial& trial) { dispatch(trial, "store", true); }, "ladder"},
      {"ladder/one-store-through-hip", kStore, store_through_hip, "ladder"},
  };
  return std::span(rungs).first(kRungsWithoutHip + via_hip);
}

}  // namespace aqlet::conform
