// What the preload has seen of the program's calls of HIP. Thread-safe. Memory that ROCr did not allocate is ignored.
#pragma once

#include <cstddef>

namespace aqlet::kfd {

// The program has asked for this memory, so it is not HIP's own.
void note_programs_allocation(void* memory);
// The same for a block of a pool, which may have been used before and may be larger than `size`.
void note_taken_from_pool(void* memory, size_t size);
// Before the program frees something. For a block of a pool, which ROCr will not hear of, it waits for the work that
// was launched so far, and returns the block's size. Otherwise it returns 0.
size_t note_returning_to_pool(void* memory);

}  // namespace aqlet::kfd
