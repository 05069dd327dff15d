#include "lowering/address_table.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace aqlet::lowering {

using namespace llvm;

namespace {

constexpr uint32_t kUnused = UINT32_MAX;

std::optional<uint32_t> id_of(const Function& kernel) {
  const MDNode* node = kernel.getMetadata(kKernelId);
  const auto* id =
      node && node->getNumOperands() == 1 ? mdconst::dyn_extract<ConstantInt>(node->getOperand(0)) : nullptr;
  return id ? std::optional<uint32_t>(id->getZExtValue()) : std::nullopt;
}

}  // namespace

AddressTable::AddressTable(const Usage& usage) {
  for (const KernelUsage& kernel : usage.kernels)
    if (const std::optional<uint32_t> id = id_of(*kernel.function)) next_id_ = std::max(next_id_, *id + 1);
}

unsigned AddressTable::add_column(const Column& addresses) {
  unsigned column = 0;
  const auto is_taken = [&](const auto& entry) {
    const std::vector<uint32_t>& row = rows_[entry.first];
    return column < row.size() && row[column] != kUnused;
  };
  while (any_of(addresses, is_taken)) ++column;
  for (const auto& [kernel, address] : addresses) {
    std::vector<uint32_t>& row = rows_[kernel];
    row.resize(std::max<size_t>(row.size(), column + 1), kUnused);
    row[column] = address;
  }
  columns_ = std::max(columns_, column + 1);
  return column;
}

void AddressTable::emit(Module& module) {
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

Value* AddressTable::load(IRBuilder<>& builder, Value* id, unsigned column) const {
  Type* cell = builder.getInt32Ty();
  Value* place = builder.CreateInBoundsGEP(ArrayType::get(cell, columns_), table_, {id, builder.getInt32(column)});
  LoadInst* address = builder.CreateAlignedLoad(cell, place, Align(4));
  address->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  return address;
}

uint32_t AddressTable::number(Function& kernel) {
  if (const std::optional<uint32_t> id = id_of(kernel)) return *id;
  LLVMContext& context = kernel.getContext();
  kernel.setMetadata(
      kKernelId, MDNode::get(context, ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), next_id_))));
  return next_id_++;
}

}  // namespace aqlet::lowering
