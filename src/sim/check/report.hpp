// One finding as an error, with names, source lines and advice. The finding's kind writes the middle of the message,
// with the phrases here. It belongs to one thread.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "aqlet/error.hpp"
#include "sim/check/findings.hpp"
#include "sim/check/loaded_code.hpp"

namespace aqlet::sim {

class Report {
 public:
  // `memory` is pinned, and is where instructions are read from.
  static Error write(const Finding& finding, LoadedCode& code, const MemoryView& memory);

  const Launch& launch() const { return launch_; }
  // Null if no code is there any more.
  const Instruction* instruction_at(uint64_t pc) const;

  // Extends the pattern for make_error. Names from the code object must enter it only as fields.
  void say(std::string_view more, const std::vector<Field>& facts = {});
  // "(1, 0, 0)", with the fields NAME_x, NAME_y and NAME_z.
  void say_triple(const std::string& name, const Triple& triple);
  // " writes LDS bytes 4-7", for a finding whose first byte is shown as `first`.
  void say_bytes(std::string_view space, std::string_view label, int64_t first, uint64_t available);
  // LDS and private addresses wrap, so one just below zero is shown as negative.
  void say_lds_bytes();
  void say_private_bytes();
  // " (in 'tile')" for the finding's first byte, if the layout note names it.
  void say_lds_variable();

  // The variable of the layout note that ends last before `byte`, and the one that starts first after it.
  std::pair<const LdsVariable*, const LdsVariable*> lds_neighbours(uint64_t byte) const;

 private:
  Report(const Finding& finding, LoadedCode& code, const MemoryView& memory);

  std::span<const LdsVariable> lds_variables() const;
  void say_where(const std::string& prefix, uint64_t pc);

  const Finding& finding_;
  const Launch& launch_;
  LoadedCode& code_;
  const MemoryView& memory_;
  std::string pattern_;
  std::vector<Field> fields_;
};

// "reads", "writes" or "updates".
std::string_view verb_of(MemoryOp::Action action);
// As the source spells it.
std::string name_of(const LdsVariable& variable);
// The fields `kernel` and `demangled`, with which every report of a launch starts.
std::vector<Field> kernel_fields(const Launch& launch);

}  // namespace aqlet::sim
