// Two accesses to global memory that lack an order or a fence, and what a finding says of them.
#pragma once

#include <optional>

#include "sim/check/checker.hpp"
#include "sim/order/order.hpp"

namespace aqlet::sim {

// What is missing.
enum class Lack : uint8_t {
  // global-race
  barrier,
  handover,
  // stale-read, within a launch and between two
  completion,
  write_back,
  invalidation,
  release,
  acquire,
  // launch-race
  barrier_bit,
  event,
};

Errc code_of(Lack lack);

// For an access of `place` to bytes that another packet has touched. `reads` says that it depends on their value, and
// `bypasses` that it takes them from no cache.
std::optional<Lack> lack_between_packets(const PacketPlace& place, const Touch& earlier, bool reads, bool bypasses);

struct Conflict {
  Lack lack;
  uint64_t line;
  ByteMask bytes;
  Touch mine, earlier;
};

// `mine` is the wave's present access.
void report(const Conflict& conflict, const Wave& wave, const Reporter& reporter);
// `mine` is one end of the copy that packet `index` of queue `queue` waits for.
Error describe_copy(const Conflict& conflict, uint64_t queue, uint64_t index, Order& order, const MemoryView& memory);

}  // namespace aqlet::sim
