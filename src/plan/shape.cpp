#include "plan/shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/error.hpp"

namespace aqlet::plan {
namespace {

constexpr std::string_view kAxes[] = {"x", "y", "z"};

std::array<uint64_t, 3> axes_of(const Dim3& size) { return {size.x, size.y, size.z}; }
std::string text_of(const std::array<uint64_t, 3>& size) { return fmt::format("{}", fmt::join(size, "x")); }
bool given(const Dim3& size) { return size != Dim3(); }

uint64_t product(uint64_t a, uint64_t b) { return b == 0 ? 0 : detail::saturating_product(a, b); }

[[noreturn]] void refuse(const KernelPlan& plan, Errc code, std::string_view pattern, std::vector<Field> fields = {}) {
  fields.emplace_back("kernel", plan.info.name);
  fields.emplace_back("target", plan.limits.processor->name);
  throw make_error(code, pattern, std::move(fields));
}

[[noreturn]] void refuse_both_or_neither(const KernelPlan& plan, const Launch& launch) {
  refuse(plan, Errc::grid_limit, "kernel '{kernel}' needs its grid either in groups or in items, and was given {given}",
         {{"given", given(launch.items) ? "both" : "neither"}});
}

void check_axis(const KernelPlan& plan, unsigned axis, uint64_t groups, uint64_t items, uint64_t block) {
  if (items == 0)
    refuse(plan, Errc::grid_limit,
           "kernel '{kernel}' was given an empty grid: axis {axis} is 0; skip the launch, or use at least 1",
           {{"axis", kAxes[axis]}});
  if (items > UINT32_MAX)
    refuse(plan, Errc::grid_limit,
           "kernel '{kernel}' has {items} work-items on axis {axis} ({groups} groups of {block}), but a packet holds "
           "{limit}; use at most {max_groups} groups on that axis",
           {{"axis", kAxes[axis]},
            {"items", items},
            {"groups", groups},
            {"block", block},
            {"limit", UINT32_MAX},
            {"max_groups", UINT32_MAX / block}});
  if (groups <= plan.max_groups[axis]) return;
  const std::vector<Field> fields = {{"axis", kAxes[axis]}, {"groups", groups}, {"limit", plan.max_groups[axis]}};
  if (plan.max_groups[axis] != plan.info.max_groups[axis])
    refuse(plan, Errc::grid_limit,
           "kernel '{kernel}' was given {groups} groups on axis {axis}, but {target} allows {limit} there, because "
           "its IDs have 16 bits; use fewer, or put the long axis on x",
           fields);
  refuse(plan, Errc::grid_limit,
         "kernel '{kernel}' was compiled for at most {limit} groups on axis {axis} and was given {groups}; use "
         "fewer, or change its amdgpu_max_num_work_groups attribute",
         fields);
}

void check_groups(const KernelPlan& plan, const Launch& launch, uint64_t block) {
  if (!given(launch.groups)) refuse_both_or_neither(plan, launch);
  const std::array<uint64_t, 3> groups = axes_of(launch.groups);
  for (unsigned axis = 0; axis < 3; ++axis)
    check_axis(plan, axis, groups[axis], product(groups[axis], axis_of(block, axis)), axis_of(block, axis));
}

[[noreturn]] void refuse_grid(const KernelPlan& plan, const Launch& launch, uint64_t block) {
  check_groups(plan, launch, block);
  refuse_both_or_neither(plan, launch);
}

struct Grid {
  uint32_t items[3], full_groups[3];
  uint64_t remainder;
};

Grid grid_of_items(const KernelPlan& plan, const Launch& launch, uint64_t block) {
  if (given(launch.groups)) refuse_both_or_neither(plan, launch);
  const std::array<uint64_t, 3> items = axes_of(launch.items);
  Grid grid{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint64_t size = axis_of(block, axis), remainder = items[axis] % size;
    check_axis(plan, axis, ceil_div(items[axis], size), items[axis], size);
    if (remainder != 0 && plan.info.uniform_groups)
      refuse(
          plan, Errc::non_uniform_grid,
          "kernel '{kernel}' was compiled for whole work-groups, but {items} work-items on axis {axis} are no "
          "multiple of {block}; launch {rounded} and check the index, or compile with -fno-offload-uniform-block",
          {{"axis", kAxes[axis]}, {"items", items[axis]}, {"block", size}, {"rounded", round_up(items[axis], size)}});
    grid.items[axis] = static_cast<uint32_t>(items[axis]);
    grid.full_groups[axis] = static_cast<uint32_t>(items[axis] / size);
    grid.remainder |= remainder << 16 * axis;
  }
  return grid;
}

void check_dimensions(const KernelPlan& plan, const Launch& launch) {
  const auto required = plan.info.required_block;
  const bool uses_y = launch.groups.y > 1 || launch.items.y > 1 || launch.block.y > 1 || required[1] > 1;
  const bool uses_z = launch.groups.z > 1 || launch.items.z > 1 || launch.block.z > 1 || required[2] > 1;
  const unsigned used = uses_z ? 3 : uses_y ? 2 : 1;
  if (launch.dimensions < used || launch.dimensions > 3)
    refuse(plan, Errc::grid_limit,
           "kernel '{kernel}' was given {dimensions} dimensions for a grid that uses {used}; give from {used} to 3",
           {{"dimensions", unsigned{launch.dimensions}}, {"used", used}});
}

[[noreturn]] void refuse_dynamic_lds(const KernelPlan& plan, const DynamicLds& lds) {
  const uint32_t required = plan.info.required_lds;
  if (!lds.given()) {
    if (plan.info.lacks_side_files)
      refuse(plan, Errc::lds_missing,
             "kernel '{kernel}' is Triton's, and neither the launch nor a side file gives its LDS; put Triton's "
             "NAME.json beside NAME.hsaco, or give that file's \"shared\" as the size");
    refuse(plan, Errc::lds_missing,
           "kernel '{kernel}' uses dynamic LDS (extern __shared__), and the launch gives no size for it; give one, or "
           "0 if this launch touches none");
  }
  if (lds.bytes < required)
    refuse(plan, Errc::lds_missing,
           "kernel '{kernel}' needs {required} bytes of dynamic LDS by its side files and was given {dynamic}; leave "
           "the size out",
           {{"required", required}, {"dynamic", lds.bytes}});
  if (!std::has_single_bit(lds.align))
    refuse(plan, Errc::lds_alignment,
           "kernel '{kernel}' was given an LDS alignment of {alignment}, which is not a power of two",
           {{"alignment", lds.align}});
  refuse(plan, Errc::lds_alignment,
         "kernel '{kernel}' has its dynamic LDS at offset {dynamic_base}, which is misaligned for elements that "
         "need {alignment}; the base is compiled in, so declare the extern __shared__ array with alignas({alignment})",
         {{"dynamic_base", plan.dynamic_base}, {"alignment", lds.align}});
}

uint32_t unusual_private_size(const KernelPlan& plan, uint32_t stack) {
  // A kernel with no frame at all has no scratch set up, and could not use a stack.
  const uint64_t total =
      stack == 0 || plan.private_size == 0 ? plan.private_size : plan.info.private_size + align_up(stack, 4);
  if (total > plan.max_private) refuse_private(plan, total);
  return static_cast<uint32_t>(total);
}

}  // namespace

Shape shape_of(const KernelPlan& plan, const Launch& launch) {
  Shape shape;
  uint64_t x = launch.block.x, y = launch.block.y, z = launch.block.z;
  // Subtracting one makes zero huge, so one comparison checks both ends of a range.
  if (((x - 1) | (y - 1) | (z - 1)) >= abi::kMaxBlockSize) [[unlikely]] {
    if ((x | y | z) != 0 || !plan.has_default_block) refuse_block(plan, launch.block);
    x = plan.info.required_block[0], y = plan.info.required_block[1], z = plan.info.required_block[2];
  }
  shape.block = pack_block(x, y, z);
  if (x * y * z > plan.max_block_size || (plan.required_block != 0 && plan.required_block != shape.block)) [[unlikely]]
    refuse_block(plan, launch.block);

  if ((launch.items.x | launch.items.y | launch.items.z) == 0) [[likely]] {
    const Dim3& groups = launch.groups;
    if (((groups.x - 1) | (groups.y - 1) | (groups.z - 1)) >= plan.least_max_groups) [[unlikely]]
      check_groups(plan, launch, shape.block);
    x *= groups.x, y *= groups.y, z *= groups.z;
    if ((x | y | z) > UINT32_MAX) [[unlikely]]
      refuse_grid(plan, launch, shape.block);
    shape.items[0] = x, shape.items[1] = y, shape.items[2] = z;
    shape.full_groups[0] = groups.x, shape.full_groups[1] = groups.y, shape.full_groups[2] = groups.z;
    shape.remainder = 0;
  } else {
    const Grid grid = grid_of_items(plan, launch, shape.block);
    for (unsigned axis = 0; axis < 3; ++axis) {
      shape.items[axis] = grid.items[axis];
      shape.full_groups[axis] = grid.full_groups[axis];
    }
    shape.remainder = grid.remainder;
  }
  if (launch.dimensions != 3) [[unlikely]]
    check_dimensions(plan, launch);

  uint64_t dynamic = launch.lds.bytes;
  if (const uint32_t align = launch.lds.align; plan.needs_dynamic_lds || align > 1) {
    if (align == 0) dynamic = plan.info.required_lds;
    const uint32_t odd_bits = (align | (dynamic != 0 ? plan.dynamic_base : 0)) & (align - 1);
    if (align == 0 ? dynamic == 0 : dynamic < plan.info.required_lds || odd_bits != 0) [[unlikely]]
      refuse_dynamic_lds(plan, launch.lds);
  }
  if (dynamic >= plan.dynamic_bound) [[unlikely]]
    refuse_lds(plan, dynamic);
  shape.dynamic_lds = static_cast<uint32_t>(dynamic);
  shape.total_lds = plan.dynamic_base + shape.dynamic_lds;

  shape.private_size = static_cast<uint32_t>(plan.private_size);
  if (launch.stack != 0 || plan.exceeds_private) [[unlikely]]
    shape.private_size = unusual_private_size(plan, launch.stack);
  return shape;
}

void set_quick_bounds(const KernelPlan& plan, detail::QuickKernel& quick) {
  quick.most_groups = plan.least_max_groups;
  quick.least_lds = plan.info.required_lds, quick.static_lds = plan.dynamic_base;
  quick.least_segments = plan.private_size | (uint64_t{quick.static_lds} + quick.least_lds) << 32;
  if (plan.exceeds_private || quick.least_lds >= plan.dynamic_bound) return;
  quick.lds_choices = static_cast<uint32_t>(plan.dynamic_bound - quick.least_lds);

  const auto [x, y, z] = plan.info.required_block;
  if (plan.required_block == 0) quick.with_lds.most_items = plan.max_block_size;
  if (plan.has_default_block && uint64_t{x} * y * z <= plan.max_block_size)
    quick.with_lds.required = plan.required_block;
  if (!plan.needs_dynamic_lds || quick.least_lds != 0) quick.without_lds = quick.with_lds;
}

void refuse_block(const KernelPlan& plan, const Dim3& block) {
  const auto [x, y, z] = plan.info.required_block;
  const std::array<uint64_t, 3> required = {x, y, z}, size = given(block) ? axes_of(block) : required;
  const uint64_t items = product(product(size[0], size[1]), size[2]);
  std::vector<Field> fields = {{"block", text_of(size)}, {"items", items}, {"wave_size", plan.info.wave_size}};
  if (items == 0)
    refuse(plan, Errc::block_limit,
           "kernel '{kernel}' needs a block size of at least 1 on every axis, and was given {block}", fields);

  fields.emplace_back("waves", ceil_div(items, plan.info.wave_size));
  if (items > abi::kMaxBlockSize) {
    fields.emplace_back("limit", abi::kMaxBlockSize);
    fields.emplace_back("most", plan.max_block_size);
    refuse(plan, Errc::block_limit,
           "kernel '{kernel}' was given a block of {items} work-items ({block}: {waves} waves of {wave_size}), but the "
           "device limit of {target} is {limit}; use at most {most}",
           fields);
  }
  if (plan.required_block != 0 && size != required) {
    fields.emplace_back("required", text_of(required));
    refuse(plan, Errc::block_limit,
           "kernel '{kernel}' was compiled for a block of {required} and was given {block}; use that, or leave the "
           "block out",
           fields);
  }
  fields.emplace_back("limit", plan.max_block_size);
  if (plan.max_block_size < std::min(plan.info.max_block_size, abi::kMaxBlockSize)) {
    fields.insert(fields.end(),
                  {{"vgprs", plan.info.vgprs}, {"most_waves", plan.max_block_size / plan.info.wave_size}});
    refuse(plan, Errc::block_limit,
           "kernel '{kernel}' was given a block of {items} work-items ({block}: {waves} waves of {wave_size}), but it "
           "has {vgprs} vector registers, with which a compute unit of {target} holds {most_waves} waves; use at most "
           "{limit} work-items, or fewer registers",
           fields);
  }
  refuse(plan, Errc::block_limit,
         "kernel '{kernel}' was given a block of {items} work-items ({block}: {waves} waves of {wave_size}), but the "
         "kernel's own limit is {limit}; use a smaller block, or raise its launch bounds",
         fields);
}

void refuse_lds(const KernelPlan& plan, uint64_t dynamic) {
  const uint64_t base = plan.dynamic_base, limit = plan.limits.max_lds;
  std::vector<Field> fields = {{"total", dynamic > UINT64_MAX - base ? UINT64_MAX : base + dynamic},
                               {"static", base},
                               {"dynamic", dynamic},
                               {"limit", limit}};
  if (base > limit)
    refuse(plan, Errc::lds_limit,
           "kernel '{kernel}' has {static} bytes of static LDS, but {target} allows {limit}; make its arrays smaller",
           fields);
  fields.emplace_back("max_dynamic", limit - base);
  refuse(plan, Errc::lds_limit,
         "kernel '{kernel}' needs {total} bytes of LDS ({static} static + {dynamic} dynamic), but {target} allows "
         "{limit}; request at most {max_dynamic} dynamic",
         fields);
}

void refuse_private(const KernelPlan& plan, uint64_t total) {
  const uint64_t fixed = plan.info.private_size;
  refuse(plan, Errc::private_limit,
         "kernel '{kernel}' needs {total} private bytes per work-item ({fixed} fixed + {stack} of stack), but "
         "{target} allows {limit}; ask for less stack, or make its private arrays smaller",
         {{"total", total}, {"fixed", fixed}, {"stack", total - fixed}, {"limit", plan.max_private}});
}

}  // namespace aqlet::plan
