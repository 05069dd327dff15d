// Checks a launch's geometry, LDS and stack, and reduces them to what the packet and the hidden arguments need.
#pragma once

#include <cstdint>

#include "aqlet/detail/quick_launch.hpp"
#include "plan/kernel_plan.hpp"
#include "support/bits.hpp"

namespace aqlet::plan {

struct Shape : detail::Grid {
  // As in the packet.
  uint64_t segments() const { return private_size | uint64_t{total_lds} << 32; }

  // Three 16-bit sizes, x lowest.
  uint64_t remainder;
  uint32_t dynamic_lds, total_lds, private_size;
};

using detail::pack_block;
constexpr uint16_t axis_of(uint64_t packed, unsigned axis) { return static_cast<uint16_t>(packed >> 16 * axis); }

Shape shape_of(const KernelPlan& plan, const Launch& launch);
// Sets the bounds within which find_sizes() agrees with it.
void set_quick_bounds(const KernelPlan& plan, detail::QuickKernel& quick);

[[noreturn, gnu::cold]] void refuse_block(const KernelPlan& plan, const Dim3& block);
[[noreturn, gnu::cold]] void refuse_lds(const KernelPlan& plan, uint64_t dynamic);
[[noreturn, gnu::cold]] void refuse_private(const KernelPlan& plan, uint64_t total);

}  // namespace aqlet::plan
