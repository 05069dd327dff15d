// The wording that the reader's errors share.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/error.hpp"

namespace aqlet::object {

[[gnu::cold]] Error damaged(uint64_t offset, std::string_view cause);
// For a sound file of a kind that cannot be launched.
[[gnu::cold]] Error not_launchable(std::string_view what, std::string_view remedy, uint64_t offset = 0);
// `error` with the file's name in front, unless it names a file already.
[[gnu::cold]] Error in_file(std::string_view file, const Error& error);

// Runs `action`, and names the file in any error.
template <class Action>
auto within(std::string_view file, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw in_file(file, error);
  }
}

}  // namespace aqlet::object
