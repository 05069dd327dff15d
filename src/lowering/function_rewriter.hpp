// Puts addresses in place of the LDS variables that one function names.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "lowering/frames.hpp"
#include "lowering/usage.hpp"

namespace aqlet::lowering {

// What stands for a variable in one function.
struct Replacement {
  llvm::Value* address = nullptr;
  uint64_t align = 1;
  bool dynamic = false;
  // Borrowed; only in a kernel.
  const Slot* slot = nullptr;
};

// Borrows the function. New instructions go to the start of its entry block, where they dominate every use.
class FunctionRewriter {
 public:
  explicit FunctionRewriter(llvm::Function& function)
      : function_(function), builder_(&function.getEntryBlock(), function.getEntryBlock().begin()) {}

  llvm::IRBuilder<>& builder() { return builder_; }
  void replace(const Variable& variable, const Replacement& replacement) {
    replacements_[variable.global] = replacement;
  }

  void run(llvm::ArrayRef<Mention> mentions);

 private:
  void annotate_accesses();
  void annotate(llvm::Instruction& access, const llvm::Value* address, llvm::ArrayRef<llvm::Metadata*> scopes);

  llvm::Value* for_operand(const llvm::Use& operand, llvm::Constant& constant);
  llvm::Value* rebuild(llvm::Constant& constant);
  llvm::Value* with_operands(llvm::Constant& constant, llvm::ArrayRef<llvm::Value*> operands);

  llvm::Function& function_;
  llvm::IRBuilder<> builder_;
  llvm::SmallMapVector<const llvm::Value*, Replacement, 4> replacements_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> rebuilt_, frozen_;
};

}  // namespace aqlet::lowering
