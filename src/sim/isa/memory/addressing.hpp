// The handlers of memory instructions: each works out the lanes' addresses, sorts the lanes by the memory that they
// reach and by whether they are in bounds, and hands them to transfer().
#pragma once

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

Handler vector_memory_handler(Space space);
// For a load that has an address register, or for one whose two steps are such loads.
Handler lds_load_handler(unsigned bytes);
// For the load of global_load_tr.
Handler global_tile_handler();
// A store or an atomic operation has its data and its result in the first lane of vector registers.
Handler scalar_memory_handler(const MemoryOp& op);
// For ds_append and ds_consume.
void update_lds_counter(Wave& wave, const Instruction& instruction);

}  // namespace aqlet::sim
