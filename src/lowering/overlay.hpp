// Finds the variables of a kernel that are never live together.
#pragma once

#include "lowering/barriers.hpp"
#include "lowering/frames.hpp"
#include "lowering/usage.hpp"

namespace aqlet::lowering {

// Borrows the module and its usage.
class Overlay {
 public:
  Overlay(llvm::Module& module, const Usage& usage) : module_(module), usage_(usage) {}

  // Gives a Sharer to each slot that may overlap another, and drops the alias metadata that would then be false.
  void find_sharers(llvm::Function& kernel, std::vector<Slot>& slots);

 private:
  llvm::Module& module_;
  const Usage& usage_;
  // Made when a kernel first has something to share.
  std::optional<Barriers> barriers_;
};

}  // namespace aqlet::lowering
