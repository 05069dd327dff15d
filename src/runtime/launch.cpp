// The launches that the caller's own code does not finish.
#include "runtime/queue_core.hpp"

namespace aqlet::detail {
namespace {

void learn(const KernelState& kernel, const ArgLayout& layout, const ArgView* args) {
  const uint64_t known = layout.hash + (kernel.plan.has_promises ? QuickKernel::kWithPromises : 0);
  std::atomic<uint64_t>& place = kernel.layouts[layout.hash % kernel.layouts.size()];
  if (!layout.offsets || layout.count != kernel.row_count || place.load(std::memory_order_relaxed) == known) return;
  for (size_t i = 0; i < layout.count; ++i)
    if (!kernel.rows[i].takes(args[i]) || kernel.rows[i].offset != layout.offsets[i]) return;
  place.store(known, std::memory_order_relaxed);
}

bool launch_list(QueueCore& queue, const KernelState& kernel, const UsualLaunch& config, const ArgSource& args,
                 LaunchMode mode) {
  return queue.launch_quickly(kernel, config, mode, [&](std::byte* block) {
    return plan::write_rows(kernel.plan, args, block);
  }) || queue.launch_slowly(kernel, config, args, mode);
}

}  // namespace

bool prepare_block(QuickQueue& queue, const QuickKernel& kernel) noexcept try {
  if (kernel.device != queue.device) return false;
  queue.core->submitter().prepare_block(static_cast<const KernelState&>(kernel));
  return true;
} catch (const std::exception&) {
  return false;
}

void publish_carefully(QuickQueue& queue, uint32_t header, LaunchMode mode) noexcept {
  runtime::Submitter& submitter = queue.core->submitter();
  submitter.publish_last_dispatch(header);
  if (mode != LaunchMode::defer_doorbell) submitter.packets.ring();
}

bool launch_usual(QuickQueue& queue, const Kernel& kernel, const UsualLaunch& config, const ArgView* args,
                  const ArgLayout& layout, LaunchMode mode) {
  const KernelState& state = *Access::state(kernel);
  learn(state, layout, args);
  return launch_list(*queue.core, state, config, {args, layout.count, nullptr, sizeof(ArgView)}, mode);
}

bool launch_any(QuickQueue& queue, const Kernel& kernel, const Launch& config, const Args& args, LaunchMode mode) {
  const KernelState& state = *Access::state(kernel);
  const ArgSource& source = plan::source_of(args);
  return UsualLaunch::holds(config) ? launch_list(*queue.core, state, UsualLaunch::of(config), source, mode)
                                    : queue.core->launch_slowly(state, config, source, mode);
}

void refuse_number(const Kernel& kernel, size_t index, ArgView value) {
  plan::refuse_number(Access::state(kernel)->plan, index, value);
}

}  // namespace aqlet::detail
