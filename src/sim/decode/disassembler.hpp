// Machine code to text, by LLVM. One thread at a time uses a Disassembler.
//
// The text is the only complete and stable form in which LLVM gives an AMDGPU instruction: the operand order and the
// modifier bits of its MCInst are private.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "abi/processors.hpp"

namespace aqlet::sim {

// An instruction set: a processor, a wave size and a setting.
struct Isa {
  bool has(abi::Trait trait) const { return processor->has(trait); }
  // Of a lane mask, in registers.
  unsigned mask_words() const { return lanes / 32; }

  const abi::Processor* processor;
  unsigned lanes;
  // With ECC, a load into half of a register clears the other half.
  bool sram_ecc = processor->has_sramecc();
};

constexpr size_t kLongestInstruction = 20;

// As LLVM prints a literal.
std::string hexadecimal(uint32_t value);

class Disassembler {
 public:
  struct Result {
    // Empty if the bytes are no instruction, and then `size` is one word.
    std::string text;
    size_t size;
  };

  explicit Disassembler(const Isa& isa);
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;
  ~Disassembler();

  // Reads the instruction at the start of `code`. Any bytes are safe.
  Result disassemble(std::span<const std::byte> code);

 private:
  using Words = std::array<uint32_t, kLongestInstruction / 4>;

  Result print(Words words);
  std::optional<Result> print_with_small_constant(Words words);

  Isa isa_;
  void* context_;
};

}  // namespace aqlet::sim
