// What each atomic operation leaves in memory.
#pragma once

#include <string_view>

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Takes "add" and "u32", or "pk_add" and "f16". Null if there is no such operation.
// A compare-and-swap takes the new value as its first datum, and the expected one as its second.
Update find_update(std::string_view operation, std::string_view type);
ChangedBits find_changed_bits(std::string_view operation, std::string_view type);

// One bit for each.
constexpr uint32_t nonzero_bytes(uint32_t word) {
  uint32_t bytes = 0;
  for (unsigned byte = 0; byte < 4; ++byte) bytes |= (bit_field(word, 8 * byte, 8) != 0 ? 1U : 0U) << byte;
  return bytes;
}

// One bit for each byte that a lane's store or atomic operation can change. Hardware has no atomic operation on 8 or 16
// bits, so compilers make one on the whole word that leaves the other bytes as they are.
uint32_t changed_bytes(const Wave& wave, const Instruction& instruction, unsigned lane);

}  // namespace aqlet::sim
