// Optimisation remarks: -Rpass-analysis=aqlet explains each kernel's bytes, and -Rpass-missed=aqlet what was not done.
#pragma once

#include "lowering/frames.hpp"
#include "lowering/usage.hpp"

namespace aqlet::lowering {

// `name` identifies the kind of remark in a saved record.
void remark_missed(const llvm::Instruction& place, llvm::StringRef name, const std::string& text);

// Call it before the variables are rewritten.
void explain_frame(const Usage& usage, const KernelUsage& kernel, const Frame& frame);

}  // namespace aqlet::lowering
