#include "lowering/barriers.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/MemoryModelRelaxationAnnotations.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "lowering/lives.hpp"
#include "lowering/versions.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// Memory that the kernel may write does not count: two waves could read it at different times.
bool reads_fixed_memory(const LoadInst& load) {
  if (!load.isSimple()) return false;
  if (load.getPointerAddressSpace() == AMDGPUAS::CONSTANT_ADDRESS) return true;
  if (load.getPointerAddressSpace() != AMDGPUAS::GLOBAL_ADDRESS) return false;
  const auto* argument = dyn_cast<Argument>(getUnderlyingObject(load.getPointerOperand()));
  return load.hasMetadata(LLVMContext::MD_invariant_load) ||
         (argument && argument->hasNoAliasAttr() && argument->onlyReadsMemory());
}

bool is_uniform_intrinsic(const IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
    case Intrinsic::amdgcn_workgroup_id_x:
    case Intrinsic::amdgcn_workgroup_id_y:
    case Intrinsic::amdgcn_workgroup_id_z:
    case Intrinsic::amdgcn_dispatch_id:
    case Intrinsic::amdgcn_dispatch_ptr:
    case Intrinsic::amdgcn_implicitarg_ptr:
    case Intrinsic::amdgcn_kernarg_segment_ptr:
    case Intrinsic::amdgcn_readfirstlane: return true;
    default:
      return !call.getCalledFunction()->isTargetIntrinsic() && call.doesNotAccessMemory() && !call.isConvergent() &&
             !call.getType()->isPointerTy();
  }
}

// Whether equal operands give every work-item the same result.
bool keeps_uniform(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) return reads_fixed_memory(*load);
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) return is_uniform_intrinsic(*call);
  // An undefined value is whatever each wave finds in a register.
  if (isa<PHINode, SelectInst, FreezeInst>(instruction))
    return none_of(instruction.operand_values(), IsaPred<UndefValue>);
  if (instruction.isTerminator()) return !isa<CallBase>(instruction);
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, GetElementPtrInst, ExtractElementInst, InsertElementInst,
             ShuffleVectorInst, ExtractValueInst, InsertValueInst>(instruction);
}

// Narrower scopes, the "one-as" scopes and fences for global memory alone do not wait for LDS.
bool orders_lds(const FenceInst& fence) {
  SmallVector<StringRef> scopes;
  fence.getContext().getSyncScopeNames(scopes);
  if (!is_contained({"workgroup", "cluster", "agent", ""}, scopes[fence.getSyncScopeID()])) return false;
  const MMRAMetadata tags(fence);
  return tags.empty() || tags.hasTag(kFenceSpaceTag, "local");
}

// The other numbers belong to named barriers, clusters and the trap handler.
bool names_work_group_barrier(const IntrinsicInst& call) {
  const auto* number = dyn_cast<ConstantInt>(call.getArgOperand(0));
  return number && number->isMinusOne();
}

bool is_barrier(const Instruction& instruction) { return (sync_steps(instruction) & (kSignal | kWait)) != 0; }

// It may arrive at a barrier, or stop arriving, in a way that is not modelled.
bool is_opaque(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (!call || is_barrier(instruction)) return false;
  if (const auto* assembly = dyn_cast<InlineAsm>(call->getCalledOperand()))
    return assembly->hasSideEffects() && !StringRef(assembly->getAsmString()).trim().empty() &&
           !is_life_mark(*assembly);
  const StringRef name = call->getCalledOperand()->getName();
  return name.starts_with("llvm.amdgcn.s.barrier") || name == "llvm.amdgcn.s.cluster.barrier" ||
         name == "llvm.amdgcn.endpgm" || name == "llvm.amdgcn.kill";
}

}  // namespace

Divergence::Divergence(Function& function) {
  if (!is_kernel(function))
    for (Argument& argument : function.args()) mark(argument);
  for (Instruction& instruction : instructions(function))
    if (!keeps_uniform(instruction)) mark(instruction);

  const PostDominatorTree post_dominators(function);
  while (!pending_.empty()) {
    Value* value = pending_.back();
    pending_.pop_back();
    for (User* user : value->users()) mark(*user);

    // The region of a branch inside a region would add nothing.
    auto* branch = dyn_cast<Instruction>(value);
    if (!branch || !branch->isTerminator() || branch->getNumSuccessors() < 2 || in_region(*branch->getParent()))
      continue;
    add_region(*branch->getParent(), post_dominators);
  }
}

