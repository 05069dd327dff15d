// Lines of test kernels that end with a mark, such as "// @load".
#pragma once

#include <sstream>
#include <string>

#include "harness/toolchain.hpp"

namespace aqlet::test {

// `source` is relative to kernels/.
inline uint64_t line_marked(const Path& source, const std::string& mark) {
  std::istringstream text(read_file(source_dir() / "kernels" / source));
  uint64_t number = 1;
  for (std::string line; std::getline(text, line) && !line.ends_with("// @" + mark);) ++number;
  return number;
}

inline Build with_lines(Build build) {
  build.flags.emplace_back("-gline-tables-only");
  return build;
}

}  // namespace aqlet::test
