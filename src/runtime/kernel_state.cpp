#include "runtime/kernel_state.hpp"

#include "abi/target.hpp"
#include "plan/shape.hpp"
#include "runtime/queue/block_tag.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

plan::Limits limits_of(const runtime::Context& device) {
  const DeviceInfo& info = device.driver->info();
  return {&abi::processor_of(info.target), info.max_lds, device.kernarg_line};
}

}  // namespace

KernelState::KernelState(const KernelInfo& info, uint64_t descriptor, const runtime::Context& owner,
                         const runtime::LoadedCode& loaded, const CodeObject& code_object,
                         std::optional<std::span<const ArgType>> stated)
    : plan(info, limits_of(owner), declared_args(info), stated),
      context(&owner),
      code(&loaded),
      object(&code_object),
      prints(plan.declares(ArgKind::hidden_printf_buffer)) {
  if (plan.declares(ArgKind::hidden_hostcall_buffer)) hostcall = runtime::hostcall_protocol_of(code_object);

  device = &owner, tag = runtime::take_tags(1), kernel_object = descriptor;
  block_bytes = plan.padded_bytes, rows = plan.rows.data(), row_count = plan.row_count;
  if (plan.geometry == plan::KernelPlan::Geometry::usual) {
    sizes_offset = plan.offset_of(ArgKind::hidden_block_count_x);
    if (plan.declares(ArgKind::hidden_dynamic_lds_size))
      sizes_offset = ~sizes_offset, lds_offset = plan.offset_of(ArgKind::hidden_dynamic_lds_size);
  }
  is_simple = !prints && plan.block_align == owner.kernarg_line;
  if (is_simple && plan.geometry != plan::KernelPlan::Geometry::scattered) plan::set_quick_bounds(plan, *this);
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
