// Who can call whom.
//
// An indirect call has the targets that flow to it through selects, phis, arguments, results, tables and local
// variables. A pointer from anywhere else may be any function of the call's signature whose address has escaped.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <map>
#include <vector>

#include "lowering/ir.hpp"

namespace aqlet::lowering {

// Borrows the module's functions, and describes the calls that it had at construction.
class Calls {
 public:
  explicit Calls(llvm::Module& module);

  // No intrinsic is among them.
  llvm::SmallVector<llvm::Function*> targets(llvm::CallBase& call) const;

  // `functions`, and every function that can reach one of them. The time is in proportion to the answer.
  std::vector<llvm::Function*> with_callers(llvm::ArrayRef<llvm::Function*> functions) const;

 private:
  // Stands for a function, or for a group of escaped functions, which keeps the number of edges linear.
  struct Node {
    llvm::Function* function = nullptr;
    std::vector<llvm::Function*> members;
    llvm::SmallVector<unsigned, 2> callers;
    mutable unsigned last_walk = 0;
  };

  void join_group(const std::vector<llvm::Type*>& signature, llvm::Function& function);
  llvm::SmallVector<unsigned> target_nodes(llvm::CallBase& call) const;

  std::vector<Node> nodes_;
  llvm::DenseMap<const llvm::Function*, unsigned> node_of_;
  // By signature. The empty signature has every escaped function.
  std::map<std::vector<llvm::Type*>, unsigned> groups_;
  mutable unsigned walks_ = 0;
};

}  // namespace aqlet::lowering
