#include "lowering/closure.hpp"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "lowering/options.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// The HIP driver asks the back end to internalise exactly when no more device code will be linked.
bool is_whole_program(Stage stage) { return stage == Stage::link || llvm_option<bool>("amdgpu-internalize-symbols"); }

// What the chosen globals hold, directly or through other globals, or are other names for.
DenseSet<const Value*> held_by(const Module& module, function_ref<bool(const GlobalValue&)> is_chosen) {
  const auto is_holder = [](const Value* value) {
    const auto* variable = dyn_cast<GlobalVariable>(value);
    return !isa<Function, ConstantData, BlockAddress>(value) && !(variable && is_bookkeeping(*variable));
  };
  SmallVector<const User*> pending;
  for (const GlobalValue& global : module.global_values())
    if (is_chosen(global) && is_holder(&global)) pending.push_back(&global);
  DenseSet<const Value*> held;
  while (!pending.empty())
    for (const Value* operand : pending.pop_back_val()->operand_values())
      if (held.insert(operand).second && is_holder(operand)) pending.push_back(cast<User>(operand));
  return held;
}

// From 21 on, clang gives each OpenCL kernel an exported twin for other kernels to call. OpenCL leaves such a call to
// the implementation when the callee has local variables.
bool is_exported(const Function& function) {
  return !function.hasLocalLinkage() && !function.getName().starts_with("__clang_ocl_kern_imp_");
}

// Cases in which the back end allocates LDS, or makes kernels, after the plugin has run.
std::string back_end_obstacle(const Module& module, const Usage& usage, ArrayRef<Function*> users) {
  if (llvm_option<bool, true>("amdgpu-enable-object-linking"))
    return "with -amdgpu-enable-object-linking, the linker places LDS";

  for (const GlobalVariable& global : module.globals())
    if (is_named_barrier(global) && !global.isAbsoluteSymbolRef() && global.isConstantUsed())
      return "LLVM numbers the named barrier " + quoted(global) + " only in a module whose LDS it places itself";

  const auto constructors = held_by(module, [](const GlobalValue& global) { return global.hasAppendingLinkage(); });
  for (Function* function : users) {
    if (function->hasFnAttribute(Attribute::SanitizeAddress))
      return "the address sanitiser moves the LDS of " + quoted(*function) + " to global memory";
    if ((is_kernel(*function) || is_graphics(*function)) && any_of(function->uses(), is_callee))
      return quoted(*function) + " uses LDS and is both an entry point and a callee";
    if (constructors.contains(function))
      return quoted(*function) + " uses LDS and is a constructor or destructor, whose kernel does not exist yet";
  }

  std::vector<Function*> callees = usage.functions_to_lower();
  erase_if(callees, [](const Function* function) { return is_graphics(*function); });
  for (const Function* function : usage.calls.with_callers(callees))
    if (is_graphics(*function)) return "the graphics function " + quoted(*function) + " reaches LDS through a call";
  return {};
}

std::string opening(const Module& module, ArrayRef<Function*> users, bool whole_program) {
  for (const Function& function : module) {
    const bool elsewhere = function.isDeclarationForLinker() || (function.isInterposable() && !whole_program);
    if (elsewhere && !function.isIntrinsic() && !is_kernel(function) && function.isConstantUsed())
      return "it is not closed: " + quoted(function) + " may be defined in another unit";
  }
  if (whole_program) return {};
  const auto exposed = held_by(module, [](const GlobalValue& global) { return !global.hasLocalLinkage(); });
  for (const Function* function : users)
    if (!is_kernel(*function) && !is_graphics(*function) && (is_exported(*function) || exposed.contains(function)))
      return "it is not closed: " + quoted(*function) + " uses LDS and other units can call it";
  return {};
}

}  // namespace

bool awaits_link(const Module& module, Stage stage) {
  // clang 23 sends even a whole HIP program through LTO, in a linker that -fpass-plugin does not reach.
  if (stage != Stage::compile || is_whole_program(stage)) return false;
  // clang sets this flag when it writes bitcode for either kind of LTO.
  if (module.getModuleFlag("EnableSplitLTOUnit")) return true;
  // Even a closed unit of -fgpu-rdc must wait: LLVM cannot link a lowered unit with one that is not.
  return any_of(module.globals(),
                [](const GlobalVariable& global) { return global.getName().starts_with("__hip_cuid_"); });
}

std::string obstacle_to_lowering(const Module& module, const Usage& usage, Stage stage, bool assume_closed) {
  if (!assume_closed && awaits_link(module, stage))
    return "it will be linked with other units; give the linker the plugin too, with --load-pass-plugin";
  const std::vector<Function*> users = usage.calls.with_callers(usage.functions_to_lower());
  std::string obstacle = back_end_obstacle(module, usage, users);
  return obstacle.empty() && !assume_closed ? opening(module, users, is_whole_program(stage)) : obstacle;
}

void hide_lowered_functions(Module& module, const Usage& usage) {
  DenseMap<const GlobalObject*, SmallVector<GlobalValue*, 1>> exported_aliases;
  for (GlobalAlias& alias : module.aliases())
    if (!alias.hasLocalLinkage()) exported_aliases[alias.getAliaseeObject()].push_back(&alias);

  SmallVector<GlobalValue*> hidden;
  for (Function* function : usage.calls.with_callers(usage.functions_to_lower())) {
    if (is_kernel(*function) || is_graphics(*function) || function->isDeclaration()) continue;
    hidden.append(exported_aliases.lookup(function));
    if (function->hasLocalLinkage()) continue;
    function->setComdat(nullptr);
    hidden.push_back(function);
  }
  for (GlobalValue* value : hidden) value->setLinkage(GlobalValue::InternalLinkage);
  // The back end of LLVM 19 crashes on an internal function that nothing refers to.
  if (!hidden.empty()) appendToCompilerUsed(module, hidden);
}

}  // namespace aqlet::lowering
