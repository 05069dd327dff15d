// An atomic operation on 8 or 16 bits is judged by those bits, and not by the word that its machine code takes.
#include "gpu.hpp"

namespace aqlet::test {
namespace {

class NarrowAtomics : public testing::TestWithParam<Build> {
 protected:
  static constexpr Launch kThreeWaves{.groups = 1, .block = 192}, kOneItem{.groups = 1, .block = 1};

  const Gpu gpu{GetParam().target, compile("test/sim/narrow_atomics.hip", GetParam())};
  const Buffer<uint16_t> halves = gpu.device.zeros<uint16_t>(3);
};

TEST_P(NarrowAtomics, MayTakeTheLastBytesOfTheirMemory) {
  gpu.run("add_halves", kThreeWaves, halves);
  gpu.run("add_to_last_half", kThreeWaves, halves);
  EXPECT_THAT(halves.download(), testing::ElementsAre(64, 64, 256));
  gpu.run("in_variables", kThreeWaves, halves);
  EXPECT_THAT(halves.download(), testing::Each(64 + 192));
  gpu.run("in_lds", kThreeWaves, halves, 3U);
  EXPECT_THAT(halves.download(), testing::Each(64));

  const auto bytes = gpu.device.zeros<uint8_t>(7);
  gpu.run("set_bits", kThreeWaves, bytes);
  EXPECT_THAT(bytes.download(), testing::ElementsAre(0, 0, 0, 0, 255, 255, 255));
}

TEST_P(NarrowAtomics, AreReportedPastTheEndOrOnWhatNothingWrote) {
  const Error overrun = gpu.finding(Errc::global_out_of_bounds, "set_bits", kThreeWaves, gpu.device.zeros<uint8_t>(6));
  EXPECT_EQ(overrun.number("item_x"), 2U);
  const std::vector<Error> unwritten = gpu.findings("in_lds", kThreeWaves, halves, 2U);
  ASSERT_FALSE(unwritten.empty());
  EXPECT_EQ(unwritten.front().code(), Errc::lds_uninitialised);
}

TEST_P(NarrowAtomics, AWholeWordStillNeedsFourBytes) {
  const auto six_bytes = gpu.device.upload(std::vector<uint8_t>(6, 0xff));
  gpu.finding(Errc::global_out_of_bounds, "add_word", kOneItem, six_bytes);
  gpu.finding(Errc::global_out_of_bounds, "multiply_word", kOneItem, six_bytes, 77'777U);
  EXPECT_THAT(six_bytes.download(), testing::Each(0xff));
}

INSTANTIATE_TEST_SUITE_P(, NarrowAtomics, testing::ValuesIn(every_target({"-O2", "-O0"})),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace aqlet::test
