// Kernel-argument lowering: each use of an argument becomes an invariant load from the kernarg segment.
//
// The signature stays, because the metadata's `.args` is derived from it. An argument that is left alone here is still
// right, since the back end loads whatever remains.
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "lowering/noalias.hpp"
#include "lowering/options.hpp"
#include "lowering/passes.hpp"
#include "lowering/versions.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// The least that the ABI promises for the segment.
constexpr uint64_t kSegmentAlign = 16;
// The smallest scalar load.
constexpr uint64_t kDword = 4;

struct Segment {
  // By argument.
  SmallVector<uint64_t> offsets;
  // Of the explicit arguments, in whole dwords.
  uint64_t size = 0;
  Align align{kSegmentAlign};
};

Segment segment_of(const Function& kernel) {
  const DataLayout& layout = kernel.getDataLayout();
  Segment segment;
  for (const Argument& argument : kernel.args()) {
    const bool in_place = argument.hasByRefAttr();
    Type* type = in_place ? argument.getParamByRefType() : argument.getType();
    const Align align = layout.getValueOrABITypeAlignment(in_place ? argument.getParamAlign() : std::nullopt, type);
    segment.offsets.push_back(alignTo(segment.size, align));
    segment.size = segment.offsets.back() + layout.getTypeAllocSize(type);
    segment.align = std::max(segment.align, align);
  }
  segment.size = alignTo(segment.size, kDword);
  return segment;
}

// LLVM 22 chooses the arguments to preload after every plugin has run, so this reads its option.
bool is_preloaded(const Argument& argument) {
  return argument.hasInRegAttr() || argument.getArgNo() < llvm_option<unsigned>("amdgpu-kernarg-preload-count");
}

// gfx6 folds an offset into an LDS instruction only if it knows the base to be small, which it does of an argument.
bool is_local_pointer_on_gfx6(const Argument& argument) {
  const auto* pointer = dyn_cast<PointerType>(argument.getType());
  if (!pointer || !is_contained({AMDGPUAS::LOCAL_ADDRESS, AMDGPUAS::REGION_ADDRESS}, pointer->getAddressSpace()))
    return false;
  return AMDGPU::getIsaVersion(argument.getParent()->getFnAttribute("target-cpu").getValueAsString()).Major == 6;
}

bool is_noalias_pointer(const Argument& argument) { return argument.hasNoAliasAttr() && !argument.hasByRefAttr(); }

// For a load of exactly the argument's bytes. The padding in a wider one is undefined and in no range.
void carry_attributes(const Argument& argument, LoadInst& load) {
  LLVMContext& context = load.getContext();
  MDBuilder metadata(context);
  const auto set_flag = [&](unsigned kind, bool holds) {
    if (holds) load.setMetadata(kind, MDNode::get(context, {}));
  };
  const auto set_number = [&](unsigned kind, uint64_t number) {
    if (number != 0)
      load.setMetadata(
          kind, MDNode::get(context, metadata.createConstant(ConstantInt::get(Type::getInt64Ty(context), number))));
  };
  set_flag(LLVMContext::MD_noundef, argument.hasAttribute(Attribute::NoUndef));
  if (const std::optional<ConstantRange> range = argument.getRange(); range && !range->isEmptySet())
    load.setMetadata(LLVMContext::MD_range, metadata.createRange(range->getLower(), range->getUpper()));
  if (!argument.getType()->isPointerTy()) return;
  set_flag(LLVMContext::MD_nonnull, argument.hasNonNullAttr());
  set_number(LLVMContext::MD_dereferenceable, argument.getDereferenceableBytes());
  set_number(LLVMContext::MD_dereferenceable_or_null, argument.getDereferenceableOrNullBytes());
  set_number(LLVMContext::MD_align, argument.getParamAlign() ? argument.getParamAlign()->value() : 0);
}

