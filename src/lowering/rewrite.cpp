#include "lowering/rewrite.hpp"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "lowering/address_table.hpp"
#include "lowering/function_rewriter.hpp"
#include "lowering/record.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// Where a variable that callees use lies in each of their kernels.
struct CalleeAddresses {
  void add(Function& kernel, uint64_t address, uint64_t address_align) {
    by_kernel.emplace_back(&kernel, address);
    align = std::min(align, address_align);
  }

  Column by_kernel;
  uint64_t align = Value::MaximumAlignment;
  // Set if the kernels disagree.
  std::optional<unsigned> column;
};

class ModuleRewriter {
 public:
  ModuleRewriter(Module& module, const Usage& usage)
      : module_(module), usage_(usage), addresses_(usage.variables.size()), table_(usage) {}

  void run(std::span<const Frame> frames) {
    for (size_t i = 0; i < frames.size(); ++i) rewrite_kernel(usage_.kernels[i], frames[i]);

    for (CalleeAddresses& addresses : addresses_)
      if (!all_equal(make_second_range(addresses.by_kernel))) addresses.column = table_.add_column(addresses.by_kernel);
    table_.emit(module_);
    for (Function* function : usage_.functions_to_lower())
      if (!is_kernel(*function) && !is_graphics(*function)) rewrite_callee(*function);

    pass_kernel_id_down();
    erase_variables();
  }

 private:
  void rewrite_kernel(const KernelUsage& kernel, const Frame& frame) {
    Function& function = *kernel.function;
    const ArrayRef<Mention> mentions = usage_.mentions_in(function);
    SmallDenseSet<unsigned> named;
    for (const Mention& mention : mentions) named.insert(mention.variable);
    FunctionRewriter rewriter(function);
    IRBuilder<>& builder = rewriter.builder();

    // The global also covers bytes that were only reserved, so that PromoteAlloca counts them.
    const auto is_placed = [&](const Reach& reach) { return usage_.variables[reach.variable].address.has_value(); };
    const uint64_t start = any_of(kernel.reaches, is_placed) ? frame.start : 0;
    Constant* base = frame.end > start && !frame.slots.empty() ? make_frame(function, builder, frame, start) : nullptr;
    for (const Slot& slot : frame.slots) {
      if (slot.through_call) addresses_[slot.variable].add(function, slot.offset, slot.align);
      if (!named.contains(slot.variable)) continue;
      Value* address = base ? builder.CreateConstInBoundsGEP1_32(builder.getInt8Ty(), base, slot.offset - start)
                            : as_pointer(builder, builder.getInt32(slot.offset));
      rewriter.replace(usage_.variables[slot.variable], {address, slot.align, false, &slot});
    }

    Constant* block = nullptr;
    for (const auto& [index, through_call] : kernel.reaches) {
      const Variable& variable = usage_.variables[index];
      if (!variable.dynamic || variable.address) continue;
      if (!block) block = make_dynamic_block(function, builder, frame);
      if (through_call)
        addresses_[index].add(function, rounded_size(frame.end, frame.dynamic_align), frame.dynamic_align);
      if (named.contains(index)) rewriter.replace(variable, {block, frame.dynamic_align, true, nullptr});
    }
    rewriter.run(mentions);
  }

  GlobalVariable* make_frame(Function& kernel, IRBuilder<>& builder, const Frame& frame, uint64_t start) {
    Align align;
    for (const Slot& slot : frame.slots) align = std::max(align, Align(slot.align));
    GlobalVariable* global = make_global(builder, kernel.getName() + ".lds", start, frame.end - start);
    global->setAlignment(commonAlignment(align, start));
    // An appended part stays a declaration: LLVM 19 raises the alignment of a definition and then rejects its address.
    if (start == 0) {
      global->setInitializer(PoisonValue::get(global->getValueType()));
      global->setLinkage(GlobalValue::InternalLinkage);
    }
    return global;
  }

  // The back end looks for this name. It checks the address, and declares the hidden argument for the dynamic size.
  GlobalVariable* make_dynamic_block(Function& kernel, IRBuilder<>& builder, const Frame& frame) {
    const std::string name = ("llvm.amdgcn." + kernel.getName() + ".dynlds").str();
    GlobalVariable* global = module_.getNamedGlobal(name);
    if (!global || !kernel.hasName())
      global = make_global(builder, name, rounded_size(frame.end, frame.dynamic_align), 0);
    global->setAlignment(Align(frame.dynamic_align));
    return global;
  }

