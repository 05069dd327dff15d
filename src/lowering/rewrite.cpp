#include "lowering/rewrite.hpp"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "lowering/record.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// The lists of alias scopes grow with the square of the count.
constexpr size_t kMaxScopes = 64;

// What stands for a variable in one function.
struct Replacement {
  Value* address = nullptr;
  uint64_t align = 1;
  bool dynamic = false;
  // Borrowed; only in a kernel.
  const Slot* slot = nullptr;
};
using Replacements = SmallMapVector<const Value*, Replacement, 4>;

bool may_overlap(const Replacement& a, const Replacement& b) {
  return &a == &b || (a.dynamic && b.dynamic) || (a.slot && b.slot && overlap(*a.slot, *b.slot));
}

// Rewrites one function. New instructions go to the start of its entry block, where they dominate every use.
class FunctionRewriter {
 public:
  explicit FunctionRewriter(Function& function)
      : function_(function), builder_(&function.getEntryBlock(), function.getEntryBlock().begin()) {}

  IRBuilder<>& builder() { return builder_; }
  void replace(const Variable& variable, const Replacement& replacement) {
    replacements_[variable.global] = replacement;
  }

  void run(ArrayRef<Mention> mentions) {
    annotate_accesses();
    for (const Mention& mention : mentions)
      if (auto* constant = dyn_cast<Constant>(mention.operand->get()))
        mention.operand->set(for_operand(*mention.operand, *constant));
  }

