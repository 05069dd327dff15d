// Compiles device code while a test runs. Results are cached in the build folder, by content.
#pragma once

#include <string>
#include <string_view>

#include "harness/process.hpp"

namespace aqlet::test {

struct Build {
  std::string target = "gfx90a";
  int clang = 22;
  // The code object version.
  int version = 5;
  std::string optimise = "-O2";
  Words flags = {};
};

// Gives a linked code object. The extension selects the language: .hip (with no ROCm headers or libraries, and
// kernels/ on the include path), .cl (with no libraries), .ll or .s. A relative path starts from kernels/.
Path compile(const Path& source, const Build& build = {});
Path compile_text(std::string_view text, std::string_view extension, const Build& build = {});

// Runs `command`, which reads `inputs` and is given "-o RESULT" at its end, unless the result is cached.
Path cached_output(const Words& command, const std::vector<Path>& inputs);
// A lasting file with these contents.
Path cached_file(std::string_view text, std::string_view extension);

}  // namespace aqlet::test