class ArgumentLoader {
 public:
  explicit ArgumentLoader(Function& kernel)
      : layout_(kernel.getDataLayout()), segment_(segment_of(kernel)), builder_(first_use_point(kernel)) {
    LLVMContext& context = kernel.getContext();
    base_ = cast<CallInst>(builder_.CreateIntrinsic(builder_.getPtrTy(AMDGPUAS::CONSTANT_ADDRESS),
                                                    Intrinsic::amdgcn_kernarg_segment_ptr, {}));
    base_->setName("kernarg");
    base_->addRetAttr(Attribute::NonNull);
    base_->addRetAttr(Attribute::getWithAlignment(context, segment_.align));
    if (segment_.size != 0) base_->addDereferenceableRetAttr(segment_.size);
  }

  Value* value_of(const Argument& argument) {
    const uint64_t offset = segment_.offsets[argument.getArgNo()];
    Type* type = argument.getType();
    if (argument.hasByRefAttr()) return builder_.CreateAddrSpaceCast(address(offset), type);

    // Neighbours then load the same dword, and those loads merge.
    const uint64_t bits = layout_.getTypeSizeInBits(type), shift = offset % kDword * 8;
    if (!type->isAggregateType() && bits < 32 && shift + bits <= 32) {
      Value* dword = load(builder_.getInt32Ty(), alignDown(offset, kDword));
      if (shift != 0) dword = builder_.CreateLShr(dword, shift);
      return builder_.CreateBitCast(builder_.CreateTrunc(dword, builder_.getIntNTy(bits)), type);
    }

    // Three elements have the room of four, and instruction selection would split their load.
    if (auto* vector = dyn_cast<FixedVectorType>(type); vector && vector->getNumElements() == 3) {
      Type* four = FixedVectorType::get(vector->getElementType(), 4);
      if (layout_.getTypeStoreSize(four) <= layout_.getTypeAllocSize(type))
        return builder_.CreateShuffleVector(load(four, offset), ArrayRef{0, 1, 2});
    }

    LoadInst* whole = load(type, offset);
    carry_attributes(argument, *whole);
    return whole;
  }

 private:
  static Instruction* first_use_point(Function& kernel) {
    return &*find_if_not(kernel.getEntryBlock(), [](const Instruction& instruction) {
      const auto* alloca = dyn_cast<AllocaInst>(&instruction);
      return alloca && alloca->isStaticAlloca();
    });
  }

  Value* address(uint64_t offset) {
    return offset == 0 ? base_ : builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), base_, offset);
  }

  LoadInst* load(Type* type, uint64_t offset) {
    LoadInst* value = builder_.CreateAlignedLoad(type, address(offset), commonAlignment(Align(kSegmentAlign), offset));
    value->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder_.getContext(), {}));
    return value;
  }

  const DataLayout& layout_;
  Segment segment_;
  IRBuilder<> builder_;
  CallInst* base_ = nullptr;
};

void lower_arguments(Function& kernel, const Options& options) {
  SmallVector<Argument*> lowered, noalias;
  for (Argument& argument : kernel.args()) {
    if (argument.use_empty() || is_preloaded(argument) || is_local_pointer_on_gfx6(argument)) continue;
    if (is_noalias_pointer(argument) && !options.lower_noalias) continue;
    if (is_noalias_pointer(argument)) noalias.push_back(&argument);
    lowered.push_back(&argument);
  }
  if (lowered.empty()) return;
  if (!noalias.empty()) restate_noalias(kernel, noalias);

  ArgumentLoader loader(kernel);
  for (Argument* argument : lowered) {
    Value* value = loader.value_of(*argument);
    if (argument->hasName() && !value->hasName()) value->setName(argument->getName() + ".load");
    argument->replaceAllUsesWith(value);
  }
  // What the kernel touches is no longer "argument memory".
  kernel.removeFnAttr(Attribute::Memory);
}

}  // namespace

void lower_kernargs(Module& module, Stage stage, StringRef parameters) {
  // Link-time optimisation would find the arguments unused and change their attributes, and with them `.args`.
  if (!targets_amdhsa(module) || awaits_link(module, stage)) return;
  for (Function& function : module) {
    // A kernel that is also called has no segment of its own there.
    if (!is_kernel(function) || any_of(function.uses(), is_callee)) continue;
    const std::optional<Options> options = read_options(function, parameters);
    if (!options) return;
    lower_arguments(function, *options);
  }
}

}  // namespace aqlet::lowering
