#include "lowering/function_rewriter.hpp"

#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Analysis/MemoryLocation.h>
#include <llvm/IR/GlobalAlias.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

namespace aqlet::lowering {

using namespace llvm;

namespace {

// The lists of alias scopes grow with the square of the count.
constexpr size_t kMaxScopes = 64;

bool may_overlap(const Replacement& a, const Replacement& b) {
  return &a == &b || (a.dynamic && b.dynamic) || (a.slot && b.slot && overlap(*a.slot, *b.slot));
}

// Scopes speak for all that an instruction accesses, so it gets them only if it has one address. The source of a direct
// copy does no harm, since nothing with these scopes writes global memory.
const Value* scoped_address(const Instruction& instruction) {
  if (const auto location = MemoryLocation::getOrNone(&instruction)) return location->Ptr;
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call || call->doesNotAccessMemory()) return nullptr;
  if (is_direct_copy(*call->getCalledFunction())) return call->getArgOperand(kCopyTarget);
  if (!call->onlyAccessesArgMemory()) return nullptr;
  const auto pointers =
      make_filter_range(call->args(), [](const Use& use) { return use->getType()->isPtrOrPtrVectorTy(); });
  return hasSingleElement(pointers) ? pointers.begin()->get() : nullptr;
}

}  // namespace

void FunctionRewriter::run(ArrayRef<Mention> mentions) {
  annotate_accesses();
  for (const Mention& mention : mentions)
    if (auto* constant = dyn_cast<Constant>(mention.operand->get()))
      mention.operand->set(for_operand(*mention.operand, *constant));
}

// Raises the alignment of each access to that of its address, and says with alias scopes which variables are apart,
// now that they are no longer distinct objects.
void FunctionRewriter::annotate_accesses() {
  SmallVector<Metadata*> scopes;
  if (replacements_.size() > 1 && replacements_.size() <= kMaxScopes) {
    MDBuilder metadata(function_.getContext());
    MDNode* domain = metadata.createAnonymousAliasScopeDomain("LDS");
    for (const auto& entry : replacements_)
      scopes.push_back(metadata.createAnonymousAliasScope(domain, entry.first->getName()));
  }
  for (Instruction& instruction : instructions(function_))
    if (const Value* address = scoped_address(instruction)) annotate(instruction, address, scopes);
}

void FunctionRewriter::annotate(Instruction& access, const Value* address, ArrayRef<Metadata*> scopes) {
  Align kept(Value::MaximumAlignment);
  for (unsigned step = 0; step < kMaxOffsets && isa<GEPOperator, AddrSpaceCastOperator>(address); ++step) {
    if (const auto* offset = dyn_cast<GEPOperator>(address))
      kept = std::min(kept, offset->getMaxPreservedAlignment(function_.getDataLayout()));
    address = cast<User>(address)->getOperand(0);
  }
  const auto* found = replacements_.find(address);
  if (found == replacements_.end()) return;
  kept = std::min(kept, Align(found->second.align));
  TypeSwitch<Instruction*>(&access).Case<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(
      [&](auto* plain) { plain->setAlignment(std::max(plain->getAlign(), kept)); });
  if (scopes.empty()) return;
  SmallVector<Metadata*> apart;
  for (const auto& [other, scope] : zip(replacements_, scopes))
    if (!may_overlap(found->second, other.second)) apart.push_back(scope);
  add_alias_scopes(access, scopes[found - replacements_.begin()], apart);
}

Value* FunctionRewriter::for_operand(const Use& operand, Constant& constant) {
  Value* value = rebuild(constant);
  // The back end of LLVM 19 expands such constants, and gives a phi that lists a block twice two different values.
  const auto* phi = dyn_cast<PHINode>(operand.getUser());
  if (!phi || value == &constant || !isa<ConstantExpr, ConstantAggregate>(value) ||
      count(phi->blocks(), phi->getIncomingBlock(operand)) == 1)
    return value;
  Value*& frozen = frozen_[value];
  if (!frozen) frozen = builder_.CreateFreeze(value);
  return frozen;
}

// Constants are shared by the whole module, so each function gets a copy with its own addresses.
Value* FunctionRewriter::rebuild(Constant& constant) {
  if (const auto* found = replacements_.find(&constant); found != replacements_.end()) return found->second.address;
  if (!isa<ConstantExpr, ConstantAggregate, GlobalAlias>(constant)) return &constant;
  if (Value* known = rebuilt_.lookup(&constant)) return known;
  SmallVector<Value*> operands;
  for (const Use& operand : constant.operands()) operands.push_back(rebuild(*cast<Constant>(operand)));
  Value* result = equal(operands, constant.operand_values()) ? &constant : with_operands(constant, operands);
  return rebuilt_[&constant] = result;
}

Value* FunctionRewriter::with_operands(Constant& constant, ArrayRef<Value*> operands) {
  if (isa<GlobalAlias>(constant)) return operands[0];
  if (const auto* expression = dyn_cast<ConstantExpr>(&constant)) {
    if (all_of(operands, IsaPred<Constant>))
      return expression->getWithOperands(to_vector(map_range(operands, [](Value* v) { return cast<Constant>(v); })));
    Instruction* instruction = expression->getAsInstruction();
    for (unsigned i = 0; i < operands.size(); ++i) instruction->setOperand(i, operands[i]);
    return builder_.Insert(instruction);
  }
  Value* aggregate = PoisonValue::get(constant.getType());
  for (unsigned i = 0; i < operands.size(); ++i)
    aggregate = isa<ConstantVector>(constant) ? builder_.CreateInsertElement(aggregate, operands[i], i)
                                              : builder_.CreateInsertValue(aggregate, operands[i], i);
  return aggregate;
}

}  // namespace aqlet::lowering
