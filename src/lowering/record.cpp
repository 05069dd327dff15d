#include "lowering/record.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace aqlet::lowering {

using namespace llvm;

namespace {

// !{static size, dynamic alignment, name, offset, size, alignment, name, ...}
constexpr StringLiteral kLayoutRecord = "aqlet.lds";
constexpr unsigned kRecordHeader = 2, kRecordEntry = 4;
// !{name, ...}
constexpr StringLiteral kUsesRecord = "aqlet.lds.uses";
// !{the bytes of abi::encode_arguments()}
constexpr StringLiteral kArgumentRecord = "aqlet.arguments";

uint32_t number_of(const MDOperand& operand) {
  const auto* number = mdconst::dyn_extract_or_null<ConstantInt>(operand);
  return number ? number->getLimitedValue(UINT32_MAX) : 0;
}

std::string elf_note(uint32_t type, const std::string& payload) {
  abi::NoteWriter note;
  note.word(abi::kNoteOwner.size() + 1);
  note.word(payload.size());
  note.word(type);
  note.bytes += abi::kNoteOwner;
  note.bytes.resize(alignTo(note.bytes.size() + 1, 4));
  return note.bytes + payload;
}

// Replaces what `section` holds. The assembler makes a section a note by its name, and linkers and strip keep notes.
void set_note(Module& module, StringRef name, StringRef section, const std::string& note) {
  Constant* bytes = ConstantDataArray::getString(module.getContext(), note, false);
  SmallVector<GlobalVariable*> old;
  for (GlobalVariable& global : module.globals())
    if (global.getSection() == section && global.hasInitializer()) old.push_back(&global);
  if (old.size() == 1 && old[0]->getInitializer() == bytes) return;
  if (!old.empty()) removeFromUsedLists(module, [&](Constant* used) { return is_contained(old, used); });
  for (GlobalVariable* global : old) {
    global->removeDeadConstantUsers();
    global->eraseFromParent();
  }

  auto* global = new GlobalVariable(module, bytes->getType(), true, GlobalValue::PrivateLinkage, bytes, name, nullptr,
                                    GlobalValue::NotThreadLocal, AMDGPUAS::CONSTANT_ADDRESS);
  global->setSection(section);
  global->setAlignment(Align(4));
  appendToCompilerUsed(module, global);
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

void update_layout_note(Module& module) {
  std::vector<abi::KernelLayout> kernels;
  for (const Function& function : module)
    if (std::optional<LdsLayout> layout = is_kernel(function) ? recorded_layout(function) : std::nullopt)
      kernels.push_back({function.getName().str(), std::move(*layout)});
  set_note(module, "aqlet.lds.note", ".note.aqlet", elf_note(abi::kLayoutNoteType, abi::encode_layout_note(kernels)));
}

bool has_argument_record(const Function& kernel) { return kernel.hasMetadata(kArgumentRecord); }

void record_arguments(Function& kernel, const std::vector<abi::ArgumentRecord>& arguments) {
  LLVMContext& context = kernel.getContext();
  kernel.setMetadata(kArgumentRecord, MDNode::get(context, MDString::get(context, abi::encode_arguments(arguments))));
}

void update_argument_note(Module& module) {
  std::vector<std::pair<std::string_view, std::string_view>> kernels;
  for (const Function& function : module)
    if (const MDNode* record = is_kernel(function) ? function.getMetadata(kArgumentRecord) : nullptr)
      kernels.emplace_back(function.getName(), text_of(record->getOperand(0)));
  if (kernels.empty()) return;
  set_note(module, "aqlet.arguments.note", ".note.aqlet.arguments",
           elf_note(abi::kArgumentNoteType, abi::encode_argument_note(kernels)));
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
