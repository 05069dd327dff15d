// The text of one instruction, taken apart. An instruction family takes the operands and modifiers that it understands,
// and whatever is left over refuses the instruction, so nothing is ever ignored by accident.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/decode/disassembler.hpp"
#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Thrown while decoding an instruction that the simulator cannot run.
struct Refusal {
  std::string reason;
};

// If `text` starts with `prefix`, removes it.
bool consume(std::string_view& text, std::string_view prefix);
// Removes and returns what comes before the first `separator`, or else everything.
std::string_view split_off(std::string_view& text, char separator);
// Throws Refusal unless the whole of `text` is a decimal or hexadecimal integer.
int64_t parse_integer(std::string_view text);
// Takes "f32" or "b16".
std::optional<Type> type_named(std::string_view name);

class Syntax {
 public:
  // `text` outlives this object. `first_word` is that of the encoding.
  Syntax(const Isa& isa, std::string_view text, uint32_t first_word);

  const Isa& isa() const { return isa_; }
  // The canonical name.
  std::string_view name() const { return name_; }
  // The 16 bits that LLVM prints symbolically: messages, hardware registers and swizzles.
  uint32_t raw_immediate() const { return first_word_ & 0xffff; }

  size_t operands_left() const { return operands_.size() - next_; }
  // The next operand. The type gives a constant its bits, and 64-bit types and masks their number of registers.
  Operand take(Type type = Type::u32);
  // The same for an operand that must be of some kind. `words` is its number of registers, or 0 for any.
  Operand take_vector(unsigned words = 1, Type type = Type::u32);
  Operand take_uniform(Type type = Type::u32);
  Operand take_scalar_result(Type type = Type::u32);
  // A tuple of scalar registers, of any length if `words` is 0.
  Operand take_scalars(unsigned words);
  // Takes the operand `off`, if it is next.
  bool take_off();
  int64_t take_integer() { return parse_integer(next_operand()); }
  void skip_operand() { next_operand(); }

  // Each of these takes a modifier, if it is there.
  std::optional<std::string_view> text(std::string_view modifier);
  bool flag(std::string_view modifier) { return text(modifier).has_value(); }
  int64_t number(std::string_view modifier, int64_t otherwise = 0);
  // The numbers of "quad_perm:[0,1,2,3]".
  std::vector<unsigned> list(std::string_view modifier);
  // The bits of "op_sel:[0,1,0]", the first one lowest.
  unsigned bits(std::string_view modifier, unsigned otherwise = 0);

  // For an instruction that has only modifiers, whose first would pass for an operand.
  void expect_no_operands();
  // The operands and modifiers that have not been taken.
  std::vector<std::string_view> words() const;

  // For waits and hints, whose operands do not matter.
  void ignore_rest();
  // Throws Refusal if something has not been taken.
  void finish() const;

 private:
  std::string_view next_operand();

  Isa isa_;
  uint32_t first_word_;
  std::string name_;
  std::vector<std::string_view> operands_, modifiers_;
  size_t next_ = 0;
};

}  // namespace aqlet::sim
