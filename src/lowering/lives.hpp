// Marks where the life of an overlaid variable begins, so that a checker can tell its bytes from those of the variable
// that lay there before. docs/plugin.md describes the note that lists the marks.
#pragma once

#include "lowering/ir.hpp"

namespace aqlet::lowering {

// Puts a mark ahead of each of `accesses` that may be the first. `variable` is the position in the kernel's layout.
void mark_life(const llvm::DominatorTree& dominators, llvm::ArrayRef<llvm::Use*> accesses, unsigned variable);

bool is_life_mark(const llvm::InlineAsm& assembly);

}  // namespace aqlet::lowering
