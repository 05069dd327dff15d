// The types of a call's arguments, and where a compiler puts such parameters. All of it is known at compile time.
//
// The library compares a layout with a kernel once. From then on its hash stands for every check of the arguments, and
// the caller's own code stores them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "aqlet/args.hpp"

namespace aqlet::detail {

struct ArgLayout {
  size_t count;
  // Null if a type is known only at run time.
  const uint32_t* offsets;
  uint64_t hash;
};

template <class T>
concept FixedArgument = PlainValue<T> || std::is_base_of_v<Memory, T>;

// Hidden, because a unique symbol would keep the caller's library from being unloaded.
template <class... A>
struct [[gnu::visibility("hidden")]] LayoutOf {
  static constexpr ArgLayout kLayout{sizeof...(A), nullptr, 0};
};

template <class... A>
  requires(FixedArgument<A> && ...)
struct [[gnu::visibility("hidden")]] LayoutOf<A...> {
  static constexpr std::array<ArgType, sizeof...(A)> kTypes{type_of<A>()...};

  // One more than there are arguments, so that the array is never empty.
  static constexpr std::array<uint32_t, sizeof...(A) + 1> kOffsets = [] {
    constexpr size_t kAlignments[] = {(PlainValue<A> ? alignof(A) : alignof(void*))..., 1};
    std::array<uint32_t, sizeof...(A) + 1> offsets{};
    for (size_t i = 0; i < kTypes.size(); ++i) {
      const size_t end = offsets[i] + kTypes[i].size(), next = kAlignments[i + 1];
      offsets[i + 1] = static_cast<uint32_t>((end + next - 1) / next * next);
    }
    return offsets;
  }();

  static constexpr uint64_t kHash = [] {
    uint64_t hash = 1;
    const auto mix = [&hash](uint64_t word) {
      for (int round = 0; round < 2; ++round, word = 0) {
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
      }
    };
    for (size_t i = 0; i < kTypes.size(); ++i) mix(kTypes[i].bits), mix(kOffsets[i]);
    // Never 0, and with room for QuickKernel::kWithPromises.
    return (hash | uint64_t{1} << 63) & ~uint64_t{4};
  }();

  static constexpr ArgLayout kLayout{sizeof...(A), kOffsets.data(), kHash};

  template <size_t... Index>
  [[gnu::always_inline]] static void store([[maybe_unused]] std::byte* block, std::index_sequence<Index...>,
                                           const A&... args) noexcept {
    (store_one(block + std::get<Index>(kOffsets), args), ...);
  }

 private:
  template <class T>
  [[gnu::always_inline]] static void store_one(std::byte* place, const T& value) noexcept {
    if constexpr (PlainValue<T> && !std::is_null_pointer_v<T>) {
      std::memcpy(place, &value, sizeof value);
    } else {
      const uint64_t address = view_of(value).bits;
      std::memcpy(place, &address, sizeof address);
    }
  }
};

}  // namespace aqlet::detail
