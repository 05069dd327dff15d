// What a kernel's compiler was promised about an argument, as the bits that a value must have clear. A plain value.
#pragma once

#include <cstdint>

#include "aqlet/detail/arg_view.hpp"

namespace aqlet::plan {

struct Promises {
  static constexpr Promises of(const ArgInfo& arg) {
    return {arg.divisibility - 1, arg.small_buffer ? detail::ArgView::kLargeBuffer : 0};
  }

  // write_argument() says which promise a value breaks.
  constexpr bool kept_by(const detail::ArgView& value) const {
    return ((value.bits & low_bits) | (value.shape & shape_bits)) == 0;
  }

  // For a value that goes to both arguments.
  friend constexpr Promises operator|(Promises a, Promises b) {
    return {a.low_bits | b.low_bits, a.shape_bits | b.shape_bits};
  }
  friend bool operator==(Promises, Promises) = default;

  uint32_t low_bits = 0, shape_bits = 0;
};

}  // namespace aqlet::plan
