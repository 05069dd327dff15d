// Whether a module may be lowered now.
//
// An address is right only for the kernels that were in sight when it was chosen. Two units that were lowered apart
// link without complaint, and a kernel of one then overruns its frame in a callee from the other. So a module is
// lowered only when it is closed, and any other is left whole for the linker's plugin or for LLVM's own pass.
#pragma once

#include "lowering/usage.hpp"

namespace aqlet::lowering {

enum class Stage : uint8_t {
  // Named in a pipeline, as with opt.
  request,
  // At the end of a compiler's optimisation.
  compile,
  // At the end of link-time optimisation.
  link,
};

// True for the compile step of -fgpu-rdc or -flto.
bool awaits_link(const llvm::Module& module, Stage stage);

// Why the module has to be left as it is; empty if it can be lowered.
std::string obstacle_to_lowering(const llvm::Module& module, const Usage& usage, Stage stage, bool assume_closed);

// Makes each function internal that reaches a variable being lowered, so that a call from a unit that is linked later
// after all is an undefined symbol rather than an overrun.
void hide_lowered_functions(llvm::Module& module, const Usage& usage);

}  // namespace aqlet::lowering
