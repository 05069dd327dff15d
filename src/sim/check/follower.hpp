// The part of a checker that follows suspect bits to where they are used.
//
// Compilers hoist and widen loads, so loading rubbish is no fault in itself. A checker marks such bits in a load's
// result. They are followed through registers and private memory, and the checker hears when they reach global memory,
// an address or a branch. A wave is watched only while it holds some.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/check/checker.hpp"
#include "sim/check/undefined_registers.hpp"
#include "sim/isa/memory/transfer.hpp"

namespace aqlet::sim {

class Follower : public GroupChecker {
 public:
  static constexpr Events kEvents = {Event::group_started, Event::private_access, Event::global_access,
                                     Event::executing};

  void group_started(const Surroundings& around, unsigned waves) override;
  void executing(Wave& wave, const Instruction& instruction) override;
  // For private and global memory.
  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override;

 protected:
  static constexpr std::string_view kStored = "is stored", kAddress = "decides an address",
                                    kBranch = "decides a branch";

  // The suspect bits of one byte of memory.
  struct Shade {
    uint8_t bits = 0;
    Origin origin = 0;
  };

  // `use` is one of the three above.
  virtual void report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) = 0;

  // Reports the suspect bits in the operand's first `bytes` bytes.
  void check_operand(const Wave& wave, const Operand& operand, LaneMask lanes, uint32_t bytes, std::string_view use);

  // Before a load, marks what one byte of one lane will bring.
  void mark(Wave& wave, const Instruction& load, unsigned lane, uint32_t byte, Shade shade);

  // The same for the bits of one word, as they lie in memory.
  void mark_word(Wave& wave, const Instruction& load, unsigned lane, unsigned word, uint32_t bits, Origin origin);

  UndefinedRegisters& registers_of(const Wave& wave) { return waves_[wave.index].registers; }
  // Nothing that the wave holds is suspect any more.
  void forget(const Wave& wave) { waves_[wave.index] = {}; }

  // Whether what an atomic operation leaves in memory is the same whatever was there, as for an exchange.
  static bool overwrites(const Wave& wave, const Instruction& atomic, unsigned lane);

  // Marks all that the access brings, by shade_at(lane, byte).
  template <class ShadeAt>
  void load(Wave& wave, const Instruction& instruction, const Access& access, ShadeAt shade_at) {
    for (const unsigned lane : Lanes(access.lanes))
      for (uint32_t byte = 0; byte < access.bytes; ++byte)
        if (const Shade shade = shade_at(lane, byte); shade.bits != 0) mark(wave, instruction, lane, byte, shade);
  }

  // Calls set_shade(lane, byte, shade) for each byte that is stored.
  template <class SetShade>
  void store(const Wave& wave, const Instruction& instruction, const Access& access, SetShade set_shade) const {
    const Operand& data = instruction.src[MemoryOp::kData];
    for (uint32_t byte = 0; byte < access.bytes; ++byte) {
      const UndefinedRegisters::Shadow* shadow = waves_[wave.index].registers.find(data, byte / 4);
      for (const unsigned lane : Lanes(access.lanes)) {
        const auto bits = static_cast<uint8_t>(shadow ? stored_byte(&shadow->bits, data, lane, byte % 4) : std::byte{});
        set_shade(lane, byte, Shade{bits, bits ? shadow->origin_near(lane) : 0});
      }
    }
  }

 private:
  struct WaveState {
    UndefinedRegisters registers;
    // By offset and lane.
    std::unordered_map<uint64_t, Shade> scratch;
  };

  void check_mask(const Wave& wave, const Operand& mask, bool only_if_zero);
  bool only_carries_neighbours(const Wave& wave, const Instruction& atomic) const;

  std::vector<WaveState> waves_;
};

}  // namespace aqlet::sim
