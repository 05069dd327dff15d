// The description of one launch. Plain values.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include "aqlet/detail/saturating.hpp"

namespace aqlet {

// One to three sizes; the ones left out are 1. They are 64-bit so that a size that is too large, or negative, is
// refused rather than cut. The default, all zero, means "not given".
struct Dim3 {
  constexpr Dim3() = default;
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr Dim3(X size_x, Y size_y = 1, Z size_z = 1)
      : x(static_cast<uint64_t>(size_x)), y(static_cast<uint64_t>(size_y)), z(static_cast<uint64_t>(size_z)) {}
  // Such as HIP's dim3.
  template <class Other>
    requires std::integral<decltype(Other::x)> && std::integral<decltype(Other::z)>
  constexpr Dim3(const Other& size) : Dim3(size.x, size.y, size.z) {}

  friend bool operator==(const Dim3&, const Dim3&) = default;

  uint64_t x = 0, y = 0, z = 0;
};

// The bytes behind `extern __shared__`. The default, "not given", differs from zero: a kernel that is known to need
// dynamic LDS is refused without it.
struct DynamicLds {
  constexpr DynamicLds() = default;
  template <std::integral Count>
  constexpr DynamicLds(Count byte_count, uint32_t element_align = 1)
      : bytes(static_cast<uint64_t>(byte_count)), align(element_align ? element_align : 1) {}

  constexpr bool given() const { return align != 0; }

  uint64_t bytes = 0;
  // A power of two. The base of dynamic LDS is compiled into the kernel; the launch is refused if it is misaligned.
  uint32_t align = 0;
};

// Room for `count` elements of type T.
template <class T>
constexpr DynamicLds lds(uint64_t count) {
  return {detail::saturating_product(count, sizeof(T)), alignof(T)};
}

// The scope of a packet's memory fence. `automatic` is `agent` between kernels, and `system` after a wait, a transfer
// or an allocation, and wherever another device may have written.
enum class Scope : uint8_t { automatic, none, agent, system };

// Give either `groups` or `items`.
struct Launch {
  // What compilers add to the frame of a kernel with a dynamic stack in code object v4, and leave out from v5 on.
  static constexpr uint32_t kDefaultStack = 16384;

  // The grid in work-groups.
  Dim3 groups = {};
  // The grid in work-items. Groups at the edges may be partial, if the kernel allows that.
  Dim3 items = {};
  // Work-items per work-group. It may be left out if the kernel requires one shape.
  Dim3 block = {};
  DynamicLds lds = {};
  // OpenCL's global offset.
  std::array<uint64_t, 3> global_offset = {};
  // Bytes per work-item for recursion and indirect calls, on top of the kernel's own frame. 0 means kDefaultStack for
  // a kernel that has a dynamic stack, and none for any other.
  uint32_t stack = 0;
  // What OpenCL's get_work_dim() returns. HIP always says 3.
  uint8_t dimensions = 3;
  // False lets the kernel overlap earlier ones on its queue.
  bool barrier = true;
  Scope acquire = Scope::automatic;
  Scope release = Scope::automatic;
};

}  // namespace aqlet
