// What the executor tells the checkers. An observer changes no register or memory that a kernel can see, and belongs
// to one work-group at a time, on the thread that runs it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/isa/instruction.hpp"
#include "sim/isa/memory/spread.hpp"
#include "sim/machine.hpp"

namespace aqlet::sim {

// The lanes of one instruction that reach one stretch of one memory.
// Its Spread is not set for global memory.
struct Access : Spread {
  uint64_t address(unsigned lane) const { return origin + offset[lane]; }

  // Where one byte of a lane's access is on the host.
  std::byte* host(unsigned lane, unsigned byte = 0) const {
    const size_t at = size_t{offset[lane]} + byte;
    return memory + (space == Space::scratch ? at / 4 * sizeof(Row) + size_t{lane} * 4 + at % 4 : at);
  }

  Row offset;
  // lds, scratch or global.
  Space space;
  LaneMask lanes;
  // For each lane.
  uint32_t bytes;
  // Offset zero, for the GPU and for the host.
  uint64_t origin;
  std::byte* memory;
};

// For an access that is out of bounds in private or global memory.
inline Halt memory_fault(Space space, uint64_t address, bool is_write) {
  return {Halt::Cause::memory, (space == Space::scratch ? kPrivateAperture : 0) + address, is_write};
}

class Observer {
 public:
  virtual ~Observer() = default;

  // Before a vector memory access that is in bounds, if Surroundings::observe_accesses is set.
  virtual void accessing(Wave& /*wave*/, const Instruction& /*instruction*/, const Access& /*access*/) {}
  // In place of an access that is out of bounds. `addresses` has an entry for each lane. Returns whether the wave may
  // go on as if it had read zeros and written nothing.
  virtual bool outside(Wave& /*wave*/, const Instruction& /*instruction*/, Space /*space*/, LaneMask /*lanes*/,
                       const uint64_t* /*addresses*/) {
    return true;
  }
  // Before each instruction of a wave that is `watched`.
  virtual void executing(Wave& /*wave*/, const Instruction& /*instruction*/) {}

  // The wave has reached the barrier. With a split barrier it may run on before it waits.
  virtual void barrier_signalled(const Wave& /*wave*/) {}
  virtual void barrier_passed() {}
};

}  // namespace aqlet::sim
