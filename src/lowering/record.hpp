// What the plugin remembers of a kernel: as metadata for its own later runs, and as ELF notes for the runtime.
#pragma once

#include <vector>

#include "abi/layout_note.hpp"
#include "abi/record_notes.hpp"
#include "lowering/ir.hpp"

namespace aqlet::lowering {

std::optional<LdsLayout> recorded_layout(const llvm::Function& kernel);
void record_layout(llvm::Function& kernel, const LdsLayout& layout);

// Makes the module's one layout note agree with the records of its kernels.
void update_layout_note(llvm::Module& module);

bool has_argument_record(const llvm::Function& kernel);
void record_arguments(llvm::Function& kernel, const std::vector<abi::ArgumentRecord>& arguments);
void update_argument_note(llvm::Module& module);

// The static variables whose addresses are compiled into a callee, by their names in the records. A callee that has the
// address of dynamic LDS has kDynamicName among them.
constexpr llvm::StringLiteral kDynamicName = "(dynamic)";
llvm::SmallVector<llvm::StringRef> recorded_uses(const llvm::Function& callee);
void record_uses(llvm::Function& callee, llvm::ArrayRef<std::string> names);

}  // namespace aqlet::lowering
