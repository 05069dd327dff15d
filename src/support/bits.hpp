// Integer helpers for sizes and bit fields.
#pragma once

#include <cstdint>
#include <cstring>

namespace aqlet {

// `alignment` is a power of two.
constexpr uint64_t align_up(uint64_t value, uint64_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }
constexpr uint64_t align_down(uint64_t value, uint64_t alignment) { return value & ~(alignment - 1); }

constexpr uint64_t ceil_div(uint64_t value, uint64_t divisor) { return value / divisor + (value % divisor != 0); }
constexpr uint64_t round_up(uint64_t value, uint64_t step) { return ceil_div(value, step) * step; }

constexpr uint32_t bit_field(uint64_t word, unsigned first, unsigned count) {
  return static_cast<uint32_t>(word >> first & ((uint64_t{1} << count) - 1));
}

// Whether [offset, offset + size) lies within `total` bytes, with no overflow.
constexpr bool fits(uint64_t offset, uint64_t size, uint64_t total) {
  return offset <= total && size <= total - offset;
}

template <class T>
T load_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_unaligned(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <class T = void>
T* pointer_to(uint64_t address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace aqlet
