#include "lowering/calls.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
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

// An address that does not escape is found by Origins at every call that it reaches.
bool address_escapes(Function& function) {
  const PointerUses uses = trace_pointer(function);
  return any_of(uses.escapes, [](const Use* use) {
    return !is_callee(*use) && !isa<ICmpInst>(use->getUser()) && !only_lists(*use->getUser());
  });
}

// Inline assembly can call a function only if it is given a pointer.
bool takes_flat_pointer(const CallBase& call) {
  return any_of(call.args(), [](const Use& argument) {
    return argument->getType()->isPointerTy() && argument->getType()->getPointerAddressSpace() == 0;
  });
}

bool has_unknown_target(const CallBase& call) {
  return !isa<Function>(call.getCalledOperand()) && !call.isInlineAsm() && !call.hasMetadata(LLVMContext::MD_callees);
}

}  // namespace

// One step back from a function pointer towards where it comes from.
class Calls::Origins {
 public:
  explicit Origins(Source source) {
    complete = source.getInt() ? follow_contents(*source.getPointer()) : follow(*source.getPointer());
  }

  SmallVector<Source> sources;
  // False if the pointer may also come from somewhere that cannot be followed.
  bool complete = true;

 private:
  void add(Value* value) {
    if (!isa<ConstantData>(value)) sources.emplace_back(value, false);
  }

  bool follow(Value& value) {
    if (isa<GlobalObject>(value)) return true;
    if (auto* argument = dyn_cast<Argument>(&value)) return follow_argument(*argument);
    if (auto* call = dyn_cast<CallBase>(&value)) {
      Function* callee = call->getCalledFunction();
      if (callee) sources.emplace_back(callee, true);
      return callee != nullptr;
    }
    if (auto* load = dyn_cast<LoadInst>(&value)) {
      SmallVector<const Value*> objects;
      getUnderlyingObjects(load->getPointerOperand(), objects);
      for (const Value* object : objects) sources.emplace_back(const_cast<Value*>(object), true);
      return none_of(objects, IsaPred<Function>);
    }
    if (!isa<Constant, CastInst, FreezeInst, GetElementPtrInst, PHINode, SelectInst>(value)) return false;
    for (const Use& operand : drop_begin(cast<User>(value).operands(), isa<SelectInst>(value) ? 1 : 0)) add(operand);
    return true;
  }

  bool follow_argument(const Argument& argument) {
    const Function& function = *argument.getParent();
    if (!function.hasLocalLinkage() || is_kernel(function) || function.hasAddressTaken()) return false;
    for (const Use& use : function.uses())
      if (is_callee(use)) add(cast<CallBase>(use.getUser())->getArgOperand(argument.getArgNo()));
    return true;
  }

  bool follow_results(const Function& function) {
    if (!function.hasExactDefinition() || function.getReturnType()->isVoidTy()) return false;
    for (const BasicBlock& block : function)
      if (const auto* exit = dyn_cast<ReturnInst>(block.getTerminator())) add(exit->getReturnValue());
    return true;
  }

  bool follow_contents(Value& object) {
    if (const auto* function = dyn_cast<Function>(&object)) return follow_results(*function);
    if (auto* global = dyn_cast<GlobalVariable>(&object); global && global->hasDefinitiveInitializer()) {
      add(global->getInitializer());
      if (global->isConstant()) return true;
      if (!global->hasLocalLinkage()) return false;
    } else if (!isa<AllocaInst>(object)) {
      return false;
    }
    const PointerUses uses = trace_pointer(object);
    for (const Use* access : uses.accesses) {
      if (auto* store = dyn_cast<StoreInst>(access->getUser()))
        add(store->getValueOperand());
      else if (!isa<LoadInst>(access->getUser()))
        return false;
    }
    return all_of(uses.escapes, [](const Use* use) {
      const auto* instruction = dyn_cast<Instruction>(use->getUser());
      return instruction && instruction->isLifetimeStartOrEnd();
    });
  }
};

Calls::Calls(Module& module) {
  std::vector<CallBase*> calls;
  for (Function& function : module) {
    if (function.isIntrinsic()) continue;
    nodes_[add_node({&function, false})].function = &function;
    for (Instruction& instruction : instructions(function))
      if (auto* call = dyn_cast<CallBase>(&instruction); call && !isa<IntrinsicInst>(call)) calls.push_back(call);
  }
  for (Function& function : module) {
    if (function.isIntrinsic() || is_kernel(function) || !address_escapes(function)) continue;
    join_group(signature_of(*function.getFunctionType()), function);
    join_group({}, function);
  }
  follow_pointers(calls);

  for (CallBase* call : calls)
    for (const unsigned target : target_nodes(*call)) add_edge(node_of(*call->getFunction()), target);
  // Code that we cannot see may call anything whose address has escaped.
  if (const auto escaped = groups_.find({}); escaped != groups_.end())
    for (Function& function : module)
      if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty())
        add_edge(node_of(function), escaped->second);
}

