// Checks a launch's geometry, LDS and stack, and reduces them to what the packet and the hidden arguments need.
// The checks are inline because they are the launch path; each refusal is a cold function that builds its own text.
#pragma once

#include <cstdint>

#include "abi/packet.hpp"
#include "aqlet/detail/usual_launch.hpp"
#include "plan/kernel_plan.hpp"

namespace aqlet::plan {

struct Shape {
  // Three 16-bit sizes each, x lowest.
  uint64_t block, remainder;
  uint32_t items[3];
  uint32_t full_groups[3];
  uint32_t dynamic_lds, total_lds;
  uint32_t private_size;
};

constexpr uint64_t pack_block(uint64_t x, uint64_t y, uint64_t z) { return x | y << 16 | z << 32; }
constexpr uint16_t axis_of(uint64_t packed, unsigned axis) { return static_cast<uint16_t>(packed >> 16 * axis); }

[[noreturn, gnu::cold]] void refuse_block(const KernelPlan& plan, const Dim3& block);
[[noreturn, gnu::cold]] void refuse_grid(const KernelPlan& plan, const Launch& launch, uint64_t block);
[[noreturn, gnu::cold]] void refuse_lds(const KernelPlan& plan, uint64_t dynamic);
[[noreturn, gnu::cold]] void refuse_private(const KernelPlan& plan, uint64_t total);

// The less usual cases. They return their results, so that a Shape can stay in registers.
[[gnu::cold]] uint64_t required_block(const KernelPlan& plan, const Dim3& block);
[[gnu::cold]] void check_groups(const KernelPlan& plan, const Launch& launch, uint64_t block);
struct Grid {
  uint32_t items[3], full_groups[3];
  uint64_t remainder;
};
Grid grid_of_items(const KernelPlan& plan, const Launch& launch, uint64_t block);
uint64_t unusual_dynamic_lds(const KernelPlan& plan, const DynamicLds& lds);
uint32_t unusual_private_size(const KernelPlan& plan, uint32_t stack);
void check_dimensions(const KernelPlan& plan, const Launch& launch);

// Here and in the packer, Config is Launch or detail::UsualLaunch, for which the checks of the other fields fold away.
template <class Config>
[[gnu::always_inline]] inline Shape shape_of(const KernelPlan& plan, const Config& launch) {
  Shape shape;
  uint64_t x = launch.block.x, y = launch.block.y, z = launch.block.z;
  // Subtracting one makes zero huge, so one comparison checks both ends of a range.
  if (((x - 1) | (y - 1) | (z - 1)) >= abi::kMaxBlockSize) [[unlikely]] {
    const uint64_t required = required_block(plan, launch.block);
    x = axis_of(required, 0), y = axis_of(required, 1), z = axis_of(required, 2);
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
  if (plan.needs_dynamic_lds || launch.lds.align > 1) dynamic = unusual_dynamic_lds(plan, launch.lds);
  if (dynamic >= plan.dynamic_bound) [[unlikely]]
    refuse_lds(plan, dynamic);
  shape.dynamic_lds = static_cast<uint32_t>(dynamic);
  shape.total_lds = plan.dynamic_base + shape.dynamic_lds;

  shape.private_size = static_cast<uint32_t>(plan.private_size);
  if (launch.stack != 0 || plan.exceeds_private) [[unlikely]]
    shape.private_size = unusual_private_size(plan, launch.stack);
  return shape;
}

// Everything but the header and the setup, which are published last.
[[gnu::always_inline]] inline void write_packet_body(abi::DispatchPacket& packet, const Shape& shape,
                                                     uint64_t kernel_object, uint64_t kernarg_address,
                                                     uint64_t completion_signal) {
  static_assert(offsetof(abi::DispatchPacket, reserved0) == offsetof(abi::DispatchPacket, workgroup) + 6);
  store_unaligned(reinterpret_cast<std::byte*>(&packet) + offsetof(abi::DispatchPacket, workgroup), shape.block);
  for (unsigned axis = 0; axis < 3; ++axis) packet.grid[axis] = shape.items[axis];
  packet.private_segment_size = shape.private_size;
  packet.group_segment_size = shape.total_lds;
  packet.kernel_object = kernel_object;
  packet.kernarg_address = kernarg_address;
  packet.reserved1 = 0;
  packet.completion_signal = completion_signal;
}

}  // namespace aqlet::plan
