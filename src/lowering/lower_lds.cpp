// LDS lowering: gives every LDS variable an address in the frame of each kernel that can reach it.
//
//     0                     static size   rounded size = "amdgpu-lds-size"
//     | earlier runs | this run | padding | dynamic LDS, or what PromoteAlloca appends ...
//
// LLVM's own pass runs again inside code generation, whatever a plugin did. It keeps its hands off a module in which
// every variable in use has an absolute address, and then the attribute "amdgpu-lds-size" alone decides the descriptor.
// It is all or nothing: one plain variable beside an absolute one is a fatal error there. The alternative, merging a
// kernel's variables and letting LLVM place the result, cannot narrow indirect calls or tell the runtime any address.
//
// Addresses are compiled into code, so none ever moves. A later run only appends, and cannot once dynamic LDS follows.
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "lowering/copies.hpp"
#include "lowering/options.hpp"
#include "lowering/overlay.hpp"
#include "lowering/passes.hpp"
#include "lowering/record.hpp"
#include "lowering/remarks.hpp"
#include "lowering/rewrite.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// Far above any processor's LDS, whose limit the back end enforces. This one keeps the arithmetic in range.
constexpr uint64_t kLargestFrame = uint64_t{1} << 31;

bool check_initialisers(const Module& module, const Usage& usage) {
  bool fine = true;
  const auto fail = [&](const Twine& message) {
    report_error(module.getContext(), message);
    fine = false;
  };
  for (const GlobalVariable& global : module.globals()) {
    if (!global.hasInitializer() || is_bookkeeping(global)) continue;
    const auto lds = usage.index_of.find(&global);
    if (lds != usage.index_of.end() && !usage.variables[lds->second].dynamic &&
        !isa<UndefValue>(global.getInitializer()))
      fail("the LDS variable " + quoted(global) + " has an initial value, but LDS starts out undefined; " +
           "store the value in the kernel instead");
    usage.for_each_variable(*global.getInitializer(), [&](unsigned index) {
      if (const Variable& variable = usage.variables[index]; !variable.address)
        fail("the initialiser of " + quoted(global) + " holds the address of the LDS variable " +
             quoted(*variable.global) + ", which differs between kernels; take the address in a function instead");
    });
  }
  return fine;
}

Residency residency_of(const Function& kernel) {
  const abi::Processor* processor = abi::find_processor(kernel.getFnAttribute("target-cpu").getValueAsString());
  if (!processor) processor = abi::find_processor("gfx9-generic");
  const StringRef features = kernel.getFnAttribute("target-features").getValueAsString();
  const uint32_t wave_size = features.contains("+wavefrontsize64") ? 64 : processor->wave_size;
  // The smallest block that the kernel accepts is the one that LDS limits soonest.
  uint32_t block = 1;
  kernel.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString().split(',').first.getAsInteger(0, block);
  return {processor, !features.contains("+cumode"), static_cast<uint32_t>(divideCeil(std::max(block, 1U), wave_size))};
}

// What the frame holds before this run. The attribute decides: bytes that it has beyond the record are someone else's.
LdsLayout existing_layout(const KernelUsage& kernel, const Usage& usage) {
  LdsLayout layout = recorded_layout(*kernel.function).value_or(LdsLayout());
  const auto size = static_cast<uint32_t>(std::min(frame_size(*kernel.function).bytes, kLargestFrame));
  if (size > rounded_size(layout.static_size, layout.dynamic_align)) {
    layout.variables.push_back({"(reserved)", layout.static_size, size - layout.static_size, 1});
    layout.static_size = size;
  }
  for (const Reach& reach : kernel.reaches)
    if (const Variable& variable = usage.variables[reach.variable]; variable.dynamic && variable.address)
      layout.dynamic_align = std::max<uint32_t>(layout.dynamic_align, variable.align);
  return layout;
}

Frame frame_to_fill(const KernelUsage& kernel, const Usage& usage, const LdsLayout& existing, const Options& options) {
  Frame frame;
  frame.start = existing.static_size;
  frame.gap = options.red_zone;
  frame.dynamic_align = existing.dynamic_align;
  frame.residency = residency_of(*kernel.function);
  for (const Reach& reach : kernel.reaches) {
    const Variable& variable = usage.variables[reach.variable];
    if (variable.address) continue;
    if (variable.dynamic)
      frame.dynamic_align = std::max(frame.dynamic_align, variable.align);
    else
      frame.slots.push_back({reach.variable, std::min(variable.size, kLargestFrame), variable.align,
                             variable.global->hasInitializer(), reach.through_call, std::nullopt, 0});
  }
  return frame;
}

