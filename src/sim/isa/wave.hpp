// The state of one wave, and what it can reach. One thread at a time runs a work-group and all its waves.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/isa/counters.hpp"
#include "sim/isa/simd.hpp"
#include "support/bits.hpp"
#include "support/line_aligned.hpp"

namespace aqlet::sim {

class MemoryView;
class Subscribers;

// Scalar registers are numbered as in the instruction encoding, with SCC and a sink for `null` after them.
constexpr unsigned kGeneralSgprs = 106, kFlatScratch = 102, kXnackMask = 104, kVcc = 106, kTtmp = 108, kM0 = 124,
                   kExec = 126, kScc = 128, kNull = 130, kScalarRegisters = kNull + 16;

// Accumulation registers follow the vector registers. Staging rows carry data between the steps of one instruction.
constexpr unsigned kVgprs = 256, kFirstAgpr = kVgprs, kFirstStaging = 2 * kVgprs, kVectorRegisters = kFirstStaging + 4;

// The base in the buffer descriptor through which gfx90a and gfx1030 reach private memory. No host address is this
// high.
constexpr uint64_t kScratchDescriptorBase = 0xff00'0000'0000;

// LDS and its shadows have this many bytes to spare, for a load that starts inside and runs past the end.
constexpr uint32_t kLdsSlack = 16;

// What memory and registers hold before anything is written to them.
constexpr uint8_t kPoisonByte = 0xcd;

enum class Rounding : uint8_t { nearest, up, down, zero };

// The MODE register. Half precision goes with double precision.
struct Mode {
  static constexpr uint32_t kFloatBits = 0xff, kHostDefault = 0xf0, kSaturateBit = 23, kSkipBit = 28;

  // Round to nearest and keep denormals, which is what the host does by itself.
  bool is_host_default() const { return (bits & kFloatBits) == kHostDefault; }
  Rounding rounding(bool single) const { return Rounding(bit_field(bits, single ? 0 : 2, 2)); }
  bool keeps_denormal_inputs(bool single) const { return bit_field(bits, single ? 4 : 6, 1) != 0; }
  bool keeps_denormal_results(bool single) const { return bit_field(bits, single ? 5 : 7, 1) != 0; }
  bool is_ieee() const { return bit_field(bits, 9, 1) != 0; }
  // FP16_OVFL: a half or an 8-bit float that overflows becomes the largest number.
  bool saturates() const { return bit_field(bits, kSaturateBit, 1) != 0; }
  // VSKIP: only scalar instructions run.
  bool skips_vectors() const { return bit_field(bits, kSkipBit, 1) != 0; }

  uint32_t bits = kHostDefault;
};

using Triple = std::array<uint32_t, 3>;

// The coordinates of the `index`th element, with x running fastest.
constexpr Triple coordinates(uint64_t index, const Triple& shape) {
  return {static_cast<uint32_t>(index % shape[0]), static_cast<uint32_t>(index / shape[0] % shape[1]),
          static_cast<uint32_t>(index / shape[0] / shape[1])};
}

// Where one work-group lies in the grid. The last group of an axis may be smaller than the others.
struct GroupPlace {
  Triple id{}, shape{};
};

// What the waves of a work-group share.
struct Surroundings {
  GroupPlace place = {};
  std::byte* lds = nullptr;
  uint32_t lds_size = 0;
  // For each lane.
  uint32_t private_size = 0;
  MemoryView* memory = nullptr;
  // A stray private access ends the wave, where hardware would drop it.
  bool exact_bounds = false;
  // No stray access ends the wave by itself: a store is dropped, and a load gives zero.
  bool drops_strays = false;
  const Subscribers* subscribers = nullptr;
  // Set while a copy of a wave runs ahead: only its private memory changes.
  bool read_only = false;
  // Waves that have signalled the split barrier.
  unsigned barrier_signals = 0;
};

// The calls that a wave has not returned from, for reports only.
class CallStack {
 public:
  void call(uint64_t return_address) {
    if (depth_ < returns_.size()) returns_[depth_] = return_address;
    ++depth_;
  }
  // Long branches and tail calls use the instruction that returns do.
  void jump(uint64_t target) { depth_ -= depth_ != 0 && (depth_ > returns_.size() || returns_[depth_ - 1] == target); }
  void clear() { depth_ = 0; }
  // The outermost first. Empty if there are too many.
  std::span<const uint64_t> returns() const { return {returns_.data(), depth_ <= returns_.size() ? depth_ : 0}; }

 private:
  std::array<uint64_t, 15> returns_{};
  size_t depth_ = 0;
};

struct Wave : LineAligned {
  // `sleeping` and `interrupting` ask the scheduler for something, and it then lets the wave run on.
  enum class State : uint8_t { running, sleeping, interrupting, at_barrier, ended };

  template <class T>
  T scalar(unsigned reg) const {
    return load_unaligned<T>(&s[reg]);
  }
  template <class T>
  void set_scalar(unsigned reg, T value) {
    store_unaligned(&s[reg], value);
  }
  LaneMask mask(unsigned reg) const { return scalar<LaneMask>(reg) & all_lanes; }
  // A wave32 leaves the second register alone.
  void set_mask(unsigned reg, LaneMask value) {
    if (lanes == kMaxLanes)
      set_scalar(reg, value);
    else
      s[reg] = static_cast<uint32_t>(value);
  }
  LaneMask exec() const { return mask(kExec); }

  Row v[kVectorRegisters];
  uint32_t s[kScalarRegisters];
  // The instruction that is running, and the one to run next.
  uint64_t pc = 0, next_pc = 0;
  LaneMask all_lanes = 0;
  unsigned lanes = 0;
  // Within the work-group.
  unsigned index = 0;
  Mode mode;
  State state = State::ended;
  // Between s_set_gpr_idx_on and s_set_gpr_idx_off.
  bool indexing = false;
  // One bit for each observer that wants to see every instruction before it runs.
  uint32_t watchers = 0;
  // The vector memory instructions so far, with the one that is running, by their load or store counter. They are
  // counted only while some observer takes Event::ordering.
  ByCounter<uint64_t> issued{};
  // The lanes of the last flat access that went to LDS.
  LaneMask flat_in_lds = 0;
  // After a postponement: the step, counted from 1, at which the block at `next_pc` goes on.
  uint32_t resume_at = 0;
  // Word n of each lane's private memory is in row n.
  Row* scratch = nullptr;
  Surroundings* around = nullptr;
  CallStack calls;
  // An observer of an access sets those of its lanes that are out of bounds after all. They store nothing and load
  // zero.
  LaneMask stray_lanes = 0;
};

// Why a wave cannot go on. An instruction throws it.
struct Halt {
  enum class Cause : uint8_t { trap, unsupported, registers, timeout, memory, misaligned, wild_jump, preload };

  // The causes before `memory` stop the queue with a status.
  bool is_memory_fault() const { return cause >= Cause::memory; }

  Cause cause;
  uint64_t address = 0;
  bool is_write = false;
};

}  // namespace aqlet::sim
