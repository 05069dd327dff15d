// Replaces LDS variables by their addresses.
//
// A kernel reaches its frame through one global, so that alias analysis knows that overlaid variables are the same
// bytes. A callee gets plain numbers, or loads them from a table where its kernels disagree. It names no global, since
// GlobalISel compiles that to a trap, and since two globals with one address still count as distinct objects.
#pragma once

#include "lowering/frames.hpp"
#include "lowering/usage.hpp"

namespace aqlet::lowering {

// `frames` is in the order of usage.kernels. Erases the variables that had no address, so `usage` is spent afterwards.
void rewrite_variables(llvm::Module& module, const Usage& usage, std::span<const Frame> frames);

}  // namespace aqlet::lowering
