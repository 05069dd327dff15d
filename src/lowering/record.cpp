#include "lowering/record.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Support/Endian.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "abi/layout_note.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// !{static size, dynamic alignment, name, offset, size, alignment, name, ...}
constexpr StringLiteral kLayoutRecord = "aqlet.lds";
constexpr unsigned kRecordHeader = 2, kRecordEntry = 4;
// !{name, ...}
constexpr StringLiteral kUsesRecord = "aqlet.lds.uses";

// The assembler makes a section a note by its name, and linkers and strip keep notes.
constexpr StringLiteral kNoteSection = ".note.aqlet";

StringRef text_of(const MDOperand& operand) {
  const auto* text = dyn_cast_or_null<MDString>(operand);
  return text ? text->getString() : "";
}

uint32_t number_of(const MDOperand& operand) {
  const auto* number = mdconst::dyn_extract_or_null<ConstantInt>(operand);
  return number ? number->getLimitedValue(UINT32_MAX) : 0;
}

std::string elf_note(const std::string& payload) {
  std::string note(12, '\0');
  support::endian::write32le(&note[0], abi::kLayoutNoteOwner.size() + 1);
  support::endian::write32le(&note[4], payload.size());
  support::endian::write32le(&note[8], abi::kLayoutNoteType);
  note += abi::kLayoutNoteOwner;
  note.resize(alignTo(note.size() + 1, 4));
  return note + payload;
}

}  // namespace

std::optional<LdsLayout> recorded_layout(const Function& kernel) {
  const MDNode* record = kernel.getMetadata(kLayoutRecord);
  if (!record || record->getNumOperands() % kRecordEntry != kRecordHeader) return std::nullopt;
  const ArrayRef<MDOperand> fields = record->operands();
  LdsLayout layout{number_of(fields[0]), number_of(fields[1]), {}};
  for (size_t i = kRecordHeader; i < fields.size(); i += kRecordEntry)
    layout.variables.push_back(
        {text_of(fields[i]).str(), number_of(fields[i + 1]), number_of(fields[i + 2]), number_of(fields[i + 3])});
  return layout;
}

void record_layout(Function& kernel, const LdsLayout& layout) {
  LLVMContext& context = kernel.getContext();
  const auto number = [&](uint32_t value) -> Metadata* {
    return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
  };
  SmallVector<Metadata*, 32> fields = {number(layout.static_size), number(layout.dynamic_align)};
  for (const LdsVariable& variable : layout.variables)
    fields.append({MDString::get(context, variable.name), number(variable.offset), number(variable.size),
                   number(variable.align)});
  kernel.setMetadata(kLayoutRecord, MDNode::get(context, fields));
}

void update_note(Module& module) {
  std::vector<abi::KernelLayout> kernels;
  for (const Function& function : module)
    if (std::optional<LdsLayout> layout = is_kernel(function) ? recorded_layout(function) : std::nullopt)
      kernels.push_back({function.getName().str(), std::move(*layout)});
  Constant* bytes =
      ConstantDataArray::getString(module.getContext(), elf_note(abi::encode_layout_note(kernels)), false);

  SmallVector<GlobalVariable*> old;
  for (GlobalVariable& global : module.globals())
    if (global.getSection() == kNoteSection && global.hasInitializer()) old.push_back(&global);
  if (old.size() == 1 && old[0]->getInitializer() == bytes) return;
  if (!old.empty()) removeFromUsedLists(module, [&](Constant* used) { return is_contained(old, used); });
  for (GlobalVariable* note : old) {
    note->removeDeadConstantUsers();
    note->eraseFromParent();
  }

  auto* note = new GlobalVariable(module, bytes->getType(), true, GlobalValue::PrivateLinkage, bytes, "aqlet.lds.note",
                                  nullptr, GlobalValue::NotThreadLocal, AMDGPUAS::CONSTANT_ADDRESS);
  note->setSection(kNoteSection);
  note->setAlignment(Align(4));
  appendToCompilerUsed(module, note);
}

SmallVector<StringRef> recorded_uses(const Function& callee) {
  SmallVector<StringRef> names;
  if (const MDNode* record = callee.getMetadata(kUsesRecord))
    for (const MDOperand& operand : record->operands()) names.push_back(text_of(operand));
  return names;
}

void record_uses(Function& callee, ArrayRef<std::string> names) {
  LLVMContext& context = callee.getContext();
  SmallVector<Metadata*> fields;
  for (const std::string& name : names) fields.push_back(MDString::get(context, name));
  callee.setMetadata(kUsesRecord, MDNode::concatenate(callee.getMetadata(kUsesRecord), MDNode::get(context, fields)));
}

}  // namespace aqlet::lowering
