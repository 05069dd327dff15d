#include "lowering/facts.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/PatternMatch.h>

#include <cstdlib>
#include <memory>

namespace aqlet::lowering {

using namespace llvm;

namespace {

using enum ElementType;

ElementType element_of(const Type& whole) {
  const Type& type = *whole.getScalarType();
  if (whole.isIntegerTy(1)) return boolean;
  for (const auto& [bits, element] : {std::pair{8U, i8}, {16U, i16}, {32U, i32}, {64U, i64}})
    if (type.isIntegerTy(bits)) return element;
  if (type.isHalfTy()) return f16;
  if (type.isBFloatTy()) return bf16;
  if (type.isFloatTy()) return f32;
  return type.isDoubleTy() ? f64 : unknown;
}

// As the demangler, OpenCL's metadata or type-based alias analysis spells them, without qualifiers and signs.
constexpr std::pair<StringRef, ElementType> kElementNames[] = {{"bool", boolean},
                                                               {"_Bool", boolean},
                                                               {"char", i8},
                                                               {"uchar", i8},
                                                               {"short", i16},
                                                               {"ushort", i16},
                                                               {"int", i32},
                                                               {"uint", i32},
                                                               {"long", i64},
                                                               {"ulong", i64},
                                                               {"long long", i64},
                                                               {"_Float16", f16},
                                                               {"half", f16},
                                                               {"__half", f16},
                                                               {"__bf16", bf16},
                                                               {"std::bfloat16_t", bf16},
                                                               {"__hip_bfloat16", bf16},
                                                               {"hip_bfloat16", bf16},
                                                               {"float", f32},
                                                               {"double", f64}};

ElementType element_named(StringRef name) {
  if (name.contains('<') || name.contains('(')) return unknown;
  if (name.contains('*')) return pointer;
  SmallVector<StringRef> words;
  SplitString(name, words);
  erase_if(words, [](StringRef word) { return is_contained({"const", "volatile", "signed", "unsigned"}, word); });
  const std::string plain = join(words, " ");
  const auto* found = find_if(kElementNames, [&](const auto& entry) { return entry.first == plain; });
  return found == std::end(kElementNames) ? unknown : found->second;
}

SmallVector<std::string> mangled_parameters(const Function& kernel) {
  if (!kernel.getName().starts_with("_Z")) return {};
  const std::string name = kernel.getName().str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str()) || !demangler.isFunction()) return {};
  using Text = std::unique_ptr<char, void (*)(void*)>;
  // Where a template argument is local to another template, the demangler may take that one's T for the kernel's.
  const Text title(demangler.getFunctionName(nullptr, nullptr), std::free);
  if (StringRef(title.get()).contains(">(") || StringRef(title.get()).contains("(auto")) return {};
  const Text list(demangler.getFunctionParameters(nullptr, nullptr), std::free);
  SmallVector<std::string> types(1);
  int depth = 0;
  for (const char letter : StringRef(list.get()).drop_front().drop_back()) {
    depth += StringRef("<([{").contains(letter) - StringRef(">)]}").contains(letter);
    if (letter == ',' && depth == 0)
      types.emplace_back();
    else
      types.back() += letter;
  }
  return types;
}

// By argument, or empty if the source's types are lost, as they are with extern "C".
SmallVector<std::string> declared_types(const Function& kernel) {
  SmallVector<std::string> types;
  if (const MDNode* opencl = kernel.getMetadata("kernel_arg_base_type"))
    for (const MDOperand& type : opencl->operands()) types.emplace_back(text_of(type));
  else
    types = mangled_parameters(kernel);
  // An empty struct has no argument.
  if (types.size() != kernel.arg_size()) types.clear();
  return types;
}

ElementType declared_pointee(StringRef type) {
  // OpenCL spells a vector as its element and an attribute.
  const auto [element, attribute] = type.split(" __attribute__((ext_vector_type");
  if (!attribute.empty()) return attribute.count('*') == 1 ? element_named(element) : unknown;
  return type.contains('*') ? element_named(type.rsplit('*').first) : unknown;
}

// The type that the source gave an access; nothing if the IR does not say. The type of a load is no evidence, since the
// optimiser changes it.
std::optional<ElementType> accessed_element(const Instruction& access) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&access); update && update->isFloatingPointOperation())
    return element_of(*update->getType());
  const MDNode* tag = access.getMetadata(LLVMContext::MD_tbaa);
  if (!tag) return std::nullopt;
  // The two types differ for a member of a struct.
  const auto* type = dyn_cast<MDNode>(tag->getOperand(0));
  return type && type == tag->getOperand(1) ? element_named(text_of(type->getOperand(0))) : unknown;
}

