// The pairs of instructions that must be some wait states apart, because hardware does not see that one depends on the
// other: a model for BlockAutomaton.
//
// The rules are LLVM's, from GCNHazardRecognizer, less those that AMD's ISA manuals lack or that shipped kernels do
// without.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/isa/observer.hpp"

namespace aqlet::sim {

class RecentInstructions {
 public:
  // For a hazard that is about no register of the wave.
  static constexpr uint32_t kNoRegister = ~0U;

  // An instruction that a later one may still have to wait for.
  struct Entry {
    auto operator<=>(const Entry&) const = default;

    uint64_t pc;
    const Instruction* instruction;
    // Wait states since.
    uint8_t age;
  };

  struct Hazard {
    uint64_t pc, earlier_pc;
    uint32_t reg, needed, found;
  };
  using Effect = std::vector<Hazard>;

  explicit RecentInstructions(abi::Hazards rules = abi::Hazards::none) : rules_(rules) {}

  Effect advance(std::vector<Entry>& recent, const CodeBlock& block) const;

 private:
  abi::Hazards rules_;
};

}  // namespace aqlet::sim
