// One fuzz target for each reader of untrusted input. tools/fuzz runs them under libFuzzer.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aqlet::test {

struct FuzzTarget {
  std::string_view name;
  // Throws Error to refuse the input. Any other exception is a finding.
  void (*read)(std::string_view input);
  // Sound inputs, made from this project's sources.
  std::vector<std::string> (*seeds)();
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace aqlet::test
