// The registers that an instruction reads and writes, for checks that follow code and not values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Vector registers keep their numbers, and scalar registers follow them.
constexpr unsigned kFirstScalarId = kVectorRegisters, kRegisterIds = kFirstScalarId + kScalarRegisters;

// Consecutive registers, or the same half of each.
struct RegisterRange {
  static constexpr uint8_t kLowHalf = 1, kHighHalf = 2, kWhole = 3;

  static RegisterRange scalar(unsigned reg, unsigned words = 1) {
    return {static_cast<uint16_t>(kFirstScalarId + reg), static_cast<uint8_t>(words)};
  }

  bool is_vector() const { return first < kFirstScalarId; }
  bool is_accumulation() const { return is_vector() && first >= kFirstAgpr; }
  // The first register that is in both, whichever halves they name.
  std::optional<unsigned> shared_with(const RegisterRange& other) const {
    const unsigned lowest = std::max(first, other.first);
    if (lowest < first + words && lowest < other.first + other.words) return lowest;
    return std::nullopt;
  }
  auto operator<=>(const RegisterRange&) const = default;

  uint16_t first = 0;
  uint8_t words = 0, halves = kWhole;
};

struct RegisterUse : RegisterRange {
  static constexpr uint8_t kResult = 0xff;

  bool writes() const { return source == kResult; }

  // Its place in Instruction::src.
  uint8_t source = kResult;
  bool is_lane_mask = false;
};

// Sources come first. Registers that M0 selects are left out, as is the EXEC that governs every vector instruction.
std::vector<RegisterUse> register_uses(const Instruction& instruction);

// As LLVM prints it: "v3", "a0", "s12" or "vcc_lo".
std::string register_name(unsigned id);

}  // namespace aqlet::sim
