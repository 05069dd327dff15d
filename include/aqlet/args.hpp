// Kernel arguments. Plain values: an Arg owns its bytes or its buffer, and a launch copies all that it needs before it
// returns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "aqlet/detail/arg_view.hpp"
#include "aqlet/detail/saturating.hpp"
#include "aqlet/export.h"
#include "aqlet/kernel_info.hpp"
#include "aqlet/launch.hpp"

namespace aqlet {

class Arg;
class Args;
class Memory;

namespace detail {
struct Access;

// An array would decay to a host address, which is hardly ever what a kernel should get.
template <class T>
concept PlainValue = std::is_trivially_copyable_v<T> && !std::is_array_v<T> && !requires { typename T::NotAnArg; } &&
                     !std::is_convertible_v<const T&, std::span<const Arg>>;

template <class T>
constexpr ArgType type_of() {
  if constexpr (PlainValue<T>)
    return plain_type_of<std::remove_cv_t<T>>();
  else if constexpr (std::is_base_of_v<Memory, T>)
    return plain_type_of<decltype(std::declval<const T&>().data())>();
  else
    return ArgType::of(ValueType::bytes, 0);
}

// The typed launches pass their values through these, and so make no Arg and count no reference.
template <PlainValue T>
[[gnu::always_inline]] inline ArgView view_of(const T& value) noexcept {
  constexpr ArgType kType = type_of<T>();
  if constexpr (std::is_null_pointer_v<T>)
    return {0, kType};
  else
    return ArgView::of(kType, &value);
}
template <class T>
  requires std::is_base_of_v<Memory, T>
[[gnu::always_inline]] inline ArgView view_of(const T& memory) noexcept {
  constexpr ElementType kElement = type_of<T>().element();
  return ArgView::of_buffer(memory.data(), memory.size_bytes(), kElement);
}
inline ArgView view_of(const Arg& arg) noexcept;

// The result is valid until the end of the calling statement.
inline Args borrow(std::span<const ArgView> views) noexcept;
inline Args borrow(std::initializer_list<ArgView> views) noexcept;
}  // namespace detail

class AQLET_API Arg {
 public:
  // Any trivially copyable value: a number, a device pointer, a struct. Buffers convert too.
  template <detail::PlainValue T>
  Arg(const T& value) : Arg(detail::view_of(value)) {}
  // A value whose type is known only at run time.
  Arg(ValueType type, const void* data, size_t size)
      : Arg(detail::ArgView::of(detail::ArgType::of(type, size), data)) {}

  // These two say more than a ValueType can, so that the value can be converted, or the elements checked.
  static Arg integer(const void* data, size_t size, bool is_signed) {
    return Arg(detail::ArgView::of(detail::ArgType::integer(size, is_signed), data));
  }
  static Arg pointer(const void* address, ElementType element) noexcept {
    return {detail::ArgView::of_buffer(address, 0, element), nullptr};
  }

  // Round to nearest, ties to even.
  static Arg f16(double value) noexcept;
  static Arg bf16(double value) noexcept;
  // For an OpenCL __local parameter: aqlet places this many bytes in LDS and passes their offset.
  static Arg local(uint64_t bytes) noexcept { return {detail::ArgView::of_local(bytes), nullptr}; }

  ValueType type() const noexcept { return state_.type.value(); }
  size_t size() const noexcept { return state_.type.size(); }
  const void* data() const noexcept { return state_.data(); }

 private:
  friend struct detail::Access;
  friend class Memory;
  friend detail::ArgView detail::view_of(const Arg& arg) noexcept;

  Arg(detail::ArgView view, std::shared_ptr<const void> owner) noexcept : state_(view), owner_(std::move(owner)) {}
  explicit Arg(detail::ArgView view) : state_(view) {
    if (size() > sizeof state_.bits) copy_bytes();
  }
  void copy_bytes();

  // First, because a launch reads a list of Arg as a list of views.
  detail::ArgView state_;
  std::shared_ptr<const void> owner_;
};

inline detail::ArgView detail::view_of(const Arg& arg) noexcept { return arg.state_; }

template <class T>
Arg local(uint64_t count) noexcept {
  return Arg::local(detail::saturating_product(count, sizeof(T)));
}

// All the arguments that the caller passes to a kernel, in one of three forms. Count and sizes are checked in each.
class Args {
  using Form = detail::ArgSource::Form;

 public:
  Args() noexcept = default;
  // These two own their values.
  Args(std::initializer_list<Arg> list) : Args(std::vector<Arg>(list)) {}
  Args(std::vector<Arg>&& list) : Args(std::make_shared<const std::vector<Arg>>(std::move(list))) {}

  // The other forms borrow from the caller.
  Args(std::span<const Arg> list) noexcept : state_{list.data(), list.size(), nullptr, sizeof(Arg)} {}
  Args(const std::vector<Arg>& list) noexcept : Args(std::span(list)) {}
  // `count` addresses of values, and their sizes. A __local parameter has a null address and the size that it wants.
  static Args pointers(const void* const* values, const size_t* sizes, size_t count) noexcept {
    return Args(detail::ArgSource{values, count, sizes, 0, Form::pointers});
  }
  // A block with each value at the kernel's own offset, such as a matching struct. The four bytes of a __local
  // parameter hold the size that it wants.
  static Args packed(const void* block, size_t size) noexcept {
    return Args(detail::ArgSource{block, size, nullptr, 0, Form::packed});
  }

 private:
  friend struct detail::Access;
  friend Args detail::borrow(std::span<const detail::ArgView> views) noexcept;
  explicit Args(detail::ArgSource source) noexcept : state_(source) {}
  explicit Args(std::shared_ptr<const std::vector<Arg>> list) noexcept : Args(*list) { owner_ = std::move(list); }

  detail::ArgSource state_;
  std::shared_ptr<const void> owner_;
};

inline Args detail::borrow(std::span<const ArgView> views) noexcept {
  return Args(ArgSource{views.data(), views.size(), nullptr, sizeof(ArgView)});
}
inline Args detail::borrow(std::initializer_list<ArgView> views) noexcept { return borrow(std::span(views)); }

// What a typed launch accepts for one parameter.
template <class T>
concept KernelArgument = std::is_convertible_v<const T&, Arg>;

}  // namespace aqlet
