#include "lowering/calls.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace aqlet::lowering {

using namespace llvm;

namespace {

// Aggregates all count as one type, because linking can leave one source type with two names.
std::vector<Type*> signature_of(const FunctionType& type) {
  std::vector<Type*> signature;
  for (Type* part : type.subtypes()) signature.push_back(part->isAggregateType() ? nullptr : part);
  return signature;
}

bool only_lists(const User& user) {
  return isa<ConstantArray>(user) && all_of(user.users(), [](const User* holder) {
           const auto* global = dyn_cast<GlobalVariable>(holder);
           return global && is_bookkeeping(*global);
         });
}

// An address that does not escape is found by CalleeSearch at every call that it reaches.
bool address_escapes(Function& function) {
  const PointerUses uses = trace_pointer(function);
  return any_of(uses.escapes, [](const Use* use) {
    return !is_callee(*use) && !isa<ICmpInst>(use->getUser()) && !only_lists(*use->getUser());
  });
}

// Follows a function pointer back to where it comes from.
class CalleeSearch {
 public:
  explicit CalleeSearch(Value& pointer) {
    values_.insert(&pointer);
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows.
    for (size_t i = 0; i < values_.size(); ++i) complete_ &= follow(*values_[i]);
  }

  // False if the pointer may also come from somewhere that could not be followed.
  bool complete() const { return complete_; }
  ArrayRef<Value*> values() const { return values_.getArrayRef(); }

 private:
  bool follow(Value& value) {
    if (isa<GlobalObject>(value)) return true;
    if (auto* argument = dyn_cast<Argument>(&value)) return follow_argument(*argument);
    if (auto* call = dyn_cast<CallBase>(&value)) return follow_result(*call);
    if (auto* load = dyn_cast<LoadInst>(&value)) {
      SmallVector<const Value*> objects;
      getUnderlyingObjects(load->getPointerOperand(), objects);
      return all_of(objects, [&](const Value* object) { return follow_contents(const_cast<Value&>(*object)); });
    }
    if (!isa<Constant, CastInst, FreezeInst, GetElementPtrInst, PHINode, SelectInst>(value)) return false;
    for (const Use& operand : drop_begin(cast<User>(value).operands(), isa<SelectInst>(value) ? 1 : 0))
      values_.insert(operand.get());
    return true;
  }

  bool follow_argument(const Argument& argument) {
    const Function& function = *argument.getParent();
    if (!function.hasLocalLinkage() || is_kernel(function) || function.hasAddressTaken()) return false;
    for (const Use& use : function.uses())
      if (is_callee(use)) values_.insert(cast<CallBase>(use.getUser())->getArgOperand(argument.getArgNo()));
    return true;
  }

  bool follow_result(const CallBase& call) {
    const Function* callee = call.getCalledFunction();
    if (!callee || !callee->hasExactDefinition()) return false;
    for (const BasicBlock& block : *callee)
      if (const auto* exit = dyn_cast<ReturnInst>(block.getTerminator())) values_.insert(exit->getReturnValue());
    return true;
  }

  bool follow_contents(Value& object) {
    if (auto* global = dyn_cast<GlobalVariable>(&object); global && global->hasDefinitiveInitializer()) {
      values_.insert(global->getInitializer());
      if (global->isConstant()) return true;
      if (!global->hasLocalLinkage()) return false;
    } else if (!isa<AllocaInst>(object)) {
      return false;
    }
    const PointerUses uses = trace_pointer(object);
    for (const Use* access : uses.accesses) {
      if (auto* store = dyn_cast<StoreInst>(access->getUser()))
        values_.insert(store->getValueOperand());
      else if (!isa<LoadInst>(access->getUser()))
        return false;
    }
    return all_of(uses.escapes, [](const Use* use) {
      const auto* instruction = dyn_cast<Instruction>(use->getUser());
      return instruction && instruction->isLifetimeStartOrEnd();
    });
  }

  SmallSetVector<Value*, 8> values_;
  bool complete_ = true;
};

// Inline assembly can call a function only if it is given a pointer.
bool takes_flat_pointer(const CallBase& call) {
  return any_of(call.args(), [](const Use& argument) {
    return argument->getType()->isPointerTy() && argument->getType()->getPointerAddressSpace() == 0;
  });
}

}  // namespace

Calls::Calls(Module& module) {
  for (Function& function : module) {
    if (function.isIntrinsic()) continue;
    node_of_[&function] = nodes_.size();
    nodes_.emplace_back().function = &function;
  }
  for (Function& function : module) {
    if (function.isIntrinsic() || is_kernel(function) || !address_escapes(function)) continue;
    join_group(signature_of(*function.getFunctionType()), function);
    join_group({}, function);
  }

  const auto escaped = groups_.find({});
  for (Function& function : module) {
    if (function.isIntrinsic()) continue;
    const unsigned caller = node_of_.lookup(&function);
    // Code that we cannot see may call anything whose address has escaped.
    if (function.isDeclaration() && !function.use_empty() && escaped != groups_.end())
      nodes_[escaped->second].callers.push_back(caller);
    for (Instruction& instruction : instructions(function))
      if (auto* call = dyn_cast<CallBase>(&instruction))
        for (const unsigned target : target_nodes(*call)) nodes_[target].callers.push_back(caller);
  }
}

void Calls::join_group(const std::vector<Type*>& signature, Function& function) {
  const auto [group, is_new] = groups_.try_emplace(signature, nodes_.size());
  if (is_new) nodes_.emplace_back();
  nodes_[group->second].members.push_back(&function);
  nodes_[node_of_.lookup(&function)].callers.push_back(group->second);
}

SmallVector<unsigned> Calls::target_nodes(CallBase& call) const {
  SmallVector<unsigned> found;
  const auto add_function = [&](const Value* value) {
    if (const auto* function = dyn_cast_or_null<Function>(value); function && !function->isIntrinsic())
      found.push_back(node_of_.lookup(function));
  };
  const auto add_group = [&](const std::vector<Type*>& signature) {
    if (const auto group = groups_.find(signature); group != groups_.end()) found.push_back(group->second);
  };

  Value* callee = call.getCalledOperand();
  if (isa<Function>(callee)) {
    add_function(callee);
  } else if (call.isInlineAsm()) {
    if (takes_flat_pointer(call)) add_group({});
  } else if (const MDNode* promised = call.getMetadata(LLVMContext::MD_callees)) {
    for (const MDOperand& operand : promised->operands()) add_function(mdconst::dyn_extract_or_null<Constant>(operand));
  } else {
    const CalleeSearch search(*callee);
    for (const Value* value : search.values()) add_function(value);
    if (!search.complete()) add_group(signature_of(*call.getFunctionType()));
  }
  return found;
}

SmallVector<Function*> Calls::targets(CallBase& call) const {
  SmallVector<Function*> functions;
  for (const unsigned target : target_nodes(call)) {
    if (nodes_[target].function) functions.push_back(nodes_[target].function);
    append_range(functions, nodes_[target].members);
  }
  return functions;
}

std::vector<Function*> Calls::with_callers(ArrayRef<Function*> functions) const {
  const unsigned walk = ++walks_;
  std::vector<Function*> found;
  SmallVector<unsigned> pending;
  for (const Function* function : functions) pending.push_back(node_of_.lookup(function));
  while (!pending.empty()) {
    const Node& node = nodes_[pending.pop_back_val()];
    if (std::exchange(node.last_walk, walk) == walk) continue;
    if (node.function) found.push_back(node.function);
    pending.append(node.callers);
  }
  return found;
}

}  // namespace aqlet::lowering