// The variable to name when a frame cannot grow: the largest new one, or else the dynamic one that is most aligned.
const Variable& culprit(const KernelUsage& kernel, const Usage& usage) {
  const auto rank = [&](const Reach& reach) {
    const Variable& variable = usage.variables[reach.variable];
    return std::tuple(!variable.address, !variable.dynamic, variable.size, variable.align);
  };
  const auto* worst = max_element(kernel.reaches, [&](const Reach& a, const Reach& b) { return rank(a) < rank(b); });
  return usage.variables[worst->variable];
}

bool check_growth(const KernelUsage& kernel, const Usage& usage, const LdsLayout& existing, const Frame& frame) {
  if (frame.slots.empty() && frame.dynamic_align == existing.dynamic_align) return true;
  const FrameSize before = frame_size(*kernel.function);
  const uint64_t size = rounded_size(frame.end, frame.dynamic_align);
  const uint64_t limit = std::min(before.limit.value_or(kLargestFrame), kLargestFrame - 1);
  std::string cause;
  if (existing.dynamic_align != 0 && (!frame.slots.empty() || size != before.bytes))
    cause = "dynamic LDS already follows its frame, at " + std::to_string(before.bytes) +
            "; add the variable before LDS is lowered";
  else if (size > limit)
    cause = "its frame would grow to " + std::to_string(size) + " bytes and may have " + std::to_string(limit) +
            "; use less LDS";
  else
    return true;
  report_error(kernel.function->getContext(), "the LDS variable " + quoted(*culprit(kernel, usage).global) +
                                                  " cannot be added to kernel " + quoted(*kernel.function) + ": " +
                                                  cause);
  return false;
}

void publish(Function& kernel, const Usage& usage, LdsLayout layout, const Frame& frame, const Overlay& overlay) {
  layout.static_size = frame.end;
  layout.dynamic_align = frame.dynamic_align;
  std::vector<std::tuple<uint64_t, std::string, const Slot*>> by_offset;
  for (const Slot& slot : frame.slots)
    by_offset.emplace_back(slot.offset, source_name(*usage.variables[slot.variable].global), &slot);
  sort(by_offset);
  // The new variables follow all the others, so the positions that marks refer to never change.
  std::vector<unsigned> positions(frame.slots.size());
  for (auto& [offset, name, slot] : by_offset) {
    positions[slot - frame.slots.data()] = layout.variables.size();
    layout.variables.push_back({std::move(name), static_cast<uint32_t>(offset), static_cast<uint32_t>(slot->size),
                                static_cast<uint32_t>(slot->align)});
  }
  record_layout(kernel, layout);
  overlay.mark_lives(kernel, [&](const Slot& slot) { return positions[&slot - frame.slots.data()]; });

  FrameSize size = frame_size(kernel);
  size.bytes = rounded_size(frame.end, frame.dynamic_align);
  // LLVM's way to say that dynamic LDS follows.
  if (frame.dynamic_align != 0) size.limit = size.bytes;
  if (size.bytes != 0 || size.limit) set_frame_size(kernel, size);
}

}  // namespace

bool lower_lds(Module& module, Stage stage, StringRef parameters) {
  if (!targets_amdhsa(module)) return false;
  const Usage usage(module);
  if (!check_initialisers(module, usage) || usage.kernels.empty()) return false;

  std::vector<Options> options;
  for (const KernelUsage& kernel : usage.kernels) {
    const std::optional<Options> chosen = read_options(*kernel.function, parameters);
    if (!chosen) return false;
    options.push_back(*chosen);
  }
  const bool assume_closed = any_of(options, [](const Options& chosen) { return chosen.assume_closed; });
  if (const std::string obstacle = obstacle_to_lowering(module, usage, stage, assume_closed); !obstacle.empty()) {
    remark_missed(usage.kernels[0].function->front().front(), "ModuleLeft",
                  "the module's LDS is not lowered here, because " + obstacle);
    return false;
  }
  if (!verify_placed(module, usage)) return false;

  std::vector<LdsLayout> existing;
  std::vector<Frame> frames;
  Overlay overlay(module, usage);
  for (const auto& [kernel, chosen] : zip(usage.kernels, options)) {
    existing.push_back(existing_layout(kernel, usage));
    frames.push_back(frame_to_fill(kernel, usage, existing.back(), chosen));
    if (chosen.overlay) overlay.find_sharers(*kernel.function, frames.back().slots);
  }
  lay_out(frames);
  for (const auto& [kernel, layout, frame] : zip(usage.kernels, existing, frames))
    if (!check_growth(kernel, usage, layout, frame)) return false;

  for (const auto& [kernel, layout, frame] : zip(usage.kernels, existing, frames)) {
    if (!kernel.reaches.empty()) explain_frame(usage, kernel, frame);
    publish(*kernel.function, usage, std::move(layout), frame, overlay);
  }
  hide_lowered_functions(module, usage);
  rewrite_variables(module, usage, frames);
  secure_copies(module, usage.calls);
  update_layout_note(module);
  return true;
}

}  // namespace aqlet::lowering
