// Loads that transpose a tile on its way, so that a matrix which lies by rows arrives as matrix instructions want it.
#pragma once

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Turns a load from LDS or global memory into two steps: into staging registers, and from there across the lanes.
void follow_with_transposition(Instruction& load, unsigned element_bits);

}  // namespace aqlet::sim
