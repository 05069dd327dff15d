// Each argument gets a scope. An access is inside the scopes of the arguments that it is based on, if it can be based
// on nothing else, and outside the scope of each argument that it is certainly not based on. Fences, barriers and calls
// that may touch any memory get neither, so they still order everything.
#include "lowering/noalias.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

namespace aqlet::lowering {

using namespace llvm;

namespace {

struct Scope {
  const Argument* argument = nullptr;
  MDNode* node = nullptr;
  // If it escapes, a pointer of unknown origin may be based on it.
  bool escapes = false;
};

// The objects that an access may be based on; nothing for any other instruction.
SmallVector<const Value*> accessed_objects(const Instruction& instruction) {
  SmallVector<const Value*> objects;
  for (const Use& operand : instruction.operands())
    if (is_address_operand(operand)) getUnderlyingObjects(operand, objects, nullptr, kMaxOffsets);
  return objects;
}

void annotate_access(Instruction& access, ArrayRef<const Value*> objects, ArrayRef<Scope> scopes) {
  const bool all_known = all_of(objects, IsaPred<Argument, AllocaInst, GlobalVariable, ConstantData>);
  SmallVector<Metadata*> inside, outside;
  for (const Scope& scope : scopes) {
    if (is_contained(objects, scope.argument))
      inside.push_back(scope.node);
    else if (all_known || !scope.escapes)
      outside.push_back(scope.node);
  }
  const auto has_scope = [&](const Value* object) {
    return any_of(scopes, [&](const Scope& scope) { return scope.argument == object; });
  };
  if (!all_of(objects, has_scope)) inside.clear();
  add_alias_scopes(access, inside, outside);

  // Nothing writes what a kernel reads through a noalias, readonly argument. Scopes cannot say that of calls and
  // atomics.
  const auto* load = dyn_cast<LoadInst>(&access);
  if (load && load->isSimple() && !inside.empty() &&
      all_of(objects, [](const Value* object) { return cast<Argument>(object)->onlyReadsMemory(); }))
    access.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(access.getContext(), {}));
}

}  // namespace

void restate_noalias(Function& kernel, ArrayRef<Argument*> arguments) {
  MDBuilder metadata(kernel.getContext());
  MDNode* domain = metadata.createAnonymousAliasScopeDomain(kernel.getName());
  SmallVector<Scope> scopes;
  for (Argument* argument : arguments) {
    // A way that cannot be followed back, such as through a freeze, counts as an escape too.
    const PointerUses uses = trace_pointer(*argument);
    const bool traceable = all_of(uses.accesses, [&](const Use* use) {
      return is_contained(accessed_objects(*cast<Instruction>(use->getUser())), argument);
    });
    const bool only_compared = all_of(uses.escapes, [](const Use* use) { return isa<ICmpInst>(use->getUser()); });
    scopes.push_back(
        {argument, metadata.createAnonymousAliasScope(domain, argument->getName()), !traceable || !only_compared});
  }
  for (Instruction& instruction : instructions(kernel))
    if (const SmallVector<const Value*> objects = accessed_objects(instruction); !objects.empty())
      annotate_access(instruction, objects, scopes);
}

}  // namespace aqlet::lowering
