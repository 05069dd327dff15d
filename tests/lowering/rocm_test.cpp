// Stock ROCr and HIP load an object that has the layout note, and launch it from its descriptor alone.
#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "plugin.hpp"
#include "support/portable.hpp"

namespace aqlet::test {
namespace {

using StockRocm = PluginTest;

TEST_P(StockRocm, LaunchesAKernelWithStaticAndDynamicLds) {
  const std::vector<PortableCase> cases = portable_cases();
  const PortableCase& row = *std::ranges::find(cases, "dynamic_in_callee", &PortableCase::kernel);
  Build build = with_plugin(stock());
  build.version = 4;
  const Path object = compile(row.source, build);

  const TempDir dir;
  const std::vector<uint32_t> in = portable_input();
  write_file(dir / "in", {reinterpret_cast<const char*>(in.data()), in.size() * sizeof(uint32_t)});

  // The empty prefix is the system's.
  const char* more = std::getenv("AQLET_TEST_ROCM");
  std::istringstream prefixes(std::string(":") + (more ? more : ""));
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    const Path library = prefix.empty() ? Path("libamdhip64.so") : Path(prefix) / "lib/libamdhip64.so";
    output_of(
        {build_dir() / "bin/aqlet", "exec", "--check", "all", "--", "python3",
         source_dir() / "tests/lowering/launch_with_hip.py", library, object, row.kernel, std::to_string(row.groups[0]),
         std::to_string(row.block[0]), std::to_string(row.dynamic_lds), dir / "in", dir / "out"},
        {{"ROCM_PATH", prefix}});
    EXPECT_EQ(sha256(read_file(dir / "out")), row.sha256) << library;
  }
}

AQLET_FOR_EACH_LLVM(StockRocm);

}  // namespace
}  // namespace aqlet::test
