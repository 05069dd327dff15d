// Makes sure that the back end waits for each direct copy into LDS before its bytes are used.
#pragma once

#include <llvm/ADT/SetVector.h>

#include "lowering/calls.hpp"

namespace aqlet::lowering {

// Asynchronous copies do not count: the program waits for those itself.
llvm::SetVector<llvm::Function*> functions_with_copies(llvm::Module& module);

// Call it after the variables have their alias scopes. A second run changes nothing.
void secure_copies(llvm::Module& module, const Calls& calls);

}  // namespace aqlet::lowering
