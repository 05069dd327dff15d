#include "lowering/shield.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace aqlet::lowering {

using namespace llvm;

namespace {

constexpr StringLiteral kShield = "aqlet.shield";

bool is_local_pointer(const Value& value) {
  return value.getType() == PointerType::get(value.getContext(), AMDGPUAS::LOCAL_ADDRESS);
}

bool makes_generic_pointers(const Function& function) {
  return any_of(instructions(function), [](const Instruction& instruction) {
    return isa<AddrSpaceCastInst>(instruction) && is_local_pointer(*instruction.getOperand(0));
  });
}

}  // namespace

void shield_local_arguments(Module& module) {
  if (!targets_amdhsa(module) || none_of(module, makes_generic_pointers)) return;
  for (Function& kernel : module) {
    // In a caller, the argument need not be in a scalar register.
    if (!is_kernel(kernel) || any_of(kernel.uses(), is_callee)) continue;
    for (Argument& argument : kernel.args()) {
      if (!is_local_pointer(argument) || argument.use_empty()) continue;
      CallInst* shield = opaque_copy(kernel, argument);
      shield->setMetadata(kShield, MDNode::get(module.getContext(), {}));
      argument.replaceUsesWithIf(shield, [&](const Use& use) { return use.getUser() != shield; });
    }
  }
}

void remove_shields(Function& kernel) {
  for (Argument& argument : kernel.args()) {
    for (User* user : to_vector(argument.users())) {
      auto* shield = dyn_cast<CallInst>(user);
      if (!shield || !shield->hasMetadata(kShield)) continue;
      shield->replaceAllUsesWith(&argument);
      shield->eraseFromParent();
    }
  }
}

}  // namespace aqlet::lowering
