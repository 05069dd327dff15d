// The kernels of kernels/portable, whose results and verdicts come from an NVIDIA H100.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/process.hpp"

namespace aqlet::test {

// Every kernel takes `out` (this many zeroed words), `in` (portable_input()) and this number.
constexpr uint32_t kPortableWords = 16384;

struct PortableCase {
  // Relative to kernels/.
  Path source;
  std::string kernel;
  std::array<uint32_t, 3> groups{}, block{};
  uint32_t dynamic_lds = 0;
  // "clean", or the code of the finding.
  std::string verdict;
  std::string sha256;
};

std::vector<PortableCase> portable_cases();
std::vector<uint32_t> portable_input();

}  // namespace aqlet::test