// Follows a pointer to all that is done with it.
class PointerFacts {
 public:
  explicit PointerFacts(Value& value) { follow(value); }

  bool reads = false, writes = false, escapes = false;
  // Unknown if the accesses disagree.
  std::optional<ElementType> element;

 private:
  void follow(Value& value) {
    if (!followed_.insert(&value).second) return;
    const PointerUses uses = trace_pointer(value);
    for (const Use* use : uses.accesses) add_access(*use);
    for (const Use* use : uses.escapes) {
      User* user = use->getUser();
      if (isa<ICmpInst>(user) || user->isDroppable()) continue;
      if (auto* number = dyn_cast<PtrToIntInst>(user))
        add_number(*number);
      else if (auto* call = dyn_cast<CallBase>(user); call && call->isArgOperand(use))
        add_call(*call, use->getOperandNo());
      else
        escapes = true;
    }
  }

  void add_access(const Use& use) {
    const auto& access = *cast<Instruction>(use.getUser());
    const bool is_source = isa<LoadInst>(access) || (isa<MemTransferInst>(access) && use.getOperandNo() == 1);
    reads |= is_source || !isa<StoreInst, MemSetInst, MemTransferInst>(access);
    writes |= !is_source;
    if (const std::optional<ElementType> typed = accessed_element(access))
      element = element.value_or(*typed) == *typed ? *typed : unknown;
  }

  // clang makes a generic pointer from a kernel's argument by way of a number, and programs test its alignment so.
  void add_number(PtrToIntInst& number) {
    using namespace PatternMatch;
    constexpr unsigned kAlignmentBits = 12;
    for (User* user : number.users()) {
      const APInt* mask = nullptr;
      const bool keeps_low_bits = match(user, m_And(m_Value(), m_APInt(mask))) && mask->isIntN(kAlignmentBits);
      if (isa<IntToPtrInst>(user))
        follow(*user);
      else if (!isa<ICmpInst>(user) && !keeps_low_bits)
        escapes = true;
    }
  }

  // The optimiser has summed up each callee in the attributes of its parameters.
  void add_call(CallBase& call, unsigned operand) {
    const Function* callee = call.getCalledFunction();
    if (isIntrinsicReturningPointerAliasingArgumentWithoutCapturing(&call, false)) {
      follow(call);
    } else if (callee && is_direct_copy(*callee)) {
      (operand == kCopyTarget ? writes : reads) = true;
    } else if (!call.doesNotCapture(operand)) {
      escapes = true;
    } else {
      reads |= !call.onlyWritesMemory() && !call.onlyWritesMemory(operand);
      writes |= !call.onlyReadsMemory() && !call.onlyReadsMemory(operand);
    }
  }

  SmallPtrSet<const Value*, 4> followed_;
};

ArgFacts value_facts(const Argument& argument) {
  // A struct around one small integer, such as a 16- or 8-bit float, arrives as that integer, but without `noundef`.
  const ElementType element = element_of(*argument.getType());
  if ((element == i8 || element == i16) && !argument.hasAttribute(Attribute::NoUndef)) return {};
  return {.element = element};
}

ArgFacts pointer_facts(Argument& argument, const std::string* declared_type, bool has_other_way) {
  const PointerFacts uses(argument);
  const bool escapes = uses.escapes || has_other_way;
  const ElementType element = declared_type ? declared_pointee(*declared_type) : uses.element.value_or(unknown);
  return {.element = element,
          .inferred = !declared_type && element != unknown,
          .may_read = uses.reads || escapes,
          .may_write = uses.writes || escapes,
          .may_escape = escapes};
}

bool reads_own_segment(Function& kernel) {
  return any_of(instructions(kernel), [](const Instruction& instruction) {
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    return call && call->getIntrinsicID() == Intrinsic::amdgcn_kernarg_segment_ptr;
  });
}

}  // namespace

SmallVector<ArgFacts> find_facts(Function& kernel) {
  const SmallVector<std::string> types = declared_types(kernel);
  const bool has_other_way = reads_own_segment(kernel);
  SmallVector<ArgFacts> facts;
  for (Argument& argument : kernel.args()) {
    const bool is_pointer = argument.getType()->isPointerTy() && !argument.hasByRefAttr();
    facts.push_back(is_pointer
                        ? pointer_facts(argument, types.empty() ? nullptr : &types[argument.getArgNo()], has_other_way)
                        : value_facts(argument));
  }
  return facts;
}

}  // namespace aqlet::lowering
