// Hides `local` arguments from an optimiser that takes every pointer made from a kernel's argument for a global one,
// and so loses a store through a generic pointer before any lowering has happened. See kMisjudgesLocalArguments.
#pragma once

#include "lowering/ir.hpp"

namespace aqlet::lowering {

// A shield is right wherever it is left in place, and is no instruction.
void shield_local_arguments(llvm::Module& module);
void remove_shields(llvm::Function& kernel);

}  // namespace aqlet::lowering
