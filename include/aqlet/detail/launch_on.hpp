// Chooses the way for a launch on one of aqlet's queues. Any thread may call these.
#pragma once

#include <utility>

#include "aqlet/detail/arg_layout.hpp"
#include "aqlet/detail/bind.hpp"
#include "aqlet/detail/quick_launch.hpp"
#include "aqlet/module.hpp"

namespace aqlet::detail {

// These take any launch. They return false only in no_wait mode, for a full ring.
AQLET_API bool launch_usual(QuickQueue& queue, const Kernel& kernel, const UsualLaunch& config, const ArgView* args,
                            const ArgLayout& layout, LaunchMode mode);
AQLET_API bool launch_any(QuickQueue& queue, const Kernel& kernel, const Launch& config, const Args& args,
                          LaunchMode mode);

// Whether the arguments need no further check, and lie where the caller's compiler expects them.
template <size_t... Index, class... A>
[[gnu::always_inline]] inline bool knows(const QuickKernel& kernel, std::index_sequence<Index...>, const A&... args) {
  constexpr uint64_t kHash = LayoutOf<A...>::kHash;
  const uint64_t known = std::get<kHash % 4>(kernel.layouts).load(std::memory_order_relaxed);
  if (known == kHash) [[likely]]
    return true;
  return known == kHash + QuickKernel::kWithPromises &&
         (uint64_t{0} | ... | kernel.rows[Index].broken_promises(view_of(args))) == 0;
}

template <class... A>
[[gnu::always_inline]] inline bool launch_on(QuickQueue& queue, const Kernel& kernel, const Launch& config,
                                             LaunchMode mode, const A&... args) {
  using Layout = LayoutOf<A...>;
  if (!UsualLaunch::holds(config)) return launch_any(queue, kernel, copy_of(config), borrow({view_of(args)...}), mode);
  if constexpr ((FixedArgument<A> && ...)) {
    const auto fill = [&](std::byte* block) __attribute__((always_inline)) {
      Layout::store(block, std::index_sequence_for<A...>(), args...);
      return true;
    };
    const QuickKernel& quick = quick_state_of(kernel);
    if (knows(quick, std::index_sequence_for<A...>(), args...) &&
        launch_from_seat(queue, quick, UsualLaunch::of(config), mode, fill)) [[likely]]
      return true;
  }
  return launch_usual(queue, kernel, UsualLaunch::of(config),
                      std::array<ArgView, sizeof...(A)>{view_of(args)...}.data(), Layout::kLayout, mode);
}

template <class K, class... A>
[[gnu::always_inline]] inline bool bind_and_launch(QuickQueue& queue, const K& kernel, const Launch& config,
                                                   LaunchMode mode, const A&... args) {
  const auto launch = [&](const Kernel& bound, const auto&... values)
                          __attribute__((always_inline)) { return launch_on(queue, bound, config, mode, values...); };
  return detail::bind(kernel, launch, args...);
}

}  // namespace aqlet::detail
