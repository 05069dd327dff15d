// Finds the variables of a kernel that are never live together.
#pragma once

#include "lowering/barriers.hpp"
#include "lowering/frames.hpp"
#include "lowering/usage.hpp"

namespace aqlet::lowering {

// A variable whose accesses are all known. Its position among its kernel's candidates is its bit in a SharerSet.
struct Candidate {
  Slot* slot = nullptr;
  llvm::SmallVector<llvm::Use*> accesses;
  // The partners that may have lived before it.
  SharerSet earlier;
};

// Borrows the module, its usage, and the slots that it is given.
class Overlay {
 public:
  Overlay(llvm::Module& module, const Usage& usage) : module_(module), usage_(usage) {}

  // Gives a Sharer to each slot that may overlap another, and drops the alias metadata that would then be false.
  void find_sharers(llvm::Function& kernel, std::vector<Slot>& slots);

  // Once those slots have their offsets, marks the life of each that follows another in the same bytes.
  void mark_lives(llvm::Function& kernel, llvm::function_ref<unsigned(const Slot&)> position_of) const;

 private:
  llvm::Module& module_;
  const Usage& usage_;
  // Made when a kernel first has something to share.
  std::optional<Barriers> barriers_;
  llvm::DenseMap<const llvm::Function*, std::vector<Candidate>> candidates_;
};

}  // namespace aqlet::lowering
