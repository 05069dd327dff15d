// The back end checks only the variables that a kernel names itself. A fault in a callee's variable compiles silently,
// so this checks all that a kernel can reach.
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "lowering/frames.hpp"
#include "lowering/passes.hpp"
#include "lowering/record.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

class Verifier {
 public:
  Verifier(Module& module, const Usage& usage) : module_(module), usage_(usage) {}

  bool fine() const { return fine_; }

  void check_placed() {
    for (const KernelUsage& kernel : usage_.kernels) {
      const uint64_t size = frame_size(*kernel.function).bytes;
      for (const Reach& reach : kernel.reaches)
        if (const Variable& variable = usage_.variables[reach.variable]; variable.address)
          check_address(*kernel.function, size, variable);
      if (const std::optional<LdsLayout> layout = recorded_layout(*kernel.function))
        check_record(*kernel.function, size, *layout);
    }
    MapVector<StringRef, std::vector<Function*>> users;
    for (Function& function : module_)
      for (const StringRef name : recorded_uses(function)) users[name].push_back(&function);
    for (const auto& [name, callees] : users) check_compiled_in(name, callees);
  }

  void check_all_placed() {
    for (const KernelUsage& kernel : usage_.kernels)
      for (const Reach& reach : kernel.reaches)
        if (const Variable& variable = usage_.variables[reach.variable]; !variable.address)
          fail(*kernel.function, "reaches the LDS variable " + quoted(*variable.global) +
                                     ", which has no address; run aqlet-lower-lds on the closed module first");
  }

  void check_kernel_ids() {
    Function* intrinsic = module_.getFunction(kKernelId);
    if (!intrinsic) return;
    std::vector<Function*> readers;
    for (User* user : intrinsic->users())
      if (auto* call = dyn_cast<CallInst>(user)) readers.push_back(call->getFunction());
    for (const Function* function : usage_.calls.with_callers(readers)) {
      if (is_kernel(*function) && !function->getMetadata(kKernelId))
        fail(*function, "reaches a table of LDS addresses but has no !" + kKernelId + " to find its row by");
      if (function->hasFnAttribute(kNoKernelId))
        fail(*function, "is on the way to a table of LDS addresses; remove its attribute \"" + kNoKernelId + "\"");
    }
  }

 private:
  void check_address(const Function& kernel, uint64_t size, const Variable& variable) {
    const uint64_t address = *variable.address;
    const auto fail_here = [&](const Twine& cause) {
      fail(kernel,
           "reaches the LDS variable " + quoted(*variable.global) + " at " + Twine(address) + ", which " + cause);
    };
    if (address % variable.align != 0)
      fail_here("is misaligned: it needs a multiple of " + Twine(variable.align));
    else if (variable.dynamic && address != size)
      fail_here("is dynamic and so belongs at the end of the frame, but \"amdgpu-lds-size\" is " + Twine(size));
    else if (address + variable.size > size)
      fail_here("is outside the frame: it ends at " + Twine(address + variable.size) + " and \"amdgpu-lds-size\" is " +
                Twine(size));
  }

  void check_record(const Function& kernel, uint64_t size, const LdsLayout& layout) {
    const uint64_t needed = rounded_size(layout.static_size, layout.dynamic_align);
    if (size < needed || (layout.dynamic_align != 0 && size != needed))
      fail(kernel,
           "was laid out with a frame of " + Twine(needed) + " bytes, but \"amdgpu-lds-size\" is " + Twine(size));
    for (const LdsVariable& variable : layout.variables)
      if (variable.offset + variable.size > size)
        fail(kernel, "has the LDS variable '" + variable.name + "' outside the frame: it ends at " +
                         Twine(variable.offset + variable.size) + " and \"amdgpu-lds-size\" is " + Twine(size));
  }

  // A lowered callee names no variable any more, and is right only for the kernels that it was lowered with.
  void check_compiled_in(StringRef name, ArrayRef<Function*> callees) {
    for (Function* kernel : usage_.calls.with_callers(callees)) {
      if (!is_kernel(*kernel) || names_in_frame(*kernel).contains(name)) continue;
      const std::vector<Function*> reached = usage_.calls.with_callees(kernel);
      const Function* callee = *std::find_first_of(reached.begin(), reached.end(), callees.begin(), callees.end());
      fail(*kernel, "calls " + quoted(*callee) +
                        ", which was lowered for other kernels, and has no place for its LDS " + "variable '" + name +
                        "'; add the call before LDS is lowered");
    }
  }

  const StringSet<>& names_in_frame(const Function& kernel) {
    const auto [entry, is_new] = names_.try_emplace(&kernel);
    if (!is_new) return entry->second;
    const LdsLayout layout = recorded_layout(kernel).value_or(LdsLayout());
    for (const LdsVariable& variable : layout.variables) entry->second.insert(variable.name);
    if (layout.dynamic_align != 0) entry->second.insert(kDynamicName);
    return entry->second;
  }

  void fail(const Function& function, const Twine& message) {
    report_error(module_.getContext(),
                 (is_kernel(function) ? "kernel " : "function ") + quoted(function) + " " + message);
    fine_ = false;
  }

  Module& module_;
  const Usage& usage_;
  DenseMap<const Function*, StringSet<>> names_;
  bool fine_ = true;
};

}  // namespace

bool verify_placed(Module& module, const Usage& usage) {
  Verifier verifier(module, usage);
  verifier.check_placed();
  return verifier.fine();
}

void verify_lds(Module& module) {
  if (!targets_amdhsa(module)) return;
  const Usage usage(module);
  Verifier verifier(module, usage);
  verifier.check_all_placed();
  verifier.check_placed();
  verifier.check_kernel_ids();
}

}  // namespace aqlet::lowering
