// Which barriers order LDS accesses across a whole work-group.
//
// Hardware only counts arrivals at barriers, so two waves can pass each other at different barrier instructions. A
// barrier separates what comes before it from what comes after only if every wave runs the same sequence of them. That
// holds when none depends on a branch that differs within the work-group. LLVM's uniformity analysis cannot tell,
// because it speaks of one wave.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/PostDominators.h>

#include <vector>

#include "lowering/calls.hpp"

namespace aqlet::lowering {

// What may differ between the work-items of a work-group that all enter a function together. Borrows from it.
class Divergence {
 public:
  explicit Divergence(llvm::Function& function);

  bool varies(const llvm::Value& value) const { return varying_.contains(&value); }

  // A region is what lies between a varying branch and the block where its arms meet again. Regions that share a block
  // count as one. Outside them, all work-items take the same path.
  std::optional<unsigned> region_of(const llvm::BasicBlock& block) const;
  bool in_region(const llvm::BasicBlock& block) const { return region_of_.contains(&block); }

 private:
  struct Region {
    // It has no block if the arms never meet. Valid during construction.
    const llvm::DomTreeNode* join = nullptr;
    // The region's own number, unless a later one has taken it over.
    mutable unsigned part_of = 0;
  };

  void mark(llvm::Value& value);
  void add_region(llvm::BasicBlock& fork, const llvm::PostDominatorTree& post_dominators);

  llvm::DenseSet<const llvm::Value*> varying_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> region_of_;
  std::vector<Region> regions_;
  std::vector<llvm::Value*> pending_;
};

// The steps by which one wave's LDS accesses come to precede another's. An instruction may take several, in this order.
enum SyncStep : uint8_t { kRelease = 1, kSignal = 2, kWait = 4, kAcquire = 8 };
unsigned sync_steps(const llvm::Instruction& instruction);

// Borrows `calls`.
class Barriers {
 public:
  Barriers(llvm::Module& module, const Calls& calls);

  // A barrier or a call at which the waves may fall out of step; null if there is none.
  llvm::Instruction* first_unaligned(llvm::Function& function, const Divergence& divergence) const;

 private:
  Calls::Reaching with_barrier_, unaligned_;
};

}  // namespace aqlet::lowering
