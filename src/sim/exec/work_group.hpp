// The registers, LDS and private memory of one resident work-group, and the scheduling of its waves.
// One thread at a time uses it, and it serves one group after another.
#pragma once

#include <memory>
#include <vector>

#include "sim/exec/launch.hpp"
#include "sim/isa/observer.hpp"

namespace aqlet::sim {

// What a GPU thread brings to whichever work-group it runs.
struct Core {
  Core(AddressSpace& space, unsigned gpu, bool exact) : memory(space, gpu, exact) {}

  MemoryView memory;
  Interpreter interpreter;
};

class WorkGroup {
 public:
  enum class Pause : uint8_t { finished, out_of_time, sleeping, interrupting, postponed };

  // Both outlive the groups that are started afterwards.
  void assign(const Launch& launch, const Subscribers& subscribers);
  // The core's memory is pinned during these two.
  void start(uint64_t index, Core& core);
  // Adds the number of instructions that ran to `executed`.
  Pause run(Core& core, uint32_t limit, uint32_t& executed);

  // Tells the observers where a wave of this group is when the deadline has passed.
  void time_out() const;

 private:
  void halt(Wave& wave, const Halt& cause);
  void tell_of_halt(const Wave& wave, const Halt& cause) const;
  bool any_wave_is(Wave::State state) const;
  void pass_barrier();

  const Launch* launch_ = nullptr;
  Surroundings around_;

  // Storage is kept from one group to the next, and is dirty.
  std::vector<std::unique_ptr<Wave>> storage_;
  uint32_t poisoned_registers_ = 0;
  std::vector<std::byte> lds_;
  std::vector<Row> scratch_;

  std::span<const std::unique_ptr<Wave>> waves_;
  // The next wave in this round, and whether one before it did more than sleep.
  size_t turn_ = 0;
  bool round_awake_ = false;
};

}  // namespace aqlet::sim
