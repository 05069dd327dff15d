// Which bits of a wave's registers come from memory that holds rubbish.
//
// No instruction has a rule of its own for passing such bits on. It is simply run several times, with different values
// in them, and the bits of its results that differ are undefined. So a select, a mask or a shift that discards
// undefined bits gives a defined result, in every form of every instruction.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Says where undefined bits came from. Zero is nowhere.
using Origin = uint32_t;

class UndefinedRegisters {
 public:
  // A scalar register has its bits in lane 0. Its origins still go by lane, because it may be a mask.
  struct Shadow {
    Row bits{}, origins{};

    // This lane's if it has one, and otherwise any.
    Origin origin_near(unsigned lane) const;
  };

  bool empty() const { return shadows_.empty(); }
  void clear() { shadows_.clear(); }

  // Null if the `word`th register of the operand is all defined.
  const Shadow* find(const Operand& operand, unsigned word = 0) const;
  bool has_any(const Operand& operand) const;
  // Sets a bit in the origins of these lanes, or for scalar registers of all.
  void tag(const Operand& operand, LaneMask lanes, Origin bit);
  void mark(const Operand& operand, unsigned word, unsigned lane, uint32_t bits, Origin origin);
  // For a result that is about to be written in these lanes.
  void define(const Operand& operand, LaneMask lanes);

  // For an instruction that only computes. It leaves the wave as it was.
  void propagate(Wave& wave, const Instruction& instruction);

 private:
  // A register that the instruction mentions.
  struct Tracked {
    unsigned id;
    std::span<uint32_t> lanes;
    const Shadow* shadow;
    Row saved, expected, differs;
  };

  void track(Wave& wave, const Operand& operand);
  void track_all(Wave& wave, const Instruction& instruction);
  template <class Pattern>
  void try_values(Wave& wave, const Instruction& instruction, Pattern pattern);
  void try_equal_operands(Wave& wave, const Instruction& instruction);
  void keep_differences();

  std::unordered_map<unsigned, Shadow> shadows_;
  std::vector<Tracked> tracked_;
};

}  // namespace aqlet::sim
