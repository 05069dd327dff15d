// The registers that an instruction names, and those that a wave has.
#pragma once

#include <cstdint>

#include "abi/descriptor.hpp"
#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// So many of each kind, from v0, a0 and s0 on. Every wave has the special registers, such as VCC.
struct RegisterCounts {
  bool covers(const RegisterCounts& other) const {
    return vgprs >= other.vgprs && agprs >= other.agprs && sgprs >= other.sgprs;
  }
  // Grows to cover the registers that the instruction names. An index may reach others.
  void include(const Instruction& instruction);

  uint32_t vgprs = 0, agprs = 0, sgprs = 0;
};

// What the descriptor asks for. Without `exact`, vector registers are rounded up as hardware allocates them.
RegisterCounts granted_registers(const abi::KernelDescriptor& descriptor, const abi::Processor& processor, bool exact);

// Calls visit(operand) for those of an instruction, and of its halves.
template <class Visit>
void for_each_operand(const Instruction& in, const Visit& visit) {
  for (const Operand& source : in.src) visit(source);
  visit(in.dst);
  visit(in.flag);
  if (in.vector.writes_exec) visit(Operand::scalar(kExec, in.flag.words));
  for (const Instruction& half : in.halves) for_each_operand(half, visit);
}

}  // namespace aqlet::sim