 private:
  // Raises the alignment of each access to that of its address, and says with alias scopes which variables are apart,
  // now that they are no longer distinct objects.
  void annotate_accesses() {
    SmallVector<Metadata*> scopes;
    if (replacements_.size() > 1 && replacements_.size() <= kMaxScopes) {
      MDBuilder metadata(function_.getContext());
      MDNode* domain = metadata.createAnonymousAliasScopeDomain("LDS");
      for (const auto& entry : replacements_)
        scopes.push_back(metadata.createAnonymousAliasScope(domain, entry.first->getName()));
    }
    for (Instruction& instruction : instructions(function_)) {
      if (auto* load = dyn_cast<LoadInst>(&instruction)) annotate(*load, scopes);
      if (auto* store = dyn_cast<StoreInst>(&instruction)) annotate(*store, scopes);
      if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) annotate(*update, scopes);
      if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) annotate(*exchange, scopes);
    }
  }

  template <class Access>
  void annotate(Access& access, ArrayRef<Metadata*> scopes) {
    const Value* base = access.getPointerOperand();
    Align kept(Value::MaximumAlignment);
    for (unsigned step = 0; step < kMaxOffsets && isa<GEPOperator, AddrSpaceCastOperator>(base); ++step) {
      if (const auto* offset = dyn_cast<GEPOperator>(base))
        kept = std::min(kept, offset->getMaxPreservedAlignment(function_.getDataLayout()));
      base = cast<User>(base)->getOperand(0);
    }
    const auto* found = replacements_.find(base);
    if (found == replacements_.end()) return;
    access.setAlignment(std::max(access.getAlign(), std::min(kept, Align(found->second.align))));
    if (scopes.empty()) return;
    SmallVector<Metadata*> apart;
    for (const auto& [other, scope] : zip(replacements_, scopes))
      if (!may_overlap(found->second, other.second)) apart.push_back(scope);
    add_alias_scopes(access, scopes[found - replacements_.begin()], apart);
  }

  Value* for_operand(const Use& operand, Constant& constant) {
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
  Value* rebuild(Constant& constant) {
    if (const auto* found = replacements_.find(&constant); found != replacements_.end()) return found->second.address;
    if (!isa<ConstantExpr, ConstantAggregate, GlobalAlias>(constant)) return &constant;
    if (Value* known = rebuilt_.lookup(&constant)) return known;
    SmallVector<Value*> operands;
    for (const Use& operand : constant.operands()) operands.push_back(rebuild(*cast<Constant>(operand)));
    Value* result = equal(operands, constant.operand_values()) ? &constant : with_operands(constant, operands);
    return rebuilt_[&constant] = result;
  }

  Value* with_operands(Constant& constant, ArrayRef<Value*> operands) {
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

  Function& function_;
  IRBuilder<> builder_;
  Replacements replacements_;
  DenseMap<const Value*, Value*> rebuilt_, frozen_;
};

// Where a variable that callees use lies in each of their kernels.
struct CalleeAddresses {
  void add(Function& kernel, uint64_t address, uint64_t address_align) {
    by_kernel.emplace_back(&kernel, address);
    align = std::min(align, address_align);
  }

  SmallVector<std::pair<Function*, uint32_t>, 1> by_kernel;
  uint64_t align = Value::MaximumAlignment;
  // Set if the kernels disagree.
  std::optional<unsigned> column;
};

// A row for each kernel and a column for each variable. Variables that no kernel has together share a column.
class AddressTable {
 public:
  explicit AddressTable(const Usage& usage) {
    for (const KernelUsage& kernel : usage.kernels)
      if (const std::optional<uint32_t> id = id_of(*kernel.function)) next_id_ = std::max(next_id_, *id + 1);
  }

  unsigned add_column(const CalleeAddresses& addresses) {
    unsigned column = 0;
    const auto is_taken = [&](const auto& entry) {
      const std::vector<uint32_t>& row = rows_[entry.first];
      return column < row.size() && row[column] != kUnused;
    };
    while (any_of(addresses.by_kernel, is_taken)) ++column;
    for (const auto& [kernel, address] : addresses.by_kernel) {
      std::vector<uint32_t>& row = rows_[kernel];
      row.resize(std::max<size_t>(row.size(), column + 1), kUnused);
      row[column] = address;
    }
    columns_ = std::max(columns_, column + 1);
    return column;
  }

  // Numbers the kernels, keeping the numbers that earlier tables rely on, and makes the table.
  void emit(Module& module) {
    if (rows_.empty()) return;
    std::vector<uint32_t> cells;
    DenseMap<uint32_t, const Function*> owners;
    for (const auto& [kernel, row] : rows_) {
      const uint32_t id = number(*kernel);
      if (const auto [owner, is_new] = owners.try_emplace(id, kernel); !is_new)
        report_error(module.getContext(), "the kernels " + quoted(*owner->second) + " and " + quoted(*kernel) +
                                              " both have the LDS kernel id " + Twine(id) +
                                              "; link the units before lowering them");
      cells.resize(std::max(cells.size(), (size_t{id} + 1) * columns_), kUnused);
      copy(row, cells.begin() + size_t{id} * columns_);
    }
    Constant* contents = ConstantDataArray::get(module.getContext(), cells);
    table_ = new GlobalVariable(module, contents->getType(), true, GlobalValue::InternalLinkage, contents,
                                "aqlet.lds.table", nullptr, GlobalValue::NotThreadLocal, AMDGPUAS::CONSTANT_ADDRESS);
    table_->setAlignment(Align(4));
  }

  // It loads a number: alias analysis takes a pointer that comes from constant memory for a global one.
  Value* load(IRBuilder<>& builder, Value* id, unsigned column) const {
    Type* cell = builder.getInt32Ty();
    Value* place = builder.CreateInBoundsGEP(ArrayType::get(cell, columns_), table_, {id, builder.getInt32(column)});
    LoadInst* address = builder.CreateAlignedLoad(cell, place, Align(4));
    address->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
    return address;
  }

 private:
  static constexpr uint32_t kUnused = UINT32_MAX;

  static std::optional<uint32_t> id_of(const Function& kernel) {
    const MDNode* node = kernel.getMetadata(kKernelId);
    const auto* id =
        node && node->getNumOperands() == 1 ? mdconst::dyn_extract<ConstantInt>(node->getOperand(0)) : nullptr;
    return id ? std::optional<uint32_t>(id->getZExtValue()) : std::nullopt;
  }

  uint32_t number(Function& kernel) {
    if (const std::optional<uint32_t> id = id_of(kernel)) return *id;
    LLVMContext& context = kernel.getContext();
    kernel.setMetadata(
        kKernelId,
        MDNode::get(context, ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), next_id_))));
    return next_id_++;
  }

  MapVector<Function*, std::vector<uint32_t>> rows_;
  unsigned columns_ = 0;
  uint32_t next_id_ = 0;
  GlobalVariable* table_ = nullptr;
};

class ModuleRewriter {
 public:
  ModuleRewriter(Module& module, const Usage& usage)
      : module_(module), usage_(usage), addresses_(usage.variables.size()), table_(usage) {}

  void run(std::span<const Frame> frames) {
    for (size_t i = 0; i < frames.size(); ++i) rewrite_kernel(usage_.kernels[i], frames[i]);

    for (CalleeAddresses& addresses : addresses_)
      if (!all_equal(make_second_range(addresses.by_kernel))) addresses.column = table_.add_column(addresses);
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

    // PromoteAlloca appends to the frame later, and knows only of globals that the kernel's body names. The mark must
    // not look like a store, or the loads that follow it could not be scalar.
    if (!nothing_) nothing_ = module_.getOrInsertFunction("llvm.donothing", builder.getVoidTy());
    CallInst* mark = builder.CreateCall(nothing_, {}, OperandBundleDef("ExplicitUse", std::vector<Value*>{global}));
    mark->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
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
  FunctionCallee nothing_;
};

}  // namespace

void rewrite_variables(Module& module, const Usage& usage, std::span<const Frame> frames) {
  ModuleRewriter(module, usage).run(frames);
}

}  // namespace aqlet::lowering
