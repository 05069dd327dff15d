// The plugins that were built, for tests that run once with each LLVM.
#pragma once

#include <gtest/gtest.h>

#include "harness/toolchain.hpp"

namespace aqlet::test {

// The versions of those in the build folder, or of the one that AQLET_TEST_PLUGIN names. Their tools are on PATH.
std::vector<int> plugin_majors();

// The parameter is LLVM's major version.
class PluginTest : public testing::TestWithParam<int> {
 protected:
  static Path plugin();
  // Such as "opt-22".
  static std::string tool(std::string_view name);

  static Build stock(const std::string& target = "gfx90a");
  // `options` is a list of the plugin's options.
  static Build with_plugin(Build build, const std::string& options = "");

  // Runs `passes` over a file of IR, and gives a file of IR.
  static Path optimise(const Path& ir, const std::string& passes, const std::string& target = "gfx90a");
  // Gives a code object, with no optimisation but the back end's.
  static Path generate(const Path& ir, const std::string& target = "gfx90a");
};

#define AQLET_FOR_EACH_LLVM(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(plugin_majors()), testing::PrintToStringParamName())

}  // namespace aqlet::test
