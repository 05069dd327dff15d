// The counters by which a wave knows that its memory operations have completed, and the caches that they pass.
//
// Here every operation completes at once and memory is coherent, so only checks look at these facts. They follow
// LLVM's SIInsertWaitcnts and AMD's ISA manuals.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "abi/architectures.hpp"

namespace aqlet::sim {

// An operation for which a processor has no counter of its own counts on the one before it.
enum class Counter : uint8_t {
  load,    // vmcnt or loadcnt
  store,   // vscnt or storecnt, from gfx10 on
  lds,     // lgkmcnt or dscnt
  scalar,  // kmcnt, from gfx12 on
};
inline constexpr Counter kCounters[] = {Counter::load, Counter::store, Counter::lds, Counter::scalar};

template <class T>
struct ByCounter : std::array<T, std::size(kCounters)> {
  T& operator[](Counter counter) { return this->data()[static_cast<unsigned>(counter)]; }
  const T& operator[](Counter counter) const { return this->data()[static_cast<unsigned>(counter)]; }
};

// What one instruction has to do with the counters.
struct Counting {
  bool is_wait() const { return waits_until != decltype(waits_until){}; }
  bool is_vector_memory() const { return counts_on[Counter::load] || counts_on[Counter::store]; }

  // Each goes up when the instruction issues, even with no active lane, and down when it completes.
  ByCounter<bool> counts_on{};
  // It may complete before older operations of its counter, and after younger ones: a scalar access, or on gfx9
  // a flat one.
  bool out_of_order = false;
  // For a wait: the wave goes on when no more than so many operations are under way.
  ByCounter<std::optional<uint8_t>> waits_until{};
};

// A wave stalls rather than have more operations under way.
unsigned counter_limit(abi::WaitCounters scheme, Counter counter);

// The instruction that waits until no more than `count` operations are under way, such as "s_waitcnt vmcnt(2)".
std::string wait_text(abi::WaitCounters scheme, Counter counter, unsigned count);

// The bits of an instruction that steer caches, as they are encoded.
struct CachePolicy {
  // gfx942 and gfx950 call them sc0, nt and sc1. On an atomic operation, `glc` asks for the old value.
  bool glc = false, slc = false, scc = false;
  bool dlc = false;
  // From gfx12 on. The scope is 0 for a compute unit, 1 for a shader engine, 2 for the device and 3 for the system.
  uint8_t scope = 0, temporal_hint = 0;
};

// Instructions that maintain caches.
enum class CacheAction : uint8_t {
  none,
  invalidate_l1,              // buffer_wbinvl1 and its _vol and _sc forms
  invalidate_gl0,             // buffer_gl0_inv
  invalidate_gl1,             // buffer_gl1_inv and s_gl1_inv
  invalidate_l2,              // buffer_invl2
  invalidate,                 // buffer_inv and global_inv, as far as their policy says
  write_back,                 // buffer_wbl2 and global_wb
  write_back_and_invalidate,  // global_wbinv
  invalidate_scalar,          // s_dcache_inv
  write_back_scalar,          // s_dcache_wb
};

}  // namespace aqlet::sim
