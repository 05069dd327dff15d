// The loads into registers that a wave has not yet waited for: a model for BlockAutomaton.
//
// A wait for a count of n proves that an operation has completed if n younger ones are known to complete after it. So a
// scalar load is covered only by a wait for zero, and does not count for the LDS accesses that share its counter.
//
// Which lanes a load writes is not known here. Each load names a slot, in which the checker keeps them.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/check/register_uses.hpp"
#include "sim/isa/observer.hpp"

namespace aqlet::sim {

class PendingLoads {
 public:
  static constexpr unsigned kSlots = 256;

  struct Entry {
    auto operator<=>(const Entry&) const = default;

    uint64_t pc;
    RegisterRange registers;
    Counter counter;
    bool out_of_order;
    // The operations that will complete after it, which is the count to wait for.
    uint8_t younger;
    // All that have issued since, for a load that counts as one from global memory.
    uint8_t later;
    uint8_t slot;
  };

  // What a slot holds from this block on. The lanes of a flat access are known only when the block has run.
  struct Claim {
    enum class Reach : uint8_t { active, all, flat_in_lds, flat_elsewhere };

    Reach reach;
    uint8_t slot;
  };

  // An instruction names a register of a load. That is a fault if their lanes meet.
  struct Suspect {
    uint64_t pc;
    Entry load;
    unsigned reg;
    bool writes;
    // Zero stands for the active ones.
    LaneMask lanes;
  };

  struct Effect {
    std::vector<Claim> claims;
    // In the order of the code, and for one instruction the youngest load first.
    std::vector<Suspect> suspects;
  };

  PendingLoads() = default;
  // With `splits_groups`, the descriptor's TG_SPLIT, there is no LDS, and so flat accesses keep their order.
  PendingLoads(abi::WaitCounters scheme, bool splits_groups) : scheme_(scheme), splits_groups_(splits_groups) {}

  Effect advance(std::vector<Entry>& loads, const CodeBlock& block) const;

 private:
  class Slots;

  bool is_out_of_order(const Instruction& in) const;
  bool overwrites_in_order(const Instruction& in, const Entry& load) const;
  void suspect(const std::vector<Entry>& loads, const Instruction& in, const std::vector<RegisterUse>& uses,
               uint64_t pc, std::vector<Suspect>& suspects) const;
  void issue(std::vector<Entry>& loads, const Instruction& in, const std::vector<RegisterUse>& uses, uint64_t pc,
             Slots& slots) const;

  abi::WaitCounters scheme_ = abi::WaitCounters::shared;
  bool splits_groups_ = false;
};

}  // namespace aqlet::sim
