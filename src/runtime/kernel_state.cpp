#include "runtime/kernel_state.hpp"

#include "abi/target.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

plan::Limits limits_of(const runtime::Context& device) {
  const DeviceInfo& info = device.driver->info();
  return {&abi::processor_of(info.target), info.max_lds, device.kernarg_line};
}

}  // namespace

KernelState::KernelState(const KernelInfo& info, uint64_t descriptor, const runtime::Context& device,
                         const runtime::LoadedCode& loaded, const CodeObject& code_object)
    : plan(info, limits_of(device)),
      kernel_object(descriptor),
      context(&device),
      code(&loaded),
      object(&code_object),
      prints(plan.declares(ArgKind::hidden_printf_buffer)) {
  if (plan.declares(ArgKind::hidden_hostcall_buffer)) hostcall = runtime::hostcall_protocol_of(code_object);
  // The launch needs more than one packet, so it must not take the quick way past RingSpace::make_room.
  if (prints) plan.ring_bytes = plan::kBeyondAnyRing;
}

void refuse_foreign(const KernelState& kernel, const runtime::Context& device) {
  throw make_error(Errc::invalid_argument,
                   "kernel '{kernel}' was loaded on another device ({loaded_on}) than this one ({device}); load its "
                   "file on this device too",
                   {{"kernel", kernel.plan.info.name},
                    {"loaded_on", kernel.context->driver->info().name},
                    {"device", device.driver->info().name}});
}

}  // namespace aqlet::detail
