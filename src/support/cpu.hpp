// The host processor's instructions for memory that a device shares.
#pragma once

#include <cstddef>

namespace aqlet {

// For lines that the device had last. Asking early keeps the wait for them out of the locked instructions that follow.
// Any address will do, also one past the end of a ring.
template <size_t Distance>
inline void prefetch_to_write(const void* address) {
#ifdef __x86_64__
  // Compilers use this instruction only when told that the processor has it, but older ones just ignore it.
  asm volatile("prefetchw %c1(%0)" : : "r"(address), "i"(Distance));
#else
  __builtin_prefetch(static_cast<const char*>(address) + Distance, 1);
#endif
}

// Orders stores to write-combined memory before all later accesses, which a release does not.
inline void drain_stores() {
#ifdef __x86_64__
  asm volatile("mfence" : : : "memory");
#else
  __sync_synchronize();
#endif
}

}  // namespace aqlet
