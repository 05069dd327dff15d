#include "lowering/remarks.hpp"

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

namespace aqlet::lowering {

using namespace llvm;

namespace {

constexpr const char* kRemarkPass = "aqlet-lower-lds";
using Field = DiagnosticInfoOptimizationBase::Argument;

// The shortest chain of calls from a kernel to each variable.
class Routes {
 public:
  Routes(const Usage& usage, Function& kernel) {
    entered_by_[&kernel] = nullptr;
    for (size_t i = 0; i < entered_by_.size(); ++i) {
      Function* function = entered_by_.begin()[i].first;
      for (const Mention& mention : usage.mentions_in(*function))
        first_use_.try_emplace(mention.variable, cast<Instruction>(mention.operand->getUser()));
      for (Instruction& instruction : instructions(*function))
        if (auto* call = dyn_cast<CallBase>(&instruction))
          for (Function* target : usage.calls.targets(*call)) entered_by_.insert({target, call});
    }
  }

  // A remark that is placed at the kernel's own call or access, and names the variable and the way to it.
  OptimizationRemarkAnalysis begin_remark(StringRef name, const Function& kernel, const Variable& variable,
                                          unsigned index) const {
    // No route is known through a function that is defined elsewhere.
    Instruction* place = first_use_.lookup(index);
    std::string route = place ? "" : " -> ...";
    while (place && place->getFunction() != &kernel) {
      CallBase* call = entered_by_.lookup(place->getFunction());
      route.insert(0, " -> " + source_name(*place->getFunction()) + (call->isIndirectCall() ? " (indirect)" : ""));
      place = call;
    }
    OptimizationRemarkAnalysis remark(kRemarkPass, name, place ? place : &kernel.front().front());
    remark << "'" << Field("Variable", source_name(*variable.global)) << "', "
           << (route.empty() ? "used by " : "reached by ") << Field("Calls", source_name(kernel) + route) << ": ";
    return remark;
  }

 private:
  MapVector<Function*, CallBase*> entered_by_;
  DenseMap<unsigned, Instruction*> first_use_;
};

void explain_total(const Function& kernel, const Frame& frame) {
  OptimizationRemarkAnalysis remark(kRemarkPass, "Frame", &kernel);
  remark << "kernel '" << Field("Kernel", source_name(kernel)) << "' has " << Field("StaticBytes", frame.end)
         << " bytes of static LDS";
  uint64_t declared = frame.start;
  for (const Slot& slot : frame.slots) declared += slot.size;
  if (declared != frame.end) remark << " for " << Field("DeclaredBytes", declared) << " bytes of variables";
  if (frame.dynamic_align != 0)
    remark << "; dynamic LDS follows at " << Field("DynamicBase", rounded_size(frame.end, frame.dynamic_align));
  kernel.getContext().diagnose(remark);
}

}  // namespace

void remark_missed(const Instruction& place, StringRef name, const std::string& text) {
  OptimizationRemarkMissed remark(kRemarkPass, name, &place);
  place.getContext().diagnose(remark << text);
}

void explain_frame(const Usage& usage, const KernelUsage& kernel, const Frame& frame) {
  Function& function = *kernel.function;
  LLVMContext& context = function.getContext();
  if (!context.getLLVMRemarkStreamer() && !context.getDiagHandlerPtr()->isAnalysisRemarkEnabled(kRemarkPass)) return;

  explain_total(function, frame);
  const Routes routes(usage, function);
  for (const Slot& slot : frame.slots) {
    auto remark = routes.begin_remark("Variable", function, usage.variables[slot.variable], slot.variable);
    remark << Field("Bytes", slot.size) << " bytes at " << Field("Offset", slot.offset) << ", aligned to "
           << Field("Alignment", slot.align);
    for (const Slot& other : frame.slots)
      if (&other != &slot && overlap(slot, other))
        remark << ", shared with '" << Field("SharedWith", source_name(*usage.variables[other.variable].global)) << "'";
    context.diagnose(remark);
  }
  for (const Reach& reach : kernel.reaches) {
    const Variable& variable = usage.variables[reach.variable];
    if (!variable.dynamic || variable.address) continue;
    auto remark = routes.begin_remark("DynamicVariable", function, variable, reach.variable);
    context.diagnose(remark << "dynamic, aligned to " << Field("Alignment", variable.align));
  }
}

}  // namespace aqlet::lowering
