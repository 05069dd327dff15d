// What each wave of one work-group has made sure of: by barriers, waits, cache instructions and flags.
// One thread at a time uses it.
#pragma once

#include <array>
#include <vector>

#include "abi/processors.hpp"
#include "sim/order/cache_rules.hpp"
#include "sim/order/handovers.hpp"

namespace aqlet::sim {

struct WaveOrder {
  // A store that may not have completed, with its number among the operations of its counter.
  struct Store {
    uint64_t ticket;
    GroupTime time;
  };

  Fenced fenced;
  // Its last barrier or atomic operation. Touches do not merge across that.
  GroupTime synchronised = 0;
  // It has made no other access since its last atomic operation.
  bool repeats = false;
  // The caches that it has invalidated since its last ordinary load by several lanes.
  Caches emptied;
  // Where it has counted itself in with those caches empty, as at a barrier across the grid.
  Sighting arrival;
  Knowledge known;
  // What it knew when each cache was last invalidated.
  std::array<Knowledge, kPrivateCaches> fresh;
  llvm::SmallVector<Store, 8> under_way;
};

class GroupOrder {
 public:
  void start(unsigned waves, const abi::Processor& processor);

  WaveOrder& operator[](const Wave& wave) { return waves_[wave.index]; }
  const CacheRules& rules() const { return rules_; }
  GroupTime now() const { return now_; }
  // A clock that has run out orders everything.
  GroupTime tick() { return now_ += now_ != UINT32_MAX; }

  // For a store, or an atomic operation that returns nothing, at the present time.
  void note_store(const Wave& wave);
  // At a wait or a cache instruction.
  void note_fence(const Wave& wave, const Instruction& instruction);
  // After an atomic access to `where`. It `counts` if it is an operation that does not just swap.
  static void note_arrival(WaveOrder& wave, bool counts, const Sighting& where);
  void pass_barrier();
  // The wave has read a flag that another wave of the group set at `time`. What they all know now stands in for what
  // that one knew then.
  void follow_group(WaveOrder& wave, GroupTime time);

 private:
  std::vector<WaveOrder> waves_;
  CacheRules rules_;
  Counter store_counter_ = Counter::load;
  unsigned most_under_way_ = 0;
  GroupTime now_ = 0;
};

}  // namespace aqlet::sim