  GlobalVariable* make_global(IRBuilder<>& builder, const Twine& name, uint64_t address, uint64_t size) {
    auto* global =
        new GlobalVariable(module_, ArrayType::get(builder.getInt8Ty(), size), false, GlobalValue::ExternalLinkage,
                           nullptr, name, nullptr, GlobalValue::NotThreadLocal, AMDGPUAS::LOCAL_ADDRESS);
    global->setMetadata(LLVMContext::MD_absolute_symbol,
                        MDBuilder(module_.getContext()).createRange(APInt(32, address), APInt(32, address + 1)));

    // PromoteAlloca appends to the frame later, and knows only of globals that the kernel's body names.
    mark_used(builder, *global);
    return global;
  }

  static Value* as_pointer(IRBuilder<>& builder, Value* address) {
    return builder.CreateIntToPtr(address, builder.getPtrTy(AMDGPUAS::LOCAL_ADDRESS));
  }

  void rewrite_callee(Function& function) {
    const FunctionUsage& used = usage_.functions.find(&function)->second;
    FunctionRewriter rewriter(function);
    IRBuilder<>& builder = rewriter.builder();
    // It has no frame. The back end would do the same, with a warning.
    if (!used.reached_by_kernel) builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::trap, {});

    Value* id = nullptr;
    SmallDenseSet<unsigned> seen;
    SmallVector<std::string> names;
    for (const Mention& mention : used.mentions) {
      const Variable& variable = usage_.variables[mention.variable];
      if (variable.address || !seen.insert(mention.variable).second) continue;
      names.push_back(variable.dynamic ? kDynamicName.str() : source_name(*variable.global));
      if (!used.reached_by_kernel) {
        rewriter.replace(variable, {PoisonValue::get(variable.global->getType())});
        continue;
      }
      const CalleeAddresses& addresses = addresses_[mention.variable];
      if (addresses.column && !id)
        id = builder.CreateIntrinsic(builder.getInt32Ty(), Intrinsic::amdgcn_lds_kernel_id, {});
      Value* address = addresses.column ? table_.load(builder, id, *addresses.column)
                                        : builder.getInt32(addresses.by_kernel.front().second);
      rewriter.replace(variable, {as_pointer(builder, address), addresses.align, variable.dynamic, nullptr});
    }
    rewriter.run(used.mentions);
    record_uses(function, names);
    if (id) table_users_.push_back(&function);
  }

  void pass_kernel_id_down() {
    for (Function* function : usage_.calls.with_callers(table_users_)) {
      function->removeFnAttr(kNoKernelId);
      for (Instruction& instruction : instructions(*function))
        if (auto* call = dyn_cast<CallBase>(&instruction)) call->removeFnAttr(kNoKernelId);
    }
  }

  // Graphics functions still name their variables.
  void erase_variables() {
    DenseSet<const Value*> spent;
    for (const Variable& variable : usage_.variables)
      if (!variable.address) spent.insert(variable.global);
    for (const auto& [function, used] : usage_.functions)
      if (is_graphics(*function))
        for (const Mention& mention : used.mentions) spent.erase(usage_.variables[mention.variable].global);
    if (spent.empty()) return;

    SmallVector<GlobalValue*> doomed;
    for (GlobalValue& value : concat<GlobalValue>(module_.aliases(), module_.globals()))
      if (spent.contains(value.getAliaseeObject())) doomed.push_back(&value);
    removeFromUsedLists(module_, [&](Constant* used) {
      const auto* value = dyn_cast<GlobalValue>(used);
      return value && spent.contains(value->getAliaseeObject());
    });
    for (GlobalValue* value : doomed) {
      value->removeDeadConstantUsers();
      value->replaceAllUsesWith(PoisonValue::get(value->getType()));
      value->eraseFromParent();
    }
  }

  Module& module_;
  const Usage& usage_;
  // By variable.
  std::vector<CalleeAddresses> addresses_;
  AddressTable table_;
  std::vector<Function*> table_users_;
};

}  // namespace

void rewrite_variables(Module& module, const Usage& usage, std::span<const Frame> frames) {
  ModuleRewriter(module, usage).run(frames);
}

}  // namespace aqlet::lowering
