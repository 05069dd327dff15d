// What stands behind a Kernel. Immutable; its module owns it, and all that it points to.
#pragma once

#include <cstdint>

#include "plan/kernel_plan.hpp"
#include "runtime/context.hpp"
#include "runtime/services/hostcall.hpp"

namespace aqlet::detail {

struct KernelState : QuickKernel {
  KernelState(const KernelInfo& info, uint64_t descriptor, const runtime::Context& owner,
              const runtime::LoadedCode& loaded, const CodeObject& code_object,
              std::optional<std::span<const ArgType>> stated);

  plan::KernelPlan plan;
  const runtime::Context* context;
  const runtime::LoadedCode* code;
  const CodeObject* object;
  // Empty unless the kernel declares the hostcall buffer.
  std::optional<runtime::HostcallProtocol> hostcall;
  // The kernel declares the buffer of buffered printf, which the host must empty after each launch.
  bool prints;
  // A launch takes one packet, and a block that may start at any line.
  bool is_simple;
};

[[noreturn, gnu::cold]] void refuse_foreign(const KernelState& kernel, const runtime::Context& device);
inline void require_same_device(const KernelState& kernel, const runtime::Context& device) {
  if (kernel.context != &device) [[unlikely]]
    refuse_foreign(kernel, device);
}

}  // namespace aqlet::detail
