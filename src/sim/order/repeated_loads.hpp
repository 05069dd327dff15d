// The loads that Triton repeats across the waves of one work-group. One thread at a time uses it.
//
// Where a block is smaller than its group, several waves load each element, and one of them stores it. The others'
// loads may then come after the store, but the program has no say in that, and their values are usually dead.
#pragma once

#include <map>
#include <tuple>

#include "sim/order/shadow.hpp"

namespace aqlet::sim {

class RepeatedLoads {
 public:
  // Before `mine` enters the line.
  void note(const Touch& mine, const GlobalShadow::Line& touches, uint64_t line);
  // The bytes that some wave has loaded at `pc` and then written.
  ByteMask excused(uint64_t line, uint32_t pc) const;

 private:
  // By line and load instruction.
  std::map<std::pair<uint64_t, uint32_t>, ByteMask> updated_in_place_;
  // By line, wave and instruction: its loads that a later one has taken the place of in the shadow.
  std::map<std::tuple<uint64_t, unsigned, uint32_t>, ByteMask> loaded_before_;
};

}  // namespace aqlet::sim
