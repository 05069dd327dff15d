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
  variable.dynamic = variable.size == 0;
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

// Variables that the same functions name, in the order of their first mention.
struct NamedTogether {
  std::vector<Function*> functions;
  SmallVector<Reach> reaches;
};

std::vector<NamedTogether> named_by_callees(const Usage& usage) {
  MapVector<unsigned, std::vector<Function*>> namers;
  for (const auto& [function, used] : usage.functions) {
    if (is_kernel(*function)) continue;
    for (const Mention& mention : used.mentions)
      if (auto& functions = namers[mention.variable]; functions.empty() || functions.back() != function)
        functions.push_back(function);
  }
  std::vector<NamedTogether> groups;
  std::map<std::vector<Function*>, size_t> positions;
  for (const auto& [variable, functions] : namers) {
    const auto [position, is_new] = positions.try_emplace(functions, groups.size());
    if (is_new) groups.push_back({functions, {}});
    groups[position->second].reaches.push_back({variable, true});
  }
  return groups;
}

// Walks up the calls once for each group. A walk from each kernel would cross a deep chain of calls again and again,
// and one from each function would do so with a large table.
void find_reaches(Usage& usage) {
  MapVector<Function*, KernelUsage*> kernels;
  for (KernelUsage& kernel : usage.kernels) kernels[kernel.function] = &kernel;
  const auto add = [&](ArrayRef<Function*> namers, ArrayRef<Reach> reaches) {
    for (Function* caller : usage.calls.with_callers(namers))
      if (KernelUsage* kernel = kernels.lookup(caller)) append_range(kernel->reaches, reaches);
  };
  for (Function* kernel : make_first_range(kernels)) {
    SmallVector<Reach> named;
    for (const Mention& mention : usage.mentions_in(*kernel)) named.push_back({mention.variable, false});
    if (!named.empty()) add(kernel, named);
  }
  for (const NamedTogether& group : named_by_callees(usage)) add(group.functions, group.reaches);

  std::vector<unsigned> positions(usage.variables.size());
  for (KernelUsage& kernel : usage.kernels) merge_repeats(kernel.reaches, positions);
  for (Function* function : usage.calls.with_callees(to_vector(make_first_range(kernels))))
    if (const auto used = usage.functions.find(function); used != usage.functions.end())
      used->second.reached_by_kernel = true;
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
