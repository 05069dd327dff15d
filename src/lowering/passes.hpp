// The plugin's three passes. Each leaves any target but amdhsa alone, and reports errors through the module's context.
// `parameters` is a list of options.
#pragma once

#include "lowering/closure.hpp"

namespace aqlet::lowering {

// False if the module was left as it was, for LLVM's own pass.
bool lower_lds(llvm::Module& module, Stage stage, llvm::StringRef parameters);

void lower_kernargs(llvm::Module& module, Stage stage, llvm::StringRef parameters);

void verify_lds(llvm::Module& module);
// The part of it that concerns variables that have an address. False if it reported an error.
bool verify_placed(llvm::Module& module, const Usage& usage);

}  // namespace aqlet::lowering
