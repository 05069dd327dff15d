// What happens around a lane-wise operation: fetching its operands, its modifiers, the float mode, and EXEC.
#pragma once

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Completes an instruction whose operands and VectorOp are set, by choosing its handler.
void choose_vector_handler(Instruction& instruction);

}  // namespace aqlet::sim
