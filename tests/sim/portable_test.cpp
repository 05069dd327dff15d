#include "support/portable.hpp"
#include "abi/processors.hpp"
#include "rig.hpp"

namespace aqlet::test {
namespace {

class Portable : public testing::TestWithParam<std::string_view> {};

TEST_P(Portable, GivesTheHashesAndVerdictsOfRealHardware) {
  const std::string target(GetParam());
  const std::vector<uint32_t> input = portable_input();
  for (const char* optimise : {"-O2", "-O0"}) {
    for (const PortableCase& row : portable_cases()) {
      SCOPED_TRACE(row.kernel + optimise);
      Rig rig({.processor = target, .checks = sim::Checks::all});
      RawQueue queue(rig);
      const LoadedObject code = rig.load(compile(row.source, {.target = target, .version = 4, .optimise = optimise}));
      uint32_t *out = rig.allocate(kPortableWords), *in = rig.allocate(kPortableWords);
      std::copy(input.begin(), input.end(), in);
      abi::DispatchPacket packet = rig.dispatch(code.kernel(row.kernel), out, in, kPortableWords);
      for (unsigned axis = 0; axis < 3; ++axis) {
        packet.workgroup[axis] = row.block[axis];
        packet.grid[axis] = row.block[axis] * row.groups[axis];
      }
      packet.group_segment_size += row.dynamic_lds;
      if (row.verdict == "clean") {
        queue.run(packet);
        EXPECT_EQ(sha256({reinterpret_cast<char*>(out), kPortableWords * sizeof *out}), row.sha256);
        continue;
      }
      queue.submit(packet);
      ASSERT_TRUE(eventually([&] { return value_of(packet.completion_signal) == 0 || queue.heard().fault; }));
      const Heard heard = queue.heard();
      ASSERT_FALSE(heard.findings.empty());
      for (const Error& error : heard.findings) EXPECT_EQ(to_string(error.code()), row.verdict) << error.what();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Portable, testing::ValuesIn(abi::kSimulatedProcessors),
                         [](const auto& target) { return std::string(target.param); });

}  // namespace
}  // namespace aqlet::test
