// The instruction families. Each function returns false if the name is not one of its family, without having taken
// anything from `syntax`, and throws Refusal for a form that it cannot run.
#pragma once

#include "sim/decode/syntax.hpp"
#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Waits, and instructions that maintain caches.
bool decode_ordering(Syntax& syntax, Instruction& out);
bool decode_control(Syntax& syntax, Instruction& out);
bool decode_scalar_alu(Syntax& syntax, Instruction& out);
bool decode_vector_alu(Syntax& syntax, Instruction& out);
bool decode_narrow_conversion(Syntax& syntax, Instruction& out);
bool decode_cross_lane(Syntax& syntax, Instruction& out);
bool decode_matrix(Syntax& syntax, Instruction& out);
bool decode_memory(Syntax& syntax, Instruction& out);

// Makes one instruction of two vector operations that read before either writes.
void pair_up(Instruction& out, Instruction first, Instruction second);

// From what follows "movrel" in a name.
inline Instruction::Relative relative_named(std::string_view rest) {
  using Relative = Instruction::Relative;
  if (rest.starts_with("sd")) return rest.starts_with("sd_2") ? Relative::split : Relative::both;
  return rest.starts_with('s') ? Relative::source : Relative::destination;
}

// Says which counters an instruction that its family has decoded counts on.
void assign_counters(const Syntax& syntax, Instruction& out);

// Takes the modifiers that steer caches.
CachePolicy take_cache_policy(Syntax& syntax);

// Takes the modifier that doubles, quadruples or halves a result.
inline float take_output_scale(Syntax& syntax) {
  return static_cast<float>(syntax.number("mul", 1)) / static_cast<float>(syntax.number("div", 1));
}

// Takes the DPP modifiers. Null if there are none.
std::shared_ptr<const Dpp> decode_dpp(Syntax& syntax);

}  // namespace aqlet::sim
