// Turns a call's numbers into those of a typed kernel's parameters, at compile time where it can. Every launcher sends
// its arguments through bind().
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "aqlet/module.hpp"

namespace aqlet::detail {

template <class T>
concept Number = std::integral<T> || std::same_as<T, float> || std::same_as<T, double>;

template <Number To, Number From>
constexpr bool keeps_value(From value) {
  const auto result = static_cast<To>(value);
  if constexpr (std::integral<To>)
    return static_cast<From>(result) == value && (result > To()) == (value > From());
  else if constexpr (std::integral<From>)
    return static_cast<long double>(result) == static_cast<long double>(value);
  else
    return static_cast<double>(result) == static_cast<double>(value) || __builtin_isnan(value);
}

[[noreturn, gnu::cold]] AQLET_API void refuse_number(const Kernel& kernel, size_t index, ArgView value);

// Anything but a number stays as it is, for the library to check against the same signature.
template <class Parameter, class A>
[[gnu::always_inline]] inline decltype(auto) as_parameter([[maybe_unused]] const Kernel& kernel,
                                                          [[maybe_unused]] size_t index, const A& arg) {
  if constexpr (Number<Parameter> && Number<A> && !std::same_as<Parameter, A>) {
    static_assert(
        std::integral<A> || !std::integral<Parameter>,
        "a real number was passed for a kernel's integer parameter; check the order of the arguments, or cast it");
    if (!keeps_value<Parameter>(arg)) [[unlikely]]
      refuse_number(kernel, index, view_of(arg));
    return static_cast<Parameter>(arg);
  } else {
    return (arg);
  }
}

template <class... P, size_t... Index, class Launcher, class... A>
[[gnu::always_inline]] inline auto bind_each(const TypedKernel<void(P...)>& kernel, std::index_sequence<Index...>,
                                             const Launcher& launch, const A&... args) {
  return launch(kernel, as_parameter<P>(kernel, Index, args)...);
}

template <class Launcher, class... A>
[[gnu::always_inline]] inline auto bind(const Kernel& kernel, const Launcher& launch, const A&... args) {
  return launch(kernel, args...);
}
template <class... P, class Launcher, class... A>
  requires(sizeof...(P) == sizeof...(A))
[[gnu::always_inline]] inline auto bind(const TypedKernel<void(P...)>& kernel, const Launcher& launch,
                                        const A&... args) {
  return bind_each(kernel, std::index_sequence_for<A...>(), launch, args...);
}

}  // namespace aqlet::detail
