// The LDS variables of a module: which function names each, and which kernels can reach it.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "lowering/calls.hpp"

namespace aqlet::lowering {

struct Variable {
  llvm::GlobalVariable* global = nullptr;
  uint64_t size = 0;
  uint64_t align = 1;
  // To the back end, any variable of size zero is.
  bool dynamic = false;
  // Set if something has placed it already.
  std::optional<uint64_t> address;
};

// An operand that is a variable, or a constant built from one. Variables are indices into Usage::variables.
struct Mention {
  llvm::Use* operand = nullptr;
  unsigned variable = 0;
};

struct FunctionUsage {
  // In program order.
  llvm::SmallVector<Mention, 2> mentions;
  bool reached_by_kernel = false;
};

struct Reach {
  unsigned variable = 0;
  bool through_call = false;
};

struct KernelUsage {
  llvm::Function* function = nullptr;
  // Each variable once: those that the kernel names, in program order, and then the others.
  llvm::SmallVector<Reach> reaches;
};

// Borrows from the module. Lists follow the module's order, so nothing derived from them varies between runs.
struct Usage {
  explicit Usage(llvm::Module& module);

  void for_each_variable(const llvm::Constant& constant, llvm::function_ref<void(unsigned)> visit) const;

  llvm::ArrayRef<Mention> mentions_in(llvm::Function& function) const;

  // Those that name a variable that has no address yet, kernels included.
  std::vector<llvm::Function*> functions_to_lower() const;

  Calls calls;
  std::vector<Variable> variables;
  llvm::DenseMap<const llvm::Value*, unsigned> index_of;
  // Only those that name a variable.
  llvm::MapVector<llvm::Function*, FunctionUsage> functions;
  std::vector<KernelUsage> kernels;
};

// On gfx1250 these look like LDS variables, but their addresses are the numbers of barriers.
bool is_named_barrier(const llvm::GlobalVariable& global);

}  // namespace aqlet::lowering
