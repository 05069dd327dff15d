// Triton's own output: masked buffer accesses, DPP reductions, and MFMA and WMMA as a compiler lays them out.
#include <cmath>

#include "gpu.hpp"
#include "harness/rocm.hpp"

namespace aqlet::test {
namespace {

// Small multiples of a quarter, whose sums of products are exact.
std::vector<_Float16> halves(size_t count, size_t stride) {
  std::vector<_Float16> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<_Float16>(static_cast<float>(i * stride % 23) / 4 - 2);
  return values;
}

class Triton : public testing::TestWithParam<std::string> {
 protected:
  TempDir folder;
};

TEST_P(Triton, MultipliesMatrices) {
  constexpr int kSide = 64, kDepth = 192;
  const Gpu gpu(GetParam(), triton_sample(GetParam(), "mm", folder.path()));
  const auto a = halves(size_t{kSide} * kDepth, 7), b = halves(a.size(), 11);
  const auto product = gpu.device.allocate<float>(size_t{kSide} * kSide);
  gpu.run("mm", {.groups = 1}, gpu.device.upload(a), gpu.device.upload(b), product, kDepth);

  std::vector<float> expected(product.size());
  for (int i = 0; i < kSide; ++i)
    for (int j = 0; j < kSide; ++j)
      for (int k = 0; k < kDepth; ++k)
        expected[i * kSide + j] += static_cast<float>(a[i * kDepth + k]) * static_cast<float>(b[k * kSide + j]);
  EXPECT_TRUE(product.download() == expected);
}

TEST_P(Triton, NormalisesRowsThatAreShorterThanItsBlock) {
  constexpr int kRows = 3, kLength = 208;
  constexpr float kEpsilon = 0.25F;
  const Gpu gpu(GetParam(), triton_sample(GetParam(), "rms", folder.path()));
  const auto x = halves(size_t{kRows} * kLength, 5), weights = halves(kLength, 3);
  const auto out = gpu.device.allocate<_Float16>(x.size());
  gpu.run("rms", {.groups = kRows}, gpu.device.upload(x), gpu.device.upload(weights), out, kLength, kEpsilon);

  const std::vector<_Float16> y = out.download();
  for (size_t row = 0; row < x.size(); row += kLength) {
    double squares = 0;
    for (size_t i = 0; i < kLength; ++i) squares += std::pow(static_cast<double>(x[row + i]), 2);
    for (size_t i = 0; i < kLength; ++i) {
      const double weighted = static_cast<double>(x[row + i]) * static_cast<double>(weights[i]);
      ASSERT_NEAR(static_cast<double>(y[row + i]), weighted / std::sqrt(squares / kLength + kEpsilon), 0.004)
          << row + i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Triton, testing::Values("gfx942", "gfx1100"),
                         [](const auto& target) { return target.param; });

}  // namespace
}  // namespace aqlet::test
