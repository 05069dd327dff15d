// Arithmetic on sizes that stops at the largest value, so that an absurd size fails its limit instead of wrapping.
#pragma once

#include <cstdint>

namespace aqlet::detail {

constexpr uint64_t saturating_product(uint64_t count, uint64_t size) {
  return count > UINT64_MAX / size ? UINT64_MAX : count * size;
}

}  // namespace aqlet::detail
