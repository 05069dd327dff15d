// Packs the kernarg segment: every argument at the offset that the metadata gives, and zeros everywhere else.
//
// Hidden arguments are how code object v5 learns its geometry; v4 reads the packet instead. A compiler declares all of
// them whenever it cannot prove one unused, so a declaration is no reason to refuse a launch. Those for services that
// aqlet does not offer (heap, multigrid, device enqueue) stay null, as HIP leaves most of them.
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "aqlet/plan.hpp"
#include "plan/arguments.hpp"
#include "plan/kernel_plan.hpp"
#include "plan/shape.hpp"
#include "support/access.hpp"
#include "support/bits.hpp"

namespace aqlet::plan {

// The values of the hidden arguments for which depends_on_queue() holds.
struct QueueValues {
  uint64_t queue = 0, hostcall_buffer = 0, printf_buffer = 0;
  uint32_t private_aperture = 0, lds_aperture = 0;
};

// False, with some of them stored, if an argument needs a closer look.
[[gnu::always_inline]] inline bool write_quick_arguments(const KernelPlan& plan, const ArgSource& args,
                                                         std::byte* block) {
  if (args.form != ArgSource::Form::list || args.count != plan.quick_count) return false;
  // A copy in registers: the compiler must assume that every store to the block changes `args`.
  const ArgSource list = args;
  const QuickArg* const rows = plan.quick_args.data();
  for (size_t i = 0; i < list.count; ++i) {
    const ArgView& arg = list[i];
    if ((arg.shape & rows[i].shape_mask) != rows[i].shape || (arg.bits & rows[i].low_bits) != 0) [[unlikely]]
      return false;
    store_unaligned(block + rows[i].offset, arg.bits);
  }
  return true;
}

[[gnu::always_inline]] inline void clear_block(const KernelPlan& plan, std::byte* block) {
  // Blocks are a few cache lines long, so a call to memset would cost more than the stores.
  const auto clear_line = [&](size_t offset) { std::memset(block + offset, 0, 64); };
  const size_t size = plan.block_bytes;
  clear_line(0);
  clear_line(size - 64);
  if (size <= 128) return;
  // Code object v5 has four lines of hidden arguments, so most of its blocks have five.
  clear_line(64);
  clear_line(128);
  clear_line(size - 128);
  if (size > 320) std::memset(block + 192, 0, size - 320);
}

// `block` holds zeros wherever the launch has none to write.
template <class Config>
[[gnu::always_inline]] inline void write_geometry(const KernelPlan& plan, const Config& launch, const Shape& shape,
                                                  std::byte* block) {
  using enum ArgKind;
  const auto put = [&](ArgKind kind, auto value) { store_unaligned(block + plan.offset_of(kind), value); };
  if (plan.geometry != KernelPlan::Geometry::none) {
    if (plan.geometry == KernelPlan::Geometry::usual) [[likely]] {
      std::byte* const sizes = block + plan.offset_of(hidden_block_count_x);
      for (unsigned axis = 0; axis < 3; ++axis) store_unaligned(sizes + 4 * axis, shape.full_groups[axis]);
      store_unaligned(sizes + 12, shape.block);
    } else {
      put(hidden_block_count_x, shape.full_groups[0]);
      put(hidden_block_count_y, shape.full_groups[1]);
      put(hidden_block_count_z, shape.full_groups[2]);
      put(hidden_group_size_x, axis_of(shape.block, 0));
      put(hidden_group_size_y, axis_of(shape.block, 1));
      put(hidden_group_size_z, axis_of(shape.block, 2));
    }
    put(hidden_grid_dims, uint16_t{launch.dimensions});
    put(hidden_dynamic_lds_size, shape.dynamic_lds);
  }
  if ((shape.remainder | launch.global_offset[0] | launch.global_offset[1] | launch.global_offset[2]) == 0) [[likely]]
    return;
  put(hidden_remainder_x, axis_of(shape.remainder, 0));
  put(hidden_remainder_y, axis_of(shape.remainder, 1));
  put(hidden_remainder_z, axis_of(shape.remainder, 2));
  put(hidden_global_offset_x, launch.global_offset[0]);
  put(hidden_global_offset_y, launch.global_offset[1]);
  put(hidden_global_offset_z, launch.global_offset[2]);
}

template <ArgKind Kind>
void write_queue_value(const KernelPlan& plan, auto value, std::byte* block) {
  static_assert(depends_on_queue(Kind), "KernelPlan::needs_queue would not ask for it");
  store_unaligned(block + plan.offset_of(Kind), value);
}

inline void write_queue_values(const KernelPlan& plan, const QueueValues& values, std::byte* block) {
  write_queue_value<ArgKind::hidden_queue_ptr>(plan, values.queue, block);
  write_queue_value<ArgKind::hidden_hostcall_buffer>(plan, values.hostcall_buffer, block);
  write_queue_value<ArgKind::hidden_printf_buffer>(plan, values.printf_buffer, block);
  write_queue_value<ArgKind::hidden_private_base>(plan, values.private_aperture, block);
  write_queue_value<ArgKind::hidden_shared_base>(plan, values.lds_aperture, block);
}

inline const ArgSource& source_of(const Args& args) { return detail::Access::state(args); }

struct TypedArgs {
  operator ArgSource() const { return {list.data(), list.size(), nullptr, sizeof(ArgView)}; }
  std::span<const ArgView> list;
  uint64_t signature;
};

[[gnu::always_inline]] inline bool write_quick_arguments(const KernelPlan& plan, const TypedArgs& args,
                                                         std::byte* block) {
  const size_t count = args.list.size();
  if (count != plan.quick_count || (args.signature & plan.signature_mask) != plan.signature) [[unlikely]]
    return write_quick_arguments(plan, ArgSource(args), block);
  const QuickArg* const rows = plan.quick_args.data();
  for (size_t i = 0; i < count; ++i) store_unaligned(block + rows[i].offset, args.list[i].bits);
  return true;
}

// Fills plan.block_bytes at `block`, apart from the queue's values, and adds __local blocks to the shape.
template <class Config, class Arguments>
[[gnu::always_inline]] inline void pack(const KernelPlan& plan, const Config& launch, const Arguments& args,
                                        Shape& shape, std::byte* block, std::vector<LocalBlock>* locals = nullptr) {
  clear_block(plan, block);
  if (!write_quick_arguments(plan, args, block)) [[unlikely]]
    shape.total_lds = write_any_arguments(plan, args, shape.total_lds, block, locals);
  write_geometry(plan, launch, shape, block);
}

}  // namespace aqlet::plan
