// The conversions of narrow floats against LLVM's, for every code and every way in which a float can round.
#include "sim/isa/narrow_floats.hpp"

#include <gtest/gtest.h>
#include <llvm/ADT/APFloat.h>

namespace aqlet::sim {
namespace {

using llvm::APFloat;

const std::pair<NarrowFloat, const llvm::fltSemantics&> kFormats[] = {
    {kHalf, APFloat::IEEEhalf()},    {kBfloat, APFloat::BFloat()},          {kFp8, APFloat::Float8E4M3FN()},
    {kBf8, APFloat::Float8E5M2()},   {kFp8Fnuz, APFloat::Float8E4M3FNUZ()}, {kBf8Fnuz, APFloat::Float8E5M2FNUZ()},
    {kFp6, APFloat::Float6E2M3FN()}, {kBf6, APFloat::Float6E3M2FN()},       {kFp4, APFloat::Float4E2M1FN()}};

APFloat decoded(const NarrowFloat& format, const llvm::fltSemantics& semantics, uint32_t code) {
  return {semantics, llvm::APInt(format.bits(), code)};
}

TEST(NarrowFloats, EveryCodeWidensAsInLlvm) {
  for (const auto& [format, semantics] : kFormats) {
    for (uint32_t code = 0; code < 1U << format.bits(); ++code) {
      const float ours = Widener(format)(code), theirs = decoded(format, semantics, code).convertToFloat();
      ASSERT_TRUE(std::isnan(theirs) ? std::isnan(ours) : bits_of(ours) == bits_of(theirs))
          << format.bits() << " bits, code " << code << ": " << ours << " for " << theirs;
    }
  }
}

// Of the bits after the one that decides a tie, it only matters whether any is set.
TEST(NarrowFloats, EveryFloatNarrowsAsInLlvm) {
  for (const auto& [format, semantics] : kFormats) {
    const unsigned rest = kMantissaBits<float> - format.mantissa_bits - 1;
    for (uint64_t top = 0; top < uint64_t{1} << 32; top += 1U << rest) {
      for (const uint32_t low : {0U, 1U, (1U << rest) - 1}) {
        const float value = as_float(top | low);
        if (std::isnan(value) && !APFloat::semanticsHasNaN(semantics)) continue;
        APFloat theirs(value);
        bool is_inexact = false;
        if (std::isinf(value) && !APFloat::semanticsHasNaN(semantics))
          theirs = APFloat::getLargest(semantics, value < 0);
        else
          theirs.convert(semantics, APFloat::rmNearestTiesToEven, &is_inexact);
        const APFloat ours = decoded(format, semantics, to_narrow(format, value));
        ASSERT_TRUE(theirs.isNaN() ? ours.isNaN() : ours.bitwiseIsEqual(theirs)) << format.bits() << " bits: " << value;
      }
    }
  }
}

TEST(NarrowFloats, DitherRoundsUpAsOftenAsTheValueIsNear) {
  // 1.03125 is a quarter of the way from 1 to the next value.
  unsigned ups = 0;
  for (unsigned step = 0; step < 256; ++step) ups += to_narrow(kFp8, 1.03125, Saturation::none, step / 256.0) - 0x38;
  EXPECT_EQ(ups, 64U);
}

}  // namespace
}  // namespace aqlet::sim
