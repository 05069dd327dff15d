// What happens around a lane-wise operation: fetching its operands, its modifiers, the float mode, and EXEC.
#pragma once

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

// Completes an instruction whose operands and VectorOp are set, by choosing its handler.
void choose_vector_handler(Instruction& instruction);

// Gives each lane the `rows` rows of the lane that DPP names. Returns the lanes that are left to run.
LaneMask permute_source(const Dpp& dpp, const Row* in, unsigned rows, Row* out, LaneMask exec);

// Scales and clamps results that have not yet been converted to `type`.
void apply_output_modifiers(const VectorOp& op, Type type, Mode mode, Row* rows, unsigned lanes);

}  // namespace aqlet::sim