unsigned Calls::add_node(Source source) {
  node_of_[source] = nodes_.size();
  nodes_.emplace_back();
  return nodes_.size() - 1;
}

void Calls::add_edge(unsigned caller, unsigned callee) {
  nodes_[caller].callees.push_back(callee);
  nodes_[callee].callers.push_back(caller);
}

void Calls::join_group(const std::vector<Type*>& signature, Function& function) {
  const auto [group, is_new] = groups_.try_emplace(signature, nodes_.size());
  if (is_new) nodes_.emplace_back();
  add_edge(group->second, node_of(function));
}

// No function has an edge to its callees yet, so a walk up from a source meets only other sources.
void Calls::follow_pointers(ArrayRef<CallBase*> calls) {
  SmallVector<std::pair<Source, unsigned>> pending;
  const auto node_for = [&](Source source) {
    if (const auto known = node_of_.find(source); known != node_of_.end()) return known->second;
    return pending.emplace_back(source, add_node(source)).second;
  };
  for (CallBase* call : calls)
    if (has_unknown_target(*call)) node_for({call->getCalledOperand(), false});

  Nodes incomplete;
  while (!pending.empty()) {
    const auto [source, node] = pending.pop_back_val();
    const Origins origins(source);
    if (!origins.complete) incomplete.push_back(node);
    for (const Source origin : origins.sources) add_edge(node, node_for(origin));
  }
  walk(incomplete, &Node::callers, [&](unsigned node) { return nodes_[node].incomplete = true; });
}

unsigned Calls::node_of(const Value& value) const { return node_of_.at({const_cast<Value*>(&value), false}); }

Calls::Nodes Calls::nodes_of(ArrayRef<Function*> functions) const {
  Nodes found;
  for (const Function* function : functions) found.push_back(node_of(*function));
  return found;
}

Calls::Nodes Calls::target_nodes(CallBase& call) const {
  Nodes found;
  const auto add_function = [&](const Value* value) {
    if (const auto* function = dyn_cast_or_null<Function>(value); function && !function->isIntrinsic())
      found.push_back(node_of(*function));
  };
  const auto add_group = [&](const std::vector<Type*>& signature) {
    if (const auto group = groups_.find(signature); group != groups_.end()) found.push_back(group->second);
  };

  const Value* callee = call.getCalledOperand();
  if (has_unknown_target(call)) {
    found.push_back(node_of(*callee));
    if (nodes_[found[0]].incomplete) add_group(signature_of(*call.getFunctionType()));
  } else if (call.isInlineAsm()) {
    if (takes_flat_pointer(call)) add_group({});
  } else if (isa<Function>(callee)) {
    add_function(callee);
  } else {
    for (const MDOperand& promised : call.getMetadata(LLVMContext::MD_callees)->operands())
      add_function(mdconst::dyn_extract_or_null<Constant>(promised));
  }
  return found;
}

void Calls::walk(Nodes pending, Nodes Node::* edges, function_ref<bool(unsigned)> visit) const {
  const unsigned number = ++walks_;
  while (!pending.empty()) {
    const unsigned node = pending.pop_back_val();
    if (std::exchange(nodes_[node].last_walk, number) != number && visit(node)) pending.append(nodes_[node].*edges);
  }
}

std::vector<Function*> Calls::functions_from(Nodes start, Nodes Node::* edges, bool past_functions) const {
  std::vector<Function*> found;
  walk(std::move(start), edges, [&](unsigned node) {
    Function* function = nodes_[node].function;
    if (function) found.push_back(function);
    return past_functions || !function;
  });
  return found;
}

std::vector<Function*> Calls::targets(CallBase& call) const {
  return functions_from(target_nodes(call), &Node::callees, false);
}

std::vector<Function*> Calls::with_callers(ArrayRef<Function*> functions) const {
  return functions_from(nodes_of(functions), &Node::callers, true);
}

std::vector<Function*> Calls::with_callees(ArrayRef<Function*> functions) const {
  return functions_from(nodes_of(functions), &Node::callees, true);
}

Calls::Reaching::Reaching(const Calls& calls, ArrayRef<Function*> functions) : calls_(&calls) {
  calls.walk(calls.nodes_of(functions), &Node::callers, [&](unsigned node) { return nodes_.insert(node).second; });
}

bool Calls::Reaching::contains(const Function& function) const { return nodes_.contains(calls_->node_of(function)); }

bool Calls::Reaching::contains(CallBase& call) const {
  return any_of(calls_->target_nodes(call), [&](unsigned node) { return nodes_.contains(node); });
}

}  // namespace aqlet::lowering
