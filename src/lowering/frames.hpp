// Lays out the frames of all the kernels of a module. Arithmetic only: no IR is in sight.
#pragma once

#include <span>
#include <vector>

#include "abi/processors.hpp"
#include "lowering/packing.hpp"

namespace aqlet::lowering {

// A variable in one kernel's frame.
struct Slot {
  // The same in every frame that has the variable.
  unsigned variable = 0;
  uint64_t size = 0;
  // As declared at first; lay_out() may raise it.
  uint64_t align = 1;
  // False for a declaration, whose alignment LLVM does not raise either.
  bool may_raise = true;
  bool through_call = false;
  std::optional<Sharer> sharer;
  uint64_t offset = 0;
};

inline bool overlap(const Slot& a, const Slot& b) {
  return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

// What decides how many work-groups of a kernel run at once.
struct Residency {
  const abi::Processor* processor = nullptr;
  bool wgp_mode = false;
  uint32_t waves_per_group = 1;
};

struct Frame {
  // The bytes below are in use already.
  uint64_t start = 0;
  // Left free after each slot.
  uint64_t gap = 0;
  // 0 if the kernel reaches no dynamic LDS.
  uint64_t dynamic_align = 0;
  Residency residency;
  std::vector<Slot> slots;
  // The static size, set by lay_out().
  uint64_t end = 0;
};

// The descriptor's size, which is also the address of dynamic LDS.
uint64_t rounded_size(uint64_t static_size, uint64_t dynamic_align);

// Sets the offset and alignment of each slot, and the end of each frame.
void lay_out(std::span<Frame> frames);

}  // namespace aqlet::lowering
