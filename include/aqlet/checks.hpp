// What the software GPU looks for. A plain value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "aqlet/detail/check_table.hpp"
#include "aqlet/export.h"

namespace aqlet {

class AQLET_API Checks {
 public:
  // `none` behaves as hardware does. docs/simulator.md says what the others find.
  static const Checks none, bounds, all;

  // Takes presets, the names of checks and their error codes, separated by commas, as in "bounds,lds-race".
  // Throws invalid_argument.
  template <class Text, std::enable_if_t<std::is_convertible_v<const Text&, std::string_view>, int> = 0>
  Checks(const Text& list) : Checks(parse(list)) {}

  // `name` is that of one check.
  constexpr bool has(std::string_view name) const noexcept { return (bits_ & detail::check_bits(name)) != 0; }
  // A list that gives the same checks again.
  std::string text() const;

  friend constexpr Checks operator|(Checks one, Checks other) noexcept { return Checks(one.bits_ | other.bits_); }
  friend constexpr bool operator==(const Checks&, const Checks&) = default;

 private:
  constexpr explicit Checks(uint32_t bits) noexcept : bits_(bits) {}
  static Checks parse(std::string_view list);

  uint32_t bits_;
};

inline constexpr Checks Checks::none{0U};
inline constexpr Checks Checks::bounds{detail::check_bits("bounds")};
inline constexpr Checks Checks::all{detail::check_bits("all")};

}  // namespace aqlet
