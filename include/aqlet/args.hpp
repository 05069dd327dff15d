// Kernel arguments. An Arg of more than eight bytes, and every Args, borrows from its maker; a launch copies all that
// it needs before it returns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "aqlet/export.h"
#include "aqlet/kernel_info.hpp"
#include "aqlet/launch.hpp"

namespace aqlet {

class Arg;
class Args;

namespace detail {
// An array would decay to a host address, which is hardly ever what a kernel should get.
template <class T>
concept PlainValue = std::is_trivially_copyable_v<T> && !std::is_array_v<T> && !std::is_same_v<T, Args> &&
                     !requires { typename T::NotAnArg; } && !std::is_convertible_v<const T&, std::span<const Arg>>;

template <class T>
constexpr ValueType value_type_of() {
  if (std::is_pointer_v<T>) return ValueType::pointer;
  if (std::is_same_v<T, bool>) return ValueType::boolean;
  if (std::is_integral_v<T> || std::is_enum_v<T>) return ValueType::integer;
  if (std::is_same_v<T, float>) return ValueType::f32;
  if (std::is_same_v<T, double>) return ValueType::f64;
  return ValueType::bytes;
}
}  // namespace detail

class AQLET_API Arg {
 public:
  using NotAnArg = void;

  // Any trivially copyable value: a number, a device pointer, a struct. Buffers convert too.
  template <detail::PlainValue T>
  Arg(const T& value) noexcept : Arg(detail::value_type_of<T>(), &value, sizeof value) {}
  Arg(std::nullptr_t) noexcept : Arg(static_cast<const void*>(nullptr)) {}

  // A value whose type is known only at run time.
  Arg(ValueType type, const void* data, size_t size) noexcept
      : shape_(static_cast<uint64_t>(type) << kTypeShift | (size < kSizeMask ? size : kSizeMask)) {
    if (size > sizeof bits_)
      bits_ = reinterpret_cast<uintptr_t>(data);
    else if (size != 0)
      std::memcpy(&bits_, data, size);
  }

  // Round to nearest, ties to even.
  static Arg f16(double value) noexcept;
  static Arg bf16(double value) noexcept;
  // For an OpenCL __local parameter: aqlet places this many bytes in LDS and passes their offset.
  static Arg local(uint64_t bytes) noexcept { return {ValueType::local, &bytes, sizeof bytes}; }

  ValueType type() const noexcept { return static_cast<ValueType>(shape_ >> kTypeShift); }
  size_t size() const noexcept { return shape_ & kSizeMask; }
  const void* data() const noexcept { return size() > sizeof bits_ ? reinterpret_cast<const void*>(bits_) : &bits_; }

 private:
  friend struct ArgBits;
  static constexpr unsigned kTypeShift = 24;
  static constexpr uint64_t kSizeMask = (uint64_t{1} << kTypeShift) - 1;

  uint64_t bits_ = 0;
  uint64_t shape_;
};

template <class T>
Arg local(uint64_t count) noexcept {
  return Arg::local(detail::saturating_product(count, sizeof(T)));
}

// All the arguments that the caller passes to a kernel, in one of three forms. Count and sizes are checked in each.
class Args {
 public:
  enum class Form : uint8_t { list, pointers, packed };

  Args() noexcept = default;
  Args(std::span<const Arg> list) noexcept : data_(list.data()), count_(list.size()) {}
  Args(std::initializer_list<Arg> list) noexcept : Args(std::span(list.begin(), list.size())) {}
  Args(const std::vector<Arg>& list) noexcept : Args(std::span(list)) {}

  // `count` addresses of values, and their sizes. A __local parameter has a null address and the size that it wants.
  static Args pointers(const void* const* values, const size_t* sizes, size_t count) noexcept {
    return Args(Form::pointers, values, sizes, count);
  }
  // A block with each value at the kernel's own offset, such as a matching struct. The four bytes of a __local
  // parameter hold the size that it wants.
  static Args packed(const void* block, size_t size) noexcept { return Args(Form::packed, block, nullptr, size); }

  Form form() const noexcept { return form_; }

 private:
  friend struct ArgBits;
  Args(Form form, const void* data, const size_t* sizes, size_t count) noexcept
      : data_(data), count_(count), sizes_(sizes), form_(form) {}

  const void* data_ = nullptr;
  size_t count_ = 0;
  const size_t* sizes_ = nullptr;
  Form form_ = Form::list;
};

namespace detail {
// Four bits for each of the first 16 arguments, which the caller's compiler folds to a constant: its size if that is
// 1, 2, 4 or 8, and whether it is a pointer. One comparison then checks them all.
constexpr uint64_t signature_bits(size_t index, ValueType type, size_t size) {
  const uint64_t width = size == 1 ? 1 : size == 2 ? 2 : size == 4 ? 3 : size == 8 ? 4 : 0;
  return index >= 16 || type == ValueType::local ? 0 : (width | (type == ValueType::pointer ? 8 : 0)) << 4 * index;
}

template <size_t... Index>
[[gnu::always_inline]] inline uint64_t signature_of([[maybe_unused]] const Arg* args, std::index_sequence<Index...>) {
  return (uint64_t{0} | ... | signature_bits(Index, args[Index].type(), args[Index].size()));
}
}  // namespace detail

// What a typed launch accepts for one parameter.
template <class T>
concept KernelArgument = std::is_convertible_v<const T&, Arg>;

}  // namespace aqlet
