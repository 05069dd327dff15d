// Finds uses of LDS that nothing wrote, in one work-group.
//
// Reading such bytes is harmless, and compilers do it when they hoist or widen a load. So they are followed, bit by
// bit, through registers, LDS and private memory, and reported when they reach global memory, an address or a branch.
// A wave is watched only while it holds some.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/check/findings.hpp"
#include "sim/check/undefined_registers.hpp"
#include "sim/isa/observer.hpp"

namespace aqlet::sim {

class UninitialisedChecker {
 public:
  explicit UninitialisedChecker(const Reporter& reporter) : reporter_(reporter) {}

  void begin_group(uint32_t lds_size, unsigned waves);
  void executing(Wave& wave, const Instruction& instruction);
  void accessing(Wave& wave, const Instruction& instruction, const Access& access);

 private:
  // The undefined bits of one byte of memory.
  struct Shade {
    uint8_t bits = 0;
    Origin origin = 0;
  };
  struct WaveState {
    UndefinedRegisters registers;
    // By offset and lane.
    std::unordered_map<uint64_t, Shade> scratch;
  };

  Origin origin_of(uint64_t pc, uint32_t first_byte, uint32_t bytes);
  void report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) const;
  void check_operand(const Wave& wave, const Operand& operand, LaneMask lanes, uint32_t bytes, std::string_view use);
  void check_mask(const Wave& wave, const Operand& mask, bool only_if_zero);

  bool is_all_written(const Access& access);
  Shade shade_at(const Wave& wave, const Access& access, unsigned lane, uint32_t byte);
  void set_shade(const Wave& wave, const Access& access, unsigned lane, uint32_t byte, Shade shade);
  void load(const Wave& wave, const Instruction& instruction, const Access& access);
  void store(const Wave& wave, const Instruction& instruction, const Access& access);
  void update(const Wave& wave, const Instruction& instruction, const Access& access);

  const Reporter& reporter_;
  std::vector<WaveState> waves_;
  // The undefined bits of each byte of LDS, and for those that were copied there, where from.
  std::vector<uint8_t> lds_;
  std::unordered_map<uint32_t, Origin> copied_;
  // All bytes before this one are defined. It stops in the slack, which nothing can write.
  uint32_t written_until_ = 0;
  // The loads that origins refer to.
  std::vector<uint64_t> loads_;
};

}  // namespace aqlet::sim
