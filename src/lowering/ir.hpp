// What the passes need to know of AMDGPU's dialect of LLVM IR, and how they speak to the user.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/Twine.h>

#include <cstdint>
#include <optional>
#include <string>

namespace llvm {
class Argument;
class BasicBlock;
class CallBase;
class CallInst;
class Constant;
class DominatorTree;
class Function;
class GlobalVariable;
class IRBuilderBase;
class InlineAsm;
class Instruction;
class LLVMContext;
class Metadata;
class Module;
class Type;
class Use;
class Value;
}  // namespace llvm

namespace aqlet::lowering {

// Other operating systems have their own argument offsets and LDS relocations.
bool targets_amdhsa(const llvm::Module& module);

// A kernel that is defined here.
bool is_kernel(const llvm::Function& function);
bool is_graphics(const llvm::Function& function);

bool is_callee(const llvm::Use& use);

// llvm.used and its like, which the program cannot read.
bool is_bookkeeping(const llvm::GlobalVariable& global);

// A callee finds its kernel's row of an address table by this number.
constexpr llvm::StringLiteral kKernelId = "llvm.amdgcn.lds.kernel.id";
// If any function on the way has this attribute, the number never arrives, and the back end says nothing.
constexpr llvm::StringLiteral kNoKernelId = "amdgpu-no-lds-kernel-id";

// The attribute "amdgpu-lds-size": the bytes that a kernel's frame has, and the most that it may grow to.
struct FrameSize {
  uint64_t bytes = 0;
  std::optional<uint64_t> limit;
};
FrameSize frame_size(const llvm::Function& kernel);
void set_frame_size(llvm::Function& kernel, const FrameSize& size);

// Of a load, a store, an atomic, memcpy or memset.
bool is_address_operand(const llvm::Use& use);

// An intrinsic that copies from global memory or a buffer straight into LDS, and its operand that says where to.
bool is_direct_copy(const llvm::Function& function);
constexpr unsigned kCopyTarget = 1;

// How many offsets and casts to follow back from an access. Code that cannot run may hold a cycle of them.
constexpr unsigned kMaxOffsets = 32;

// Where a pointer ends up, through offsets, casts, phis and selects.
struct PointerUses {
  // Address operands.
  llvm::SmallVector<llvm::Use*> accesses;
  // Every other use.
  llvm::SmallVector<llvm::Use*> escapes;
};
PointerUses trace_uses(llvm::ArrayRef<llvm::Use*> uses);
PointerUses trace_pointer(llvm::Value& pointer);

// Adds a use of `value` that no pass removes or sees through, and that becomes no instruction.
void mark_used(llvm::IRBuilderBase& builder, llvm::Value& value);
bool is_use_mark(const llvm::Use& use);

// Gives a constant, or a kernel's argument, as a value that no analysis sees through. It costs a scalar register.
llvm::CallInst* opaque_copy(llvm::Function& function, llvm::Value& value);

// Adds to the lists that `access` has already.
void add_alias_scopes(llvm::Instruction& access, llvm::ArrayRef<llvm::Metadata*> inside,
                      llvm::ArrayRef<llvm::Metadata*> outside);

// Empty if `metadata` is no string.
llvm::StringRef text_of(const llvm::Metadata* metadata);

// The name as a programmer would write it.
std::string source_name(const llvm::Value& value);
std::string quoted(const llvm::Value& value);

// Fails the compilation. It may return first.
void report_error(llvm::LLVMContext& context, const llvm::Twine& message);

}  // namespace aqlet::lowering
