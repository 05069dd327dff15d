// One finding as an error, with names, source lines and advice. The finding's kind writes the middle of the message,
// with the phrases here. It belongs to one thread.
#pragma once

#include "sim/check/findings.hpp"
#include "sim/check/statement.hpp"

namespace aqlet::sim {

class Report : public Statement {
 public:
  // `memory` is pinned, and is where instructions are read from.
  static Error write(const Finding& finding, const MemoryView& memory);

  const Launch& launch() const { return launch_; }
  // Null if no code is there any more.
  const Instruction* instruction_at(uint64_t pc) const;

  // " writes LDS bytes 4-7", for a finding whose first byte is shown as `first`.
  void say_bytes(std::string_view space, std::string_view label, int64_t first, uint64_t available);
  // " writes bytes 4-7 of a buffer of 64 bytes at 0x7f0000001000", for the finding's addresses in global memory.
  // Whenever the field `buffer` has been said, the report goes on to say where the host allocated it.
  void say_global_bytes();
  // "work-item (0, 0, 0) of work-group (1, 0, 0)", and " of kernel 'put'" if `other` is in another launch.
  void say_other();
  // LDS and private addresses wrap, so one just below zero is shown as negative.
  void say_lds_bytes();
  void say_private_bytes();
  // " (in 'tile')" for the finding's first byte, if the layout note names it.
  void say_lds_variable();

  // The variable of the layout note that ends last before `byte`, and the one that starts first after it.
  std::pair<const LdsVariable*, const LdsVariable*> lds_neighbours(uint64_t byte) const;

 private:
  Report(const Finding& finding, const MemoryView& memory);

  std::span<const LdsVariable> lds_variables() const;
  void say_own_place(const std::string& prefix, uint64_t pc, const CallStack& calls);
  void say_other_place();
  void say_callers(const std::string& prefix);

  const Finding& finding_;
  const Launch& launch_;
  const MemoryView& memory_;
};

// As the source spells it.
std::string name_of(const LdsVariable& variable);

}  // namespace aqlet::sim
