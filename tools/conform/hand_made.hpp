// Packets that are written by hand, with none of the planner's or the queue's help. For one thread.
#pragma once

#include <span>

#include "conform/trial.hpp"
#include "testing/testing.hpp"

namespace aqlet::conform {

// A dispatch by one work-item of `name(u32* out, u32 naps, u32 value)`, with a word of host memory as its result.
struct HandMade {
  static constexpr uint32_t kValue = 77;

  explicit HandMade(Trial& owner, uint32_t naps = 0, std::string kernel = "slow_store");

  // Without waiting.
  uint32_t stored() const;
  PacketId submit(const Queue& queue) const;
  // Waits, and fails unless the kernel has stored its value.
  void expect_stored() const;

  Trial& trial;
  const std::string name;
  const Output result;
  const Memory kernargs;
  abi::DispatchPacket packet{0, 1, {1, 1, 1}, 0, {1, 1, 1}, 0, 0, 0, 0, 0, 0};
};

PacketId submit_barrier(Trial& trial, const Queue& queue, abi::PacketType type,
                        std::span<const testing::Signal> dependencies, uint64_t completion = 0);

// Polls until the signal is below `value`, so it needs no interrupt. The case's time limit ends a wait for a lost one.
void await_fall(Trial& trial, const testing::Signal& signal, int64_t value);

}  // namespace aqlet::conform
