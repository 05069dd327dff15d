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

#include "lowering/copies.hpp"
#include "lowering/facts.hpp"
#include "lowering/noalias.hpp"
#include "lowering/options.hpp"
#include "lowering/passes.hpp"
#include "lowering/record.hpp"
#include "lowering/shield.hpp"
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

// Alias analysis takes any pointer that is loaded from the segment for a global one, even if its type says otherwise.
bool holds_on_chip_pointer(const Type* type) {
  if (!type->isPointerTy()) return any_of(type->subtypes(), holds_on_chip_pointer);
  return is_contained({AMDGPUAS::LOCAL_ADDRESS, AMDGPUAS::PRIVATE_ADDRESS}, type->getPointerAddressSpace());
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
  ArgumentLoader(Function& kernel, const Segment& segment)
      : layout_(kernel.getDataLayout()), segment_(segment), builder_(first_use_point(kernel)) {
    LLVMContext& context = kernel.getContext();
    base_ = cast<CallInst>(builder_.CreateIntrinsic(builder_.getPtrTy(AMDGPUAS::CONSTANT_ADDRESS),
                                                    Intrinsic::amdgcn_kernarg_segment_ptr, {}));
    base_->setName("kernarg");
    base_->addRetAttr(Attribute::NonNull);
    base_->addRetAttr(Attribute::getWithAlignment(context, segment_.align));
    if (segment_.size != 0) base_->addDereferenceableRetAttr(segment_.size);
  }

  void replace(Argument& argument) {
    Value* value = value_of(argument);
    if (argument.hasName() && !value->hasName()) value->setName(argument.getName() + ".load");
    argument.replaceAllUsesWith(value);
    // A later optimiser would infer that nothing writes through an unused pointer, which `.actual_access` then states.
    if (argument.hasNoAliasAttr()) mark_used(builder_, argument);
  }

 private:
  Value* value_of(const Argument& argument) {
    const uint64_t offset = segment_.offsets[argument.getArgNo()];
    Type* type = argument.getType();
    if (argument.hasByRefAttr()) return builder_.CreateAddrSpaceCast(address(offset), type);

    if (holds_on_chip_pointer(type)) return disguised(type, offset);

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

  static Instruction* first_use_point(Function& kernel) {
    return &*find_if_not(kernel.getEntryBlock(), [](const Instruction& instruction) {
      const auto* alloca = dyn_cast<AllocaInst>(&instruction);
      return alloca && alloca->isStaticAlloca();
    });
  }

  Value* address(uint64_t offset) {
    return offset == 0 ? base_ : builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), base_, offset);
  }

  // Loads each such pointer as a number.
  Value* disguised(Type* type, uint64_t offset) {
    if (!holds_on_chip_pointer(type)) return load(type, offset);
    if (!type->isAggregateType()) return builder_.CreateIntToPtr(load(layout_.getIntPtrType(type), offset), type);
    auto* record = dyn_cast<StructType>(type);
    Value* whole = PoisonValue::get(type);
    for (unsigned i = 0; i < (record ? record->getNumElements() : type->getArrayNumElements()); ++i) {
      Type* part = ExtractValueInst::getIndexedType(type, i);
      const uint64_t at =
          record ? layout_.getStructLayout(record)->getElementOffset(i) : i * layout_.getTypeAllocSize(part);
      whole = builder_.CreateInsertValue(whole, disguised(part, offset + at), i);
    }
    return whole;
  }

  LoadInst* load(Type* type, uint64_t offset) {
    LoadInst* value = builder_.CreateAlignedLoad(type, address(offset), commonAlignment(Align(kSegmentAlign), offset));
    value->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder_.getContext(), {}));
    return value;
  }

  const DataLayout& layout_;
  const Segment& segment_;
  IRBuilder<> builder_;
  CallInst* base_ = nullptr;
};

void describe_arguments(Function& kernel, const Segment& segment) {
  std::vector<abi::ArgumentRecord> records;
  for (const auto& [offset, facts] : zip(segment.offsets, find_facts(kernel)))
    records.push_back({static_cast<uint32_t>(offset), facts});
  record_arguments(kernel, records);
}

void lower_arguments(Function& kernel, const Segment& segment, bool lower_noalias) {
  SmallVector<Argument*> lowered, noalias;
  for (Argument& argument : kernel.args()) {
    if (all_of(argument.uses(), is_use_mark) || is_preloaded(argument) || is_local_pointer_on_gfx6(argument)) continue;
    if (is_noalias_pointer(argument) && !lower_noalias) continue;
    if (is_noalias_pointer(argument)) noalias.push_back(&argument);
    lowered.push_back(&argument);
  }
  if (lowered.empty()) return;
  if (!noalias.empty()) restate_noalias(kernel, noalias);

  ArgumentLoader loader(kernel, segment);
  for (Argument* argument : lowered) loader.replace(*argument);
  // What the kernel touches is no longer "argument memory".
  kernel.removeFnAttr(Attribute::Memory);
}

}  // namespace

void lower_kernargs(Module& module, Stage stage, StringRef parameters) {
  // Link-time optimisation learns more from arguments than from loads.
  if (!targets_amdhsa(module) || awaits_link(module, stage)) return;
  // More alias metadata would change which copies the back end waits for.
  const SetVector<Function*> copying = functions_with_copies(module);
  for (Function& function : module) {
    if (!is_kernel(function)) continue;
    const std::optional<Options> options = read_options(function, parameters);
    if (!options) return;
    remove_shields(function);
    const Segment segment = segment_of(function);
    if (!has_argument_record(function)) describe_arguments(function, segment);
    // A kernel that is also called has no segment of its own there.
    if (none_of(function.uses(), is_callee))
      lower_arguments(function, segment, options->lower_noalias && !copying.contains(&function));
  }
  update_argument_note(module);
}

}  // namespace aqlet::lowering
