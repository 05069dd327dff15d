// Keeps what `noalias` says of kernel arguments once they have become loads, which have no such attribute.
#pragma once

#include "lowering/ir.hpp"

namespace aqlet::lowering {

// Restates on the kernel's memory accesses what is known of `arguments`, its noalias pointers.
void restate_noalias(llvm::Function& kernel, llvm::ArrayRef<llvm::Argument*> arguments);

}  // namespace aqlet::lowering
