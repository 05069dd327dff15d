// Findings for code that has the plugin's layout note.
#include "gpu.hpp"

namespace aqlet::test {
namespace {

using testing::EndsWith;

class LayoutNote : public testing::Test {
 protected:
  static Path with_red_zones(const Path& source) {
    const Path plugin = build_dir() / "lib/aqlet-lower-22.so";
    return compile(source, {.target = "gfx942",
                            .flags = {"-fpass-plugin=" + plugin.string(), "-Xclang", "-default-function-attr",
                                      "-Xclang", "aqlet-lower=red-zones"}});
  }

  const Gpu gpu{"gfx942", with_red_zones("test/sim/red_zones.hip")};
  const Buffer<uint32_t> out = gpu.device.zeros<uint32_t>(10);
  const Launch launch{.groups = 1, .block = 128};
};

TEST_F(LayoutNote, AnAccessBetweenVariablesNamesThem) {
  gpu.run("neighbours", launch, out, 9U);
  const Error error = gpu.finding(Errc::lds_out_of_bounds, "neighbours", launch, out, 10U);
  EXPECT_THAT(error.text("variable"), EndsWith("left"));
  EXPECT_THAT(error.text("next_variable"), EndsWith("right"));
  EXPECT_EQ(error.number("first_byte"), *error.number("variable_offset") + 40);
  EXPECT_EQ(error.number("last_byte"), *error.number("variable_offset") + 43);
}

TEST_F(LayoutNote, WhatTheBackEndAppendsIsNoRedZone) {
  const KernelInfo& info = gpu.module.kernel("promoted").info();
  ASSERT_GT(info.static_lds, info.lds_layout->static_size + 128);
  gpu.run("promoted", launch, out, 0U);
  EXPECT_EQ(out.download()[4], 107U);
}

TEST_F(LayoutNote, OtherFindingsNameTheirVariable) {
  EXPECT_THAT(gpu.finding(Errc::lds_race, "named_race", launch, out, 0U).text("variable"), EndsWith("winner"));
  const Error overrun = gpu.finding(Errc::lds_out_of_bounds, "named_overrun", {.groups = 1, .block = 1}, out, 1000U);
  EXPECT_THAT(overrun.text("variable"), EndsWith("only"));
}

TEST_F(LayoutNote, LoadsThatOnlyTouchPaddingAreClean) {
  gpu.run("into_padding", {.groups = 1, .block = 1}, out, 0U);
  EXPECT_EQ(out.download()[0], 1U);
  const Gpu look_alikes("gfx942", with_red_zones("test/sim/look_alikes.hip"));
  for (const char* kernel : {"hoisted_read", "masked_and_shifted_out", "widened_loads"})
    look_alikes.run(kernel, launch, look_alikes.device.zeros<uint32_t>(2), 0U);
  const Gpu narrow("gfx942", with_red_zones("test/sim/narrow_atomics.hip"));
  narrow.run("in_lds", {.groups = 1, .block = 96}, narrow.device.zeros<uint16_t>(3), 3U);
}

}  // namespace
}  // namespace aqlet::test
