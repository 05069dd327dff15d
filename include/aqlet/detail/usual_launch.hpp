// A Launch that sets only the groups, the block and the LDS. The caller's compiler usually knows that, and then builds
// only this much.
#pragma once

#include "aqlet/launch.hpp"

namespace aqlet::detail {

struct UsualLaunch {
  [[gnu::always_inline]] static constexpr bool holds(const Launch& launch) {
    return (launch.items.x | launch.items.y | launch.items.z | launch.global_offset[0] | launch.global_offset[1] |
            launch.global_offset[2] | launch.stack) == 0 &&
           launch.dimensions == dimensions && launch.barrier && launch.acquire == acquire && launch.release == release;
  }
  constexpr operator Launch() const { return {.groups = groups, .block = block, .lds = lds}; }

  Dim3 groups, block;
  DynamicLds lds;
  static constexpr Dim3 items = {};
  static constexpr std::array<uint64_t, 3> global_offset = {};
  static constexpr uint32_t stack = 0;
  static constexpr uint8_t dimensions = 3;
  static constexpr bool barrier = true;
  static constexpr Scope acquire = Scope::automatic, release = Scope::automatic;
};

}  // namespace aqlet::detail
