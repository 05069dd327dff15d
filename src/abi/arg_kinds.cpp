#include "abi/arg_kinds.hpp"

#include <algorithm>

namespace aqlet {
namespace {

struct KindRow {
  ArgKind kind;
  std::string_view name;
  uint32_t size;
};

constexpr KindRow kKinds[] = {
    {ArgKind::by_value, "by_value", 0},
    {ArgKind::global_buffer, "global_buffer", 0},
    {ArgKind::dynamic_shared_pointer, "dynamic_shared_pointer", 4},
    {ArgKind::image, "image", 0},
    {ArgKind::sampler, "sampler", 0},
    {ArgKind::pipe, "pipe", 0},
    {ArgKind::queue, "queue", 0},
    {ArgKind::hidden_none, "hidden_none", 0},
    {ArgKind::hidden_block_count_x, "hidden_block_count_x", 4},
    {ArgKind::hidden_block_count_y, "hidden_block_count_y", 4},
    {ArgKind::hidden_block_count_z, "hidden_block_count_z", 4},
    {ArgKind::hidden_group_size_x, "hidden_group_size_x", 2},
    {ArgKind::hidden_group_size_y, "hidden_group_size_y", 2},
    {ArgKind::hidden_group_size_z, "hidden_group_size_z", 2},
    {ArgKind::hidden_remainder_x, "hidden_remainder_x", 2},
    {ArgKind::hidden_remainder_y, "hidden_remainder_y", 2},
    {ArgKind::hidden_remainder_z, "hidden_remainder_z", 2},
    {ArgKind::hidden_global_offset_x, "hidden_global_offset_x", 8},
    {ArgKind::hidden_global_offset_y, "hidden_global_offset_y", 8},
    {ArgKind::hidden_global_offset_z, "hidden_global_offset_z", 8},
    {ArgKind::hidden_grid_dims, "hidden_grid_dims", 2},
    {ArgKind::hidden_printf_buffer, "hidden_printf_buffer", 8},
    {ArgKind::hidden_hostcall_buffer, "hidden_hostcall_buffer", 8},
    {ArgKind::hidden_multigrid_sync_arg, "hidden_multigrid_sync_arg", 8},
    {ArgKind::hidden_heap_v1, "hidden_heap_v1", 8},
    {ArgKind::hidden_default_queue, "hidden_default_queue", 8},
    {ArgKind::hidden_completion_action, "hidden_completion_action", 8},
    {ArgKind::hidden_dynamic_lds_size, "hidden_dynamic_lds_size", 4},
    {ArgKind::hidden_private_base, "hidden_private_base", 4},
    {ArgKind::hidden_shared_base, "hidden_shared_base", 4},
    {ArgKind::hidden_queue_ptr, "hidden_queue_ptr", 8},
    {ArgKind::hidden_triton_scratch, "hidden_triton_scratch", 8},
};
constexpr KindRow kUnknown{ArgKind::unknown, "unknown", 0};

const KindRow& row_of(ArgKind kind) {
  for (const KindRow& row : kKinds)
    if (row.kind == kind) return row;
  return kUnknown;
}

}  // namespace

std::string_view to_string(ArgKind kind) noexcept { return row_of(kind).name; }

namespace abi {

ArgKind parse_arg_kind(std::string_view name) noexcept {
  for (const KindRow& row : kKinds)
    if (row.name == name) return row.kind;
  return ArgKind::unknown;
}

uint32_t fixed_size(ArgKind kind) noexcept { return row_of(kind).size; }

uint64_t kernarg_extent(const KernelInfo& kernel) noexcept {
  uint64_t end = kernel.kernarg_size;
  for (const ArgInfo& arg : kernel.args) end = std::max(end, uint64_t{arg.offset} + arg.size);
  return end;
}

}  // namespace abi
}  // namespace aqlet
