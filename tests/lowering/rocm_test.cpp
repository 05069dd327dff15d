// Stock ROCr and HIP load an object that has the layout note, and launch it from its descriptor alone.
#include <fmt/format.h>

#include "harness/portable.hpp"
#include "harness/rocm.hpp"
#include "plugin.hpp"

namespace aqlet::test {
namespace {

using StockRocm = PluginTest;

TEST_P(StockRocm, GivesTheHashOfEveryCleanKernel) {
  Build build = with_plugin(stock());
  build.version = 4;
  const TempDir dir;
  const std::vector<uint32_t> in = portable_input();
  write_file(dir / "in", {reinterpret_cast<const char*>(in.data()), in.size() * sizeof(uint32_t)});

  for (const Rocm& rocm : rocm_releases()) {
    const Path library = rocm.prefix.empty() ? Path("libamdhip64.so") : rocm.prefix / "lib/libamdhip64.so";
    for (const PortableCase& row : portable_cases()) {
      if (row.verdict != "clean") continue;
      SCOPED_TRACE(row.kernel + " on " + rocm.name());
      const std::string shape =
          fmt::format("{},{},{}", fmt::join(row.groups, ","), fmt::join(row.block, ","), row.dynamic_lds);
      const Outcome outcome = exec(rocm,
                                   {"python3", source_dir() / "tests/lowering/launch_with_hip.py", library,
                                    compile(row.source, build), row.kernel, shape, dir / "in", dir / "out"},
                                   {"--check", "all"});
      ASSERT_EQ(outcome.status, 0) << outcome;
      EXPECT_EQ(sha256(read_file(dir / "out")), row.sha256);
    }
  }
}

AQLET_FOR_EACH_LLVM(StockRocm);

}  // namespace
}  // namespace aqlet::test
