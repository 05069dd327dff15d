// A Launch that sets only the groups, the block, the LDS and the barrier bit. The caller's compiler usually knows that,
// and then builds only this much.
#pragma once

#include "aqlet/launch.hpp"

namespace aqlet::detail {

// Field by field, so that the compiler need never put the original in memory.
[[gnu::always_inline]] constexpr Dim3 copy_of(const Dim3& size) { return {size.x, size.y, size.z}; }
[[gnu::always_inline]] constexpr DynamicLds copy_of(const DynamicLds& lds) {
  DynamicLds copy;
  copy.bytes = lds.bytes, copy.align = lds.align;
  return copy;
}
[[gnu::always_inline]] constexpr Launch copy_of(const Launch& launch) {
  const auto& [groups, items, block, lds, offset, stack, dimensions, barrier, acquire, release] = launch;
  return {copy_of(groups), copy_of(items), copy_of(block), copy_of(lds), {offset[0], offset[1], offset[2]},
          stack,           dimensions,     barrier,        acquire,      release};
}

struct UsualLaunch {
  [[gnu::always_inline]] static constexpr bool holds(const Launch& launch) {
    return (launch.items.x | launch.items.y | launch.items.z | launch.global_offset[0] | launch.global_offset[1] |
            launch.global_offset[2] | launch.stack) == 0 &&
           launch.dimensions == kDimensions && launch.acquire == Scope::automatic && launch.release == Scope::automatic;
  }
  [[gnu::always_inline]] static constexpr UsualLaunch of(const Launch& launch) {
    return {copy_of(launch.groups), copy_of(launch.block), copy_of(launch.lds), launch.barrier};
  }
  constexpr operator Launch() const { return {.groups = groups, .block = block, .lds = lds, .barrier = barrier}; }

  static constexpr uint8_t kDimensions = 3;

  Dim3 groups, block;
  DynamicLds lds;
  bool barrier;
};

}  // namespace aqlet::detail
