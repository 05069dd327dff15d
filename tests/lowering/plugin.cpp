#include "plugin.hpp"

#include <fmt/format.h>

namespace aqlet::test {

Path PluginTest::plugin() { return build_dir() / "lib" / (tool("aqlet-lower") + ".so"); }

std::string PluginTest::tool(std::string_view name) { return fmt::format("{}-{}", name, GetParam()); }

Build PluginTest::stock(const std::string& target) { return {.target = target, .clang = GetParam()}; }

Build PluginTest::with_plugin(Build build, const std::string& options) {
  build.flags.push_back("-fpass-plugin=" + plugin().string());
  if (!options.empty())
    build.flags = build.flags + Words{"-Xclang", "-default-function-attr", "-Xclang", "aqlet-lower=" + options};
  return build;
}

Path PluginTest::optimise(const Path& ir, const std::string& passes, const std::string& target) {
  return cached_output({tool("opt"), "-S", "-mcpu=" + target, "-load-pass-plugin", plugin(), "-passes=" + passes, ir},
                       {ir, plugin()});
}

Path PluginTest::generate(const Path& ir, const std::string& target) {
  const Path object = cached_output({tool("llc"), "-mcpu=" + target, "-filetype=obj", ir}, {ir});
  return cached_output({tool("ld.lld"), "-shared", object}, {object});
}

}  // namespace aqlet::test
