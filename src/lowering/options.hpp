// The plugin's switches.
//
// They are not llvm::cl options: lld reads its command line before it loads a plugin, and clang's HIP driver hands
// every -mllvm flag to lld. One list of words is read from three places instead.
#pragma once

#include <llvm/Support/CommandLine.h>

#include "lowering/ir.hpp"

namespace aqlet::lowering {

struct Options {
  bool overlay = true;
  // The gap after each variable.
  uint32_t red_zone = 0;
  bool lower_noalias = false;
  // No more IR will be linked with the module.
  bool assume_closed = false;
};

// Combines the pass's `parameters`, the kernel's attribute "aqlet-lower" and the environment's AQLET_LOWER.
// Reports an error and returns nothing if a word is not understood.
std::optional<Options> read_options(const llvm::Function& kernel, llvm::StringRef parameters);

// The value of one of LLVM's own command-line options, which has type T; T() if this version lacks it.
template <class T, bool kHasExternalStorage = false>
T llvm_option(llvm::StringRef name) {
  const llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
  return option ? static_cast<const llvm::cl::opt<T, kHasExternalStorage>*>(option)->getValue() : T();
}

inline bool is_llvm_option_given(llvm::StringRef name) {
  const llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
  return option && option->getNumOccurrences() > 0;
}

}  // namespace aqlet::lowering
