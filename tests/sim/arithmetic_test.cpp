// Compiled integer and float code against the host's results for the same source.
#include "test/sim/arithmetic.h"

#include <fmt/format.h>

#include <random>

#include "gpu.hpp"

namespace aqlet::test {
namespace {

using arithmetic::Bits;
using arithmetic::Family;
using arithmetic::kMostResults;

constexpr uint32_t kCases = 4096, kUniformCases = 512;

// Uniform bits would never be zero, a limit, a denormal or a tie. These often are, in each of the formats.
Bits interesting_bits(Family family, std::mt19937_64& random) {
  constexpr unsigned kWidths[] = {8, 8, 16, 16, 32, 32, 64, 64, 16, 32, 64};
  const unsigned width = kWidths[family], exponent_bits = width == 16 ? 5 : width == 32 ? 8 : 11;
  const auto ones = [](unsigned count) { return count == 0 ? 0 : ~Bits{0} >> (64 - count); };
  const auto pattern = [&](unsigned count) -> Bits {
    const Bits choices[] = {random(),
                            random(),
                            random() & ones(random() % count),
                            random() << random() % count,
                            random() % 5 - 2,
                            ones(count - 1) + random() % 3};
    return choices[random() % std::size(choices)] & ones(count);
  };
  Bits bits = 0;
  for (unsigned shift = 0; shift < 64; shift += width) {
    const unsigned mantissa_bits = width - 1 - exponent_bits;
    const Bits value = family < arithmetic::kF16 ? pattern(width)
                                                 : random() % 2 << (width - 1) |
                                                       pattern(exponent_bits) << mantissa_bits | pattern(mantissa_bits);
    bits |= value << shift;
  }
  return bits;
}

template <Family Which>
void check_family(const Gpu& gpu) {
  std::mt19937_64 random(Which);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  std::vector<Bits> input(size_t{3} * kCases);
  for (Bits& bits : input) bits = interesting_bits(Which, random);
  const auto in = gpu.device.upload(input);

  for (const bool by_lane : {true, false}) {
    const std::string kernel = fmt::format("by_{}_{}", by_lane ? "lane" : "group", int{Which});
    const uint32_t cases = by_lane ? kCases : kUniformCases, block = by_lane ? 128 : 1;
    const auto out = gpu.device.allocate<Bits>(size_t{cases} * kMostResults);
    gpu.run(kernel, {.groups = cases / block, .block = block}, out, in);
    const std::vector<Bits> results = out.download();

    int wrong = 0;
    for (size_t i = 0; i < cases && wrong < 4; ++i) {
      const Bits *operands = &input[3 * i], *result = &results[i * kMostResults];
      auto put = [&](std::string_view name, auto value) {
        const Bits got = *result++, expected = arithmetic::to_bits(value);
        if (got == expected) return;
        ++wrong;
        ADD_FAILURE() << fmt::format("{} '{}' of {:#x} gives {:#x}, not {:#x}", kernel, name,
                                     fmt::join(operands, operands + 3, ", "), got, expected);
      };
      arithmetic::evaluate<Which>(operands[0], operands[1], operands[2], put);
    }
  }
}

class Arithmetic : public testing::TestWithParam<Build> {};

TEST_P(Arithmetic, EqualsTheHosts) {
  const Gpu gpu(GetParam().target, compile("test/sim/arithmetic.hip", GetParam()), Checks::bounds);
  [&]<int... Families>(std::integer_sequence<int, Families...>) {
    (check_family<Family(Families)>(gpu), ...);
  }(std::make_integer_sequence<int, arithmetic::kFamilies>());
}

std::vector<Build> builds() {
  std::vector<Build> all = every_target(full_run() ? Words{"-O2", "-O0"} : Words{"-O2"});
  if (!full_run()) all.push_back({.target = "gfx942", .optimise = "-O0"});
  all.push_back({.target = "gfx90a", .clang = 19});
  all.push_back({.target = "gfx1100", .clang = 19});
  for (const char* target : {"gfx90a", "gfx1030"}) all.push_back({.target = target, .clang = 15, .version = 4});
  return all;
}

INSTANTIATE_TEST_SUITE_P(, Arithmetic, testing::ValuesIn(builds()), testing::PrintToStringParamName());

}  // namespace
}  // namespace aqlet::test
