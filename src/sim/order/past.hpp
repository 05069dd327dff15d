// What a packet, a queue or the host is ordered after, and whose writes it can see. Plain values.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>

#include "abi/packet.hpp"

namespace aqlet::sim {

// A packet or a host's transfer: its GPU, its track, which one queue at a time has, and its turn there. Zero is none.
using PacketId = uint64_t;
constexpr unsigned kTurnBits = 40, kTrackBits = 17, kHostAgent = 64;

constexpr PacketId start_of_track(unsigned agent, uint64_t track) {
  return (uint64_t{agent} << kTrackBits | track) << kTurnBits;
}
constexpr unsigned agent_of(PacketId id) { return id >> (kTurnBits + kTrackBits); }
constexpr bool share_a_queue(PacketId one, PacketId other) { return one >> kTurnBits == other >> kTurnBits; }

// A queue's packets mostly finish in order, so there is about one range for each queue.
class PacketSet {
 public:
  PacketSet() = default;
  PacketSet(PacketId begin, PacketId end) { add(begin, end); }

  bool contains(PacketId id) const;
  void add(PacketId begin, PacketId end);
  void add(const PacketSet& other);

 private:
  struct Range {
    PacketId begin, end;
  };
  // Sorted, with gaps between them.
  llvm::SmallVector<Range, 2> ranges_;
};

// HSA's rule: a write is visible after a release and a later acquire, whose scopes both cover the two agents.
class Past {
 public:
  bool has_finished(PacketId id) const { return finished_.contains(id); }
  bool has_released(PacketId id, abi::FenceScope scope) const { return released_[index(scope)].contains(id); }
  bool has_acquired(PacketId id, abi::FenceScope scope) const { return acquired_[index(scope)].contains(id); }

  void join(const Past& other);
  void add_finished(PacketId id) { finished_.add(id, id + 1); }
  // A fence works on caches, so it covers all that has finished, not only its own packet.
  void release(abi::FenceScope scope);
  void acquire(abi::FenceScope scope);
  // The writes of these are in memory, but no fence is implied for any others.
  void add_released(PacketId begin, PacketId end);
  // Likewise, and no cache has an older copy.
  void add_visible(const PacketSet& packets);

 private:
  static unsigned index(abi::FenceScope scope) { return scope == abi::FenceScope::system; }

  // The last two are by scope, agent first.
  PacketSet finished_, released_[2], acquired_[2];
};

}  // namespace aqlet::sim
