#include "lowering/usage.hpp"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace aqlet::lowering {

using namespace llvm;

namespace {

Variable describe(GlobalVariable& global) {
  const DataLayout& layout = global.getDataLayout();
  Variable variable;
  variable.global = &global;
  variable.size = layout.getTypeAllocSize(global.getValueType());
  variable.align = layout.getValueOrABITypeAlignment(global.getAlign(), global.getValueType()).value();
  variable.dynamic = variable.size == 0 && !global.hasLocalLinkage();
  if (const std::optional<ConstantRange> range = global.getAbsoluteSymbolRange(); range && range->isSingleElement())
    variable.address = range->getLower().getLimitedValue();
  return variable;
}

void find_mentions(Usage& usage, Function& function) {
  for (Instruction& instruction : instructions(function))
    for (Use& operand : instruction.operands())
      if (const auto* constant = dyn_cast<Constant>(operand))
        usage.for_each_variable(
            *constant, [&](unsigned variable) { usage.functions[&function].mentions.push_back({&operand, variable}); });
}

// Merges the repeats of a variable into its first entry. `positions` is all zero before and after.
void merge_repeats(SmallVector<Reach>& reaches, std::vector<unsigned>& positions) {
  SmallVector<Reach> merged;
  for (const Reach& reach : reaches) {
    unsigned& position = positions[reach.variable];
    if (position == 0) {
      merged.push_back(reach);
      position = merged.size();
    }
    merged[position - 1].through_call |= reach.through_call;
  }
  for (const Reach& reach : merged) positions[reach.variable] = 0;
  reaches = std::move(merged);
}

// Walks up from each function that names a variable. Walking down from each kernel instead would cross a deep chain of
// calls once for every kernel.
void find_reaches(Usage& usage) {
  DenseMap<const Function*, KernelUsage*> kernels;
  for (KernelUsage& kernel : usage.kernels) kernels[kernel.function] = &kernel;

  std::vector<unsigned> positions(usage.variables.size());
  for (const bool through_call : {false, true}) {
    for (auto& [function, used] : usage.functions) {
      if (is_kernel(*function) == through_call) continue;
      SmallVector<Reach> named;
      for (const Mention& mention : used.mentions) named.push_back({mention.variable, through_call});
      merge_repeats(named, positions);
      for (const Function* caller : usage.calls.with_callers(function)) {
        if (!is_kernel(*caller)) continue;
        kernels.lookup(caller)->reaches.append(named);
        used.reached_by_kernel = true;
      }
    }
  }
  for (KernelUsage& kernel : usage.kernels) merge_repeats(kernel.reaches, positions);
}

}  // namespace

Usage::Usage(Module& module) : calls(module) {
  for (GlobalVariable& global : module.globals()) {
    if (global.getAddressSpace() != AMDGPUAS::LOCAL_ADDRESS || is_named_barrier(global)) continue;
    if (!global.getValueType()->isSized()) continue;
    index_of[&global] = variables.size();
    variables.push_back(describe(global));
  }
  for (Function& function : module) {
    if (is_kernel(function)) kernels.emplace_back().function = &function;
    find_mentions(*this, function);
  }
  find_reaches(*this);
}

void Usage::for_each_variable(const Constant& constant, function_ref<void(unsigned)> visit) const {
  if (isa<ConstantExpr, ConstantAggregate, GlobalAlias>(constant)) {
    for (const Use& operand : constant.operands()) for_each_variable(*cast<Constant>(operand), visit);
  } else if (isa<GlobalVariable>(constant)) {
    if (const auto found = index_of.find(&constant); found != index_of.end()) visit(found->second);
  }
}

ArrayRef<Mention> Usage::mentions_in(Function& function) const {
  const auto found = functions.find(&function);
  if (found == functions.end()) return {};
  return found->second.mentions;
}

std::vector<Function*> Usage::functions_to_lower() const {
  std::vector<Function*> found;
  for (const auto& [function, used] : functions)
    if (any_of(used.mentions, [&](const Mention& mention) { return !variables[mention.variable].address; }))
      found.push_back(function);
  return found;
}

bool is_named_barrier(const GlobalVariable& global) {
  const Type* type = global.getValueType();
  while (type->isAggregateType() && type->getNumContainedTypes() == 1) type = type->getContainedType(0);
  return type->isTargetExtTy() && type->getTargetExtName() == "amdgcn.named.barrier";
}

}  // namespace aqlet::lowering
