// Which device a caller means.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "support/text.hpp"

namespace aqlet::abi {

// What is opened when nobody names a device.
constexpr std::string_view kDefaultDevice = "gpu:0";
// What is simulated when nothing says which target.
constexpr std::string_view kDefaultSimulated = "gfx90a";

// `name`, else $AQLET_DEVICE, in lower case. Empty if neither names a device.
inline std::optional<std::string> named_device(std::string_view name) {
  if (const char* const variable = std::getenv("AQLET_DEVICE"); name.empty() && variable) name = variable;
  return name.empty() ? std::nullopt : std::optional(lower_case(name));
}

// What follows "sim:" in a lower-case name.
inline std::optional<std::string_view> simulated_part(std::string_view name) {
  return name.starts_with("sim:") ? std::optional(name.substr(4)) : std::nullopt;
}

}  // namespace aqlet::abi
