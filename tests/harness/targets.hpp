// Which of the simulated targets a test visits. The others differ from these in little but their sizes.
#pragma once

#include <algorithm>
#include <string_view>

#include "harness/process.hpp"

namespace aqlet::test {

// One of each instruction set that is in wide use, or all of them in a full run.
inline bool is_sampled(std::string_view target) {
  constexpr std::string_view kSample[] = {"gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"};
  return full_run() || std::ranges::count(kSample, target) != 0;
}

// For the tests that say most about a target: also one of each remaining instruction set.
inline bool is_widely_sampled(std::string_view target) {
  return is_sampled(target) || target == "gfx906" || target == "gfx908" || target == "gfx1151";
}

}  // namespace aqlet::test
