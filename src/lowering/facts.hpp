// What the IR shows of a kernel's arguments: their types, and what the kernel may do through each pointer.
#pragma once

#include "aqlet/arg_facts.hpp"
#include "lowering/ir.hpp"

namespace aqlet::lowering {

// By argument. Call it before the arguments become loads.
llvm::SmallVector<ArgFacts> find_facts(llvm::Function& kernel);

}  // namespace aqlet::lowering
