// An argument as the launch path sees it: two words that own nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "aqlet/kernel_info.hpp"

namespace aqlet::detail {

struct ArgView {
  using NotAnArg = void;

  static constexpr unsigned kTypeShift = 24;
  static constexpr uint32_t kSizeMask = (1U << kTypeShift) - 1, kTypeMask = 0x3fU << kTypeShift;
  // Set for a __local block, which alone cannot stand for a value of its size.
  static constexpr uint32_t kLocalBlock = 1U << 30;
  // Set for a buffer of 2 GiB or more, which a kernel that was compiled for 32-bit offsets cannot address.
  static constexpr uint32_t kLargeBuffer = 1U << 31;

  static constexpr uint32_t shape_of(ValueType type, size_t size) {
    return (type == ValueType::local ? kLocalBlock : 0) | static_cast<uint32_t>(type) << kTypeShift |
           static_cast<uint32_t>(size < kSizeMask ? size : kSizeMask);
  }

  // Copies up to eight bytes, and borrows more.
  static ArgView of(ValueType type, const void* data, size_t size) noexcept {
    ArgView view{0, shape_of(type, size)};
    if (size > sizeof bits)
      view.bits = reinterpret_cast<uintptr_t>(data);
    else if (size != 0)
      std::memcpy(&view.bits, data, size);
    return view;
  }
  static ArgView of_buffer(const void* start, size_t size) noexcept {
    return {reinterpret_cast<uintptr_t>(start),
            shape_of(ValueType::pointer, sizeof start) | (size > INT32_MAX ? kLargeBuffer : 0)};
  }
  static ArgView of_local(uint64_t bytes) noexcept { return {bytes, shape_of(ValueType::local, sizeof bytes)}; }

  ValueType type() const noexcept { return static_cast<ValueType>((shape & kTypeMask) >> kTypeShift); }
  size_t size() const noexcept { return shape & kSizeMask; }
  const void* data() const noexcept { return size() > sizeof bits ? reinterpret_cast<const void*>(bits) : &bits; }

  // The value with zeros above it, or its address.
  uint64_t bits;
  uint32_t shape;
};

// The arguments of one launch, borrowed.
struct ArgSource {
  enum class Form : uint8_t { list, pointers, packed };

  // Of a list, whose elements each start with a view.
  const ArgView& operator[](size_t index) const noexcept {
    return *reinterpret_cast<const ArgView*>(static_cast<const char*>(data) + index * stride);
  }

  const void* data = nullptr;
  // Bytes, for a packed block.
  size_t count = 0;
  const size_t* sizes = nullptr;
  uint32_t stride = 0;
  Form form = Form::list;
};

template <class T>
constexpr ValueType value_type_of() {
  if (std::is_pointer_v<T>) return ValueType::pointer;
  if (std::is_same_v<T, bool>) return ValueType::boolean;
  if (std::is_integral_v<T> || std::is_enum_v<T>) return ValueType::integer;
  if (std::is_same_v<T, float>) return ValueType::f32;
  if (std::is_same_v<T, double>) return ValueType::f64;
  return ValueType::bytes;
}

// Four bits for each of the first 16 arguments, which the caller's compiler folds to a constant: its size if that is
// 1, 2, 4 or 8, and whether it is a pointer. One comparison then checks them all.
constexpr uint64_t signature_bits(size_t index, ValueType type, size_t size) {
  const uint64_t width = size == 1 ? 1 : size == 2 ? 2 : size == 4 ? 3 : size == 8 ? 4 : 0;
  return index >= 16 || type == ValueType::local ? 0 : (width | (type == ValueType::pointer ? 8 : 0)) << 4 * index;
}

template <size_t... Index>
[[gnu::always_inline]] inline uint64_t signature_of([[maybe_unused]] const ArgView* args,
                                                    std::index_sequence<Index...>) {
  return (uint64_t{0} | ... | signature_bits(Index, args[Index].type(), args[Index].size()));
}

}  // namespace aqlet::detail
