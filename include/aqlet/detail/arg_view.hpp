// An argument as the launch path sees it: two words that own nothing.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "aqlet/kernel_info.hpp"

namespace aqlet::detail {

// The size in the low bits, then one bit for each ValueType and each ElementType. So a mask can stand for any set of
// types, and one comparison checks an argument.
struct ArgType {
  static constexpr unsigned kValueShift = 24, kElementShift = 48;
  static constexpr uint64_t kSizeMask = (uint64_t{1} << kValueShift) - 1;
  // An integer has neither if its sign is not known.
  static constexpr uint64_t kSigned = uint64_t{1} << 60, kUnsigned = uint64_t{1} << 61;
  // A buffer of 2 GiB or more, which a kernel that was compiled for 32-bit offsets cannot address.
  static constexpr uint64_t kLargeBuffer = uint64_t{1} << 62;

  static constexpr uint64_t bit_of(ValueType type) {
    return uint64_t{1} << (kValueShift + static_cast<unsigned>(type) % (kElementShift - kValueShift));
  }
  static constexpr uint64_t bit_of(ElementType element) {
    return uint64_t{1} << (kElementShift + static_cast<unsigned>(element));
  }
  // `element` is what a pointer leads to.
  static constexpr ArgType of(ValueType type, size_t size, ElementType element = ElementType::unknown) {
    return {bit_of(type) | bit_of(element) | (size < kSizeMask ? size : kSizeMask)};
  }
  static constexpr ArgType integer(size_t size, bool is_signed) {
    return {of(ValueType::integer, size).bits | (is_signed ? kSigned : kUnsigned)};
  }

  constexpr size_t size() const { return bits & kSizeMask; }
  constexpr ValueType value() const { return static_cast<ValueType>(std::countr_zero(bits >> kValueShift)); }
  constexpr ElementType element() const { return static_cast<ElementType>(std::countr_zero(bits >> kElementShift)); }
  constexpr bool has(uint64_t flags) const { return (bits & flags) != 0; }
  constexpr bool has_sign() const { return has(kSigned | kUnsigned); }

  friend bool operator==(ArgType, ArgType) = default;

  uint64_t bits;
};

template <class T>
constexpr bool kIsHalf = false;
#ifdef __FLT16_MAX__
template <>
inline constexpr bool kIsHalf<_Float16> = true;
#endif

template <class Qualified>
constexpr ElementType element_type_of() {
  using T = std::remove_cv_t<std::remove_all_extents_t<Qualified>>;
  using enum ElementType;
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    return std::is_same_v<T, bool> ? boolean
           : sizeof(T) == 1        ? i8
           : sizeof(T) == 2        ? i16
           : sizeof(T) == 4        ? i32
           : sizeof(T) == 8        ? i64
                                   : unknown;
  if (std::is_same_v<T, float>) return f32;
  if (std::is_same_v<T, double>) return f64;
  return kIsHalf<T> ? f16 : std::is_pointer_v<T> ? pointer : unknown;
}

template <class T>
constexpr ArgType plain_type_of() {
  using enum ValueType;
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return ArgType::of(pointer, sizeof(void*), element_type_of<std::remove_pointer_t<T>>());
  else if constexpr (std::is_enum_v<T>)
    return ArgType::integer(sizeof(T), std::is_signed_v<std::underlying_type_t<T>>);
  else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
    return ArgType::integer(sizeof(T), std::is_signed_v<T>);
  else
    return ArgType::of(std::is_same_v<T, bool>     ? boolean
                       : std::is_same_v<T, float>  ? f32
                       : std::is_same_v<T, double> ? f64
                       : kIsHalf<T>                ? f16
                                                   : bytes,
                       sizeof(T));
}

struct ArgView {
  using NotAnArg = void;

  // Copies up to eight bytes, and borrows more.
  [[gnu::always_inline]] static ArgView of(ArgType type, const void* data) noexcept {
    ArgView view{0, type};
    if (type.size() > sizeof bits)
      view.bits = reinterpret_cast<uintptr_t>(data);
    else if (type.size() != 0)
      std::memcpy(&view.bits, data, type.size());
    return view;
  }
  [[gnu::always_inline]] static ArgView of_buffer(const void* start, size_t size,
                                                  ElementType element = ElementType::unknown) noexcept {
    return {
        reinterpret_cast<uintptr_t>(start),
        {ArgType::of(ValueType::pointer, sizeof start, element).bits | (size > INT32_MAX ? ArgType::kLargeBuffer : 0)}};
  }
  static ArgView of_local(uint64_t bytes) noexcept { return {bytes, ArgType::of(ValueType::local, sizeof bytes)}; }

  const void* data() const noexcept { return type.size() > sizeof bits ? reinterpret_cast<const void*>(bits) : &bits; }

  // The value with zeros above it, or its address.
  uint64_t bits;
  ArgType type;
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

}  // namespace aqlet::detail
