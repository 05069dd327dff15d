// The host processor's instructions for memory that a device shares.
#pragma once

namespace aqlet {

// Orders stores to write-combined memory before all later accesses, which a release does not.
inline void drain_stores() {
#ifdef __x86_64__
  asm volatile("mfence" : : : "memory");
#else
  __sync_synchronize();
#endif
}

}  // namespace aqlet
