// Moves the bytes of an access that is known to be in bounds.
#pragma once

#include <algorithm>

#include "sim/isa/observer.hpp"

namespace aqlet::sim {

// Tells the observers, and then loads, stores or updates.
void transfer(Wave& wave, const Instruction& instruction, const Access& access);

// Reads whole words of global memory for a scalar load, in pieces as large as their alignment allows.
void load_words(uint32_t* out, std::byte* at, size_t words);

// What a load or an atomic operation returns when it is out of bounds.
void return_zeros(Wave& wave, const Instruction& instruction, LaneMask lanes);

// Puts a value of fewer than four bytes into its field of a register, extended as the instruction says.
inline uint32_t place_loaded(const Instruction& in, uint32_t old, uint32_t value) {
  const Operand& dst = in.dst;
  if (dst.sign_extends) value = sign_extend(value, 8 * in.memory.bytes);
  const auto field = static_cast<uint32_t>(low_bits(dst.width) << dst.shift);
  return (dst.rest == Operand::Rest::keep ? old & ~field : 0) | (value << dst.shift & field);
}

// One byte of what a lane stores.
inline std::byte stored_byte(const Row* rows, const Operand& data, unsigned lane, unsigned byte) {
  return static_cast<std::byte>(rows[byte / 4][lane] >> (byte % 4 * 8 + data.shift));
}

}  // namespace aqlet::sim
