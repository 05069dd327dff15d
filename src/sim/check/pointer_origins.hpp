// Follows, through one wave's registers, the addresses that code computes for its own device variables.
//
// Such an address is the program counter plus a constant. Only its low word is followed, through moves and additions.
// Any other write to a register makes its origin unknown, so an origin that is reported is right, and many are missed.
#pragma once

#include <vector>

#include "sim/check/variable_map.hpp"
#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

struct PointerOrigin {
  // Of the addition that made the address.
  uint64_t pc = 0;
  // The one that the sum points into. A compiler folds offsets into the constant, so it may have meant a neighbour.
  const VariableMap::Variable* variable = nullptr;
  // Zero if the origin is not known.
  LaneMask lanes = 0;
};

class PointerOrigins {
 public:
  static bool starts_one(const Instruction& in) { return in.text.starts_with("s_getpc_b64"); }

  bool empty() const { return known_.empty(); }
  void clear() { known_.clear(); }
  // Before each instruction. Returns the origin of its address, if it accesses memory.
  PointerOrigin follow(const Wave& wave, const Instruction& in, const VariableMap& variables);

 private:
  struct Known {
    Operand reg;
    // It has no variable while the register holds only the program counter.
    PointerOrigin origin;
  };

  PointerOrigin origin_of(const Operand& operand) const;
  PointerOrigin origin_of_result(const Wave& wave, const Instruction& in, const VariableMap& variables) const;
  void forget_results(const Instruction& in);

  std::vector<Known> known_;
};

}  // namespace aqlet::sim
