// A direct copy writes LDS some time after it was issued, and no register ties it to the reads of its bytes. The back
// end (SIInsertWaitcnts) ties them by alias analysis. An access without alias metadata waits for every copy. Any other
// waits only for what it may alias in a list of earlier LDS writes, and that list misses a copy if:
//
//  - the copy has no alias scope, as none has after GlobalISel;
//  - the list is full, and plain stores with scopes fill it too;
//  - the list came along another path, since the lists of paths that join are not merged; or
//  - the copy seems to lie elsewhere: one write stands for all with its metadata, and before LLVM 23 for four bytes.
//
// Taking all metadata away would be safe, but a read of one buffer would then wait for the copy into the next, which
// undoes double buffering. So an access keeps its metadata where the list is certain to be complete, and only there.
#include "lowering/copies.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "lowering/barriers.hpp"
#include "lowering/options.hpp"
#include "lowering/versions.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// On a copy that prepare_copies() has dealt with.
constexpr StringLiteral kPrepared = "aqlet.copy";

bool is_awaited_copy(const Function& function) {
  return is_direct_copy(function) && !function.getName().contains(".async.");
}

bool is_awaited_copy(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call && is_awaited_copy(*call->getCalledFunction());
}

// Adds a hidden zero to each target. A copy then seems to write anywhere in its object, so any copy can stand for all
// those that have its scopes.
void disguise_targets(Function& function, ArrayRef<Instruction*> copies) {
  MDBuilder metadata(function.getContext());
  Value* zero = opaque_copy(function, *ConstantInt::get(Type::getInt32Ty(function.getContext()), 0));
  DenseMap<const Value*, MDNode*> scope_of_object;
  for (Instruction* copy : copies) {
    Use& target = copy->getOperandUse(kCopyTarget);
    MDNode*& scope = scope_of_object[getUnderlyingObject(target, kMaxOffsets)];
    if (!scope) scope = metadata.createAnonymousAliasScope(metadata.createAnonymousAliasScopeDomain("copy"));
    add_alias_scopes(*copy, scope, {});
    target.set(IRBuilder<>(copy).CreatePtrAdd(target, zero));
  }
}

// Puts a wait ahead of the first release on each path from a copy. Otherwise each wave would wait only behind the
// barrier, and only for its own copies.
void wait_at_releases(ArrayRef<Instruction*> copies) {
  // vmcnt(0), on every processor that has such copies.
  constexpr uint32_t kWaitForMemory = 0x3f70;
  SmallVector<Instruction*> pending(copies);
  SmallPtrSet<Instruction*, 32> seen;
  while (!pending.empty()) {
    Instruction* next = pending.pop_back_val();
    if (!seen.insert(next).second) continue;
    if (IRBuilder<> builder(next); sync_steps(*next) & kRelease)
      cast<CallInst>(
          builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::amdgcn_s_waitcnt, {builder.getInt32(kWaitForMemory)}))
          ->setOnlyAccessesInaccessibleMemory();
    else if (!next->isTerminator())
      pending.push_back(next->getNextNode());
    else
      for (BasicBlock* block : successors(next)) pending.push_back(&*block->getFirstInsertionPt());
  }
}

void prepare_copies(Function& function) {
  SmallVector<Instruction*> copies;
  for (Instruction& copy : instructions(function))
    if (is_awaited_copy(copy) && !copy.hasMetadata(kPrepared)) copies.push_back(&copy);
  if (copies.empty()) return;
  disguise_targets(function, copies);
  if (!kReleaseAwaitsCopies) wait_at_releases(copies);
  for (Instruction* copy : copies) copy->setMetadata(kPrepared, MDNode::get(function.getContext(), {}));
}

// The copy that adds the list's last entry, if the list grows in one order on every path and has room; else null.
const Instruction* last_listed(Function& kernel, const DominatorTree& dominators) {
  MapVector<AAMDNodes, const Instruction*> first_copies;
  const Instruction* last = nullptr;
  for (const BasicBlock* block : ReversePostOrderTraversal<Function*>(&kernel)) {
    for (const Instruction& copy : *block) {
      if (!is_awaited_copy(copy)) continue;
      const auto [first, is_new] = first_copies.try_emplace(copy.getAAMetadata(), &copy);
      const Instruction* earlier = is_new ? std::exchange(last, &copy) : first->second;
      if (earlier && !dominators.dominates(earlier, &copy)) return nullptr;
    }
  }
  return first_copies.size() <= kListedLdsWrites ? last : nullptr;
}

// Private arrays count because the back end may move them into LDS, and calls because inlining hands metadata down.
bool may_access_lds(const Instruction& instruction) {
  if (isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction)) return true;
  return any_of(instruction.operand_values(), [](const Value* operand) {
    const Type* type = operand->getType();
    return type->isPtrOrPtrVectorTy() &&
           is_contained({AMDGPUAS::FLAT_ADDRESS, AMDGPUAS::LOCAL_ADDRESS, AMDGPUAS::PRIVATE_ADDRESS},
                        type->getPointerAddressSpace());
  });
}

// `lists_these_copies` says that the back end will find the function's copies as they are now, and no others.
void limit_metadata(Function& function, bool lists_these_copies) {
  const DominatorTree dominators(function);
  const Instruction* listed = lists_these_copies ? last_listed(function, dominators) : nullptr;
  for (Instruction& access : instructions(function)) {
    if (!access.getAAMetadata() || is_awaited_copy(access) || !may_access_lds(access)) continue;
    if (!listed || !dominators.dominates(listed, &access))
      access.setAAMetadata(AAMDNodes());
    else if (access.mayWriteToMemory())
      access.setMetadata(LLVMContext::MD_alias_scope, nullptr);
  }
}

}  // namespace

SetVector<Function*> functions_with_copies(Module& module) {
  SetVector<Function*> found;
  for (Function& intrinsic : module)
    if (is_awaited_copy(intrinsic))
      for (User* copy : intrinsic.users()) found.insert(cast<Instruction>(copy)->getFunction());
  return found;
}

void secure_copies(Module& module, const Calls& calls) {
  auto copying = functions_with_copies(module).takeVector();
  for (Function* function : copying) prepare_copies(*function);

  const std::vector<Function*> affected = calls.with_callees(calls.with_callers(copying));
  erase_if(copying, [](const Function* function) { return is_kernel(*function); });
  const Calls::Reaching inlines_a_copy(calls, copying);
  const bool keeps_scopes = !is_llvm_option_given("global-isel");
  for (Function* function : affected)
    if (!function->isDeclaration())
      limit_metadata(*function, keeps_scopes && is_kernel(*function) && !inlines_a_copy.contains(*function));
}

}  // namespace aqlet::lowering
