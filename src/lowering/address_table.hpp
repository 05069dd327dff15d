// The table from which a callee reads the address of a variable that its kernels have in different places.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "lowering/usage.hpp"

namespace aqlet::lowering {

// A variable's address in each kernel that has it.
using Column = llvm::SmallVector<std::pair<llvm::Function*, uint32_t>, 1>;

// A row for each kernel and a column for each variable. Variables that no kernel has together share a column.
// Borrows the kernels.
class AddressTable {
 public:
  explicit AddressTable(const Usage& usage);

  // Returns the column's number.
  unsigned add_column(const Column& addresses);

  // Numbers the kernels, keeping the numbers that earlier tables rely on, and makes the table.
  void emit(llvm::Module& module);

  // After emit(). It loads a number: alias analysis takes a pointer that comes from constant memory for a global one.
  llvm::Value* load(llvm::IRBuilder<>& builder, llvm::Value* id, unsigned column) const;

 private:
  uint32_t number(llvm::Function& kernel);

  llvm::MapVector<llvm::Function*, std::vector<uint32_t>> rows_;
  unsigned columns_ = 0;
  uint32_t next_id_ = 0;
  llvm::GlobalVariable* table_ = nullptr;
};

}  // namespace aqlet::lowering
