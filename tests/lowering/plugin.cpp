#include "plugin.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace aqlet::test {
namespace {

std::map<int, Path> plugins() {
  std::vector<Path> files(std::filesystem::directory_iterator(build_dir() / "lib"), {});
  if (const char* given = std::getenv("AQLET_TEST_PLUGIN")) files = {given};
  constexpr std::string_view kPrefix = "aqlet-lower-";
  std::map<int, Path> found;
  for (const Path& file : files)
    if (const std::string name = file.filename(); name.starts_with(kPrefix))
      found[std::stoi(name.substr(kPrefix.size()))] = file;
  return found;
}

}  // namespace

std::vector<int> plugin_majors() {
  std::vector<int> majors;
  for (const auto& [major, file] : plugins()) majors.push_back(major);
  return majors;
}

Path PluginTest::plugin() { return plugins().at(GetParam()); }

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
