#include "plan/kernarg.hpp"

namespace aqlet::plan {
namespace {

template <ArgKind Kind>
void write_queue_value(const KernelPlan& plan, auto value, std::byte* block) {
  static_assert(depends_on_queue(Kind), "KernelPlan::needs_queue would not ask for it");
  store_unaligned(block + plan.offset_of(Kind), value);
}

}  // namespace

void write_geometry(const KernelPlan& plan, const Launch& launch, const Shape& shape, std::byte* block) {
  using enum ArgKind;
  const auto put = [&](ArgKind kind, auto value) { store_unaligned(block + plan.offset_of(kind), value); };
  put(hidden_block_count_x, shape.full_groups[0]);
  put(hidden_block_count_y, shape.full_groups[1]);
  put(hidden_block_count_z, shape.full_groups[2]);
  put(hidden_group_size_x, axis_of(shape.block, 0));
  put(hidden_group_size_y, axis_of(shape.block, 1));
  put(hidden_group_size_z, axis_of(shape.block, 2));
  put(hidden_dynamic_lds_size, shape.dynamic_lds);
  put(hidden_grid_dims, uint16_t{launch.dimensions});
  put(hidden_remainder_x, axis_of(shape.remainder, 0));
  put(hidden_remainder_y, axis_of(shape.remainder, 1));
  put(hidden_remainder_z, axis_of(shape.remainder, 2));
  put(hidden_global_offset_x, launch.global_offset[0]);
  put(hidden_global_offset_y, launch.global_offset[1]);
  put(hidden_global_offset_z, launch.global_offset[2]);
}

void write_queue_values(const KernelPlan& plan, const QueueValues& values, std::byte* block) {
  write_queue_value<ArgKind::hidden_queue_ptr>(plan, values.queue, block);
  write_queue_value<ArgKind::hidden_hostcall_buffer>(plan, values.hostcall_buffer, block);
  write_queue_value<ArgKind::hidden_printf_buffer>(plan, values.printf_buffer, block);
  write_queue_value<ArgKind::hidden_private_base>(plan, values.private_aperture, block);
  write_queue_value<ArgKind::hidden_shared_base>(plan, values.lds_aperture, block);
}

void pack(const KernelPlan& plan, const Launch& launch, const ArgSource& args, Shape& shape, std::byte* block,
          std::vector<LocalBlock>* locals) {
  write_blank(plan, block);
  if (!write_rows(plan, args, block)) shape.total_lds = write_any_arguments(plan, args, shape.total_lds, block, locals);
  write_geometry(plan, launch, shape, block);
}

}  // namespace aqlet::plan
