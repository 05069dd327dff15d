#include "lowering/ir.hpp"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/TargetParser/Triple.h>

#include "lowering/versions.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

constexpr StringLiteral kFrameSize = "amdgpu-lds-size";

void extend_list(Instruction& instruction, unsigned kind, ArrayRef<Metadata*> more) {
  if (more.empty()) return;
  MDNode* list = MDNode::get(instruction.getContext(), more);
  instruction.setMetadata(kind, MDNode::concatenate(instruction.getMetadata(kind), list));
}

}  // namespace

bool targets_amdhsa(const Module& module) {
  const Triple& triple = Triple(module.getTargetTriple());
  return triple.isAMDGCN() && triple.getOS() == Triple::AMDHSA;
}

bool is_kernel(const Function& function) {
  const CallingConv::ID convention = function.getCallingConv();
  return !function.isDeclaration() &&
         (convention == CallingConv::AMDGPU_KERNEL || convention == CallingConv::SPIR_KERNEL);
}

bool is_graphics(const Function& function) {
  switch (function.getCallingConv()) {
    case CallingConv::AMDGPU_VS:
    case CallingConv::AMDGPU_GS:
    case CallingConv::AMDGPU_PS:
    case CallingConv::AMDGPU_CS:
    case CallingConv::AMDGPU_HS:
    case CallingConv::AMDGPU_LS:
    case CallingConv::AMDGPU_ES:
    case CallingConv::AMDGPU_Gfx:
    case kWholeWaveGraphics:
    case CallingConv::AMDGPU_CS_Chain:
    case CallingConv::AMDGPU_CS_ChainPreserve: return true;
    default: return false;
  }
}

bool is_callee(const Use& use) {
  const auto* call = dyn_cast<CallBase>(use.getUser());
  return call && call->isCallee(&use);
}

bool is_bookkeeping(const GlobalVariable& global) {
  return global.getSection() == "llvm.metadata" || global.getName() == "llvm.used" ||
         global.getName() == "llvm.compiler.used";
}

FrameSize frame_size(const Function& kernel) {
  const auto [first, second] = kernel.getFnAttribute(kFrameSize).getValueAsString().split(',');
  FrameSize size;
  uint64_t value = 0;
  if (!first.trim().getAsInteger(0, value)) size.bytes = value;
  if (!second.trim().getAsInteger(0, value)) size.limit = value;
  return size;
}

void set_frame_size(Function& kernel, const FrameSize& size) {
  std::string text = std::to_string(size.bytes);
  if (size.limit) text += "," + std::to_string(*size.limit);
  kernel.addFnAttr(kFrameSize, text);
}

bool is_address_operand(const Use& use) {
  const User* user = use.getUser();
  if (isa<StoreInst>(user)) return use.getOperandNo() == StoreInst::getPointerOperandIndex();
  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(user)) return use.getOperandNo() == 0;
  return isa<MemSetInst, MemTransferInst>(user) && use->getType()->isPointerTy() && !is_callee(use);
}

// Each version of LLVM adds some, all with such a name and operand.
bool is_direct_copy(const Function& function) {
  const StringRef name = function.getName();
  if (!function.isIntrinsic() || !name.contains(".load.") || !name.contains(".lds")) return false;
  const ArrayRef<Type*> operands = function.getFunctionType()->params();
  return operands.size() > kCopyTarget &&
         operands[kCopyTarget] == PointerType::get(function.getContext(), AMDGPUAS::LOCAL_ADDRESS);
}

PointerUses trace_uses(ArrayRef<Use*> uses) {
  PointerUses result;
  SmallVector<Use*> pending(uses);
  SmallPtrSet<const User*, 16> followed;
  while (!pending.empty()) {
    Use* use = pending.pop_back_val();
    User* user = use->getUser();
    if (!isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(user))
      (is_address_operand(*use) ? result.accesses : result.escapes).push_back(use);
    else if (followed.insert(user).second)
      append_range(pending, make_pointer_range(user->uses()));
  }
  return result;
}

PointerUses trace_pointer(Value& pointer) { return trace_uses(to_vector(make_pointer_range(pointer.uses()))); }

void mark_used(IRBuilderBase& builder, Value& value) {
  const FunctionCallee nothing =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction("llvm.donothing", builder.getVoidTy());
  CallInst* mark = builder.CreateCall(nothing, {}, OperandBundleDef("ExplicitUse", std::vector{&value}));
  // A mark that looked like a store would keep the loads that follow it from being scalar.
  mark->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
}

bool is_use_mark(const Use& use) {
  const auto* call = dyn_cast<IntrinsicInst>(use.getUser());
  return call && call->getIntrinsicID() == Intrinsic::donothing;
}

CallInst* opaque_copy(Function& function, Value& value) {
  IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  auto* type = FunctionType::get(value.getType(), value.getType(), false);
  CallInst* copy = builder.CreateCall(InlineAsm::get(type, "", "=s,0", false), &value, "opaque");
  copy->setDoesNotAccessMemory();
  copy->setDoesNotThrow();
  copy->addFnAttr(Attribute::WillReturn);
  return copy;
}

void add_alias_scopes(Instruction& access, ArrayRef<Metadata*> inside, ArrayRef<Metadata*> outside) {
  extend_list(access, LLVMContext::MD_alias_scope, inside);
  extend_list(access, LLVMContext::MD_noalias, outside);
}

StringRef text_of(const Metadata* metadata) {
  const auto* text = dyn_cast_or_null<MDString>(metadata);
  return text ? text->getString() : "";
}

std::string source_name(const Value& value) { return value.hasName() ? demangle(value.getName()) : "(unnamed)"; }

std::string quoted(const Value& value) { return "'" + source_name(value) + "'"; }

void report_error(LLVMContext& context, const Twine& message) { context.emitError("aqlet: " + message); }

}  // namespace aqlet::lowering