void Divergence::mark(Value& value) {
  if (varying_.insert(&value).second) pending_.push_back(&value);
}

// A region that runs into an earlier one takes it over, and goes on from its join, so no block is visited twice.
void Divergence::add_region(BasicBlock& fork, const PostDominatorTree& post_dominators) {
  const unsigned region = regions_.size();
  const DomTreeNode* join = post_dominators.getNode(&fork)->getIDom();
  regions_.push_back({join, region});

  SmallVector<BasicBlock*> blocks(successors(&fork));
  while (!blocks.empty()) {
    BasicBlock* block = blocks.pop_back_val();
    if (block == join->getBlock()) continue;
    if (region_of_.try_emplace(block, region).second) {
      // Work-items leave a loop in a region after different numbers of trips, so every value from a region varies.
      for (Instruction& instruction : *block) mark(instruction);
      append_range(blocks, successors(block));
    } else if (const unsigned met = *region_of(*block); met != region) {
      // Both joins lie on every path from the block, so one comes after the other.
      Region& earlier = regions_[met];
      earlier.part_of = region;
      if (earlier.join->getLevel() > join->getLevel())
        blocks.push_back(earlier.join->getBlock());
      else if (earlier.join->getLevel() < regions_[region].join->getLevel())
        regions_[region].join = earlier.join;
    }
  }
  if (BasicBlock* block = join->getBlock())
    for (PHINode& phi : block->phis()) mark(phi);
}

std::optional<unsigned> Divergence::region_of(const BasicBlock& block) const {
  const auto found = region_of_.find(&block);
  if (found == region_of_.end()) return std::nullopt;
  unsigned region = found->second;
  // Halves the way for the next time.
  while (regions_[region].part_of != region)
    region = regions_[region].part_of = regions_[regions_[region].part_of].part_of;
  return region;
}

unsigned sync_steps(const Instruction& instruction) {
  if (const auto* fence = dyn_cast<FenceInst>(&instruction); fence && orders_lds(*fence))
    return (isReleaseOrStronger(fence->getOrdering()) ? kRelease : 0) |
           (isAcquireOrStronger(fence->getOrdering()) ? kAcquire : 0);
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  switch (call ? call->getIntrinsicID() : Intrinsic::not_intrinsic) {
    case Intrinsic::amdgcn_s_barrier: return kSignal | kWait;
    case Intrinsic::amdgcn_s_barrier_signal: return names_work_group_barrier(*call) ? kSignal : 0;
    case Intrinsic::amdgcn_s_barrier_wait: return names_work_group_barrier(*call) ? kWait : 0;
    default: return 0;
  }
}

Barriers::Barriers(Module& module, const Calls& calls) : unaligned_(calls, {}) {
  const auto may_arrive = [](const Instruction& instruction) {
    return is_barrier(instruction) || is_opaque(instruction);
  };
  std::vector<Function*> direct;
  for (Function& function : module)
    if (function.isDeclaration() ? !function.isIntrinsic() : any_of(instructions(function), may_arrive))
      direct.push_back(&function);
  with_barrier_ = {calls, direct};

  std::vector<Function*> culprits;
  for (Function* function : calls.with_callers(direct))
    if (function->isDeclaration() || (!is_kernel(*function) && first_unaligned(*function, Divergence(*function))))
      culprits.push_back(function);
  unaligned_ = {calls, culprits};
}

Instruction* Barriers::first_unaligned(Function& function, const Divergence& divergence) const {
  if (!with_barrier_.contains(function)) return nullptr;
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallBase>(&instruction);
    if (!call) continue;
    const bool together = !divergence.in_region(*call->getParent()) && !divergence.varies(*call->getCalledOperand());
    if (is_opaque(*call) || unaligned_.contains(*call)) return call;
    if (!together && (is_barrier(*call) || with_barrier_.contains(*call))) return call;
  }
  return nullptr;
}

}  // namespace aqlet::lowering
