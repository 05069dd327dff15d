// Accesses outside LDS that are meant, or whose values are thrown away, and those that only look so.
#include "gpu.hpp"

namespace aqlet::test {
namespace {

class StrayLoads : public testing::TestWithParam<Build> {
 protected:
  // Each work-item has one word of LDS.
  static constexpr Launch kLaunch{.groups = 2, .block = 64, .lds = 256};

  const Path code = compile("test/sim/stray_loads.hip", GetParam());
  const Gpu all{GetParam().target, code}, bounds{GetParam().target, code, Checks::bounds};
};

TEST_P(StrayLoads, AreReportedOnlyIfTheirValuesAreUsed) {
  for (const Gpu* gpu : {&all, &bounds}) {
    const auto out = gpu->device.zeros<uint32_t>(128);
    gpu->run("neighbour", kLaunch, out, 64U);
    EXPECT_EQ(out.download()[62], 63U);
    EXPECT_EQ(out.download()[63], 7U);
    for (const char* kernel : {"neighbour", "copied_within_lds", "as_an_index", "as_a_condition"}) {
      SCOPED_TRACE(kernel);
      const Error error = gpu->finding(Errc::lds_out_of_bounds, kernel, kLaunch, out, 65U);
      EXPECT_EQ(error.number("item_x"), 63U);
      EXPECT_EQ(error.number("first_byte"), 256U);
      EXPECT_EQ(error.number("needed_dynamic_lds"), 260U);
      EXPECT_EQ(error.number("count"), 2U);
      EXPECT_GT(error.number("use_pc"), 0U);
    }
  }
}

TEST_P(StrayLoads, OneThatStartsInsideGivesThoseBytes) {
  const auto out = all.device.zeros<uint32_t>(128);
  const Launch launch{.groups = 1, .block = 61, .lds = 244};
  all.run("last_quad", launch, out, 0U);
  EXPECT_EQ(out.download()[0], 60U);
  EXPECT_EQ(all.finding(Errc::lds_out_of_bounds, "last_quad", launch, out, 1U).number("last_byte"), 255U);
  EXPECT_EQ(out.download()[0], 0U);
}

TEST_P(StrayLoads, TensilesWayToGetZerosIsToldFromAWildIndex) {
  const auto out = all.device.zeros<uint32_t>(128);
  all.run("zeros_from_nowhere", kLaunch, out, 0U);
  EXPECT_EQ(out.download()[5], 1U);
  all.finding(Errc::lds_out_of_bounds, "wild_index", kLaunch, out, 0xf0'0000U / 4);
}

INSTANTIATE_TEST_SUITE_P(, StrayLoads,
                         testing::Values(Build{.target = "gfx90a"}, Build{.target = "gfx1100"},
                                         Build{.target = "gfx942", .optimise = "-O0"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace aqlet::test
