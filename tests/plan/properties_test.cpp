// The planner against a model that is written the slow and obvious way, in 128-bit arithmetic.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "aqlet/error.hpp"
#include "aqlet/plan.hpp"
#include "harness/bytes.hpp"

namespace aqlet::test {
namespace {

__extension__ using Wide = unsigned __int128;
const Target kTarget{"gfx90a"};

uint64_t between(uint64_t least, uint64_t most) { return *rc::gen::resize(100, rc::gen::inRange(least, most + 1)); }

// Mostly a usual value, and sometimes one at the edge of a field's width.
uint64_t usual_or_extreme(uint64_t most) {
  if (between(0, 9) != 0) return between(1, most);
  return (uint64_t{1} << *rc::gen::element(0, 10, 16, 22, 31, 32, 54, 63)) + between(0, 2) - 1;
}

std::optional<LaunchPlan> try_plan(const KernelInfo& kernel, const Launch& launch, const Args& args = {}) try {
  return plan_launch(kernel, kTarget, launch, args);
} catch (const Error&) {
  return std::nullopt;
}

template <class Property>
void check(Property&& property) {
  EXPECT_TRUE(rc::check([&] {
    for (int i = 0; i < 30; ++i) property();
  }));
}

TEST(Properties, AGridIsAcceptedExactlyWhenItFitsAndIsNeverCut) {
  check([] {
    KernelInfo kernel;
    kernel.max_block_size = between(1, 1024);
    kernel.uniform_groups = between(0, 1);
    const uint64_t block[] = {usual_or_extreme(16), usual_or_extreme(4), usual_or_extreme(4)};
    const uint64_t grid[] = {usual_or_extreme(1 << 29), usual_or_extreme(8), usual_or_extreme(8)};
    const bool in_items = between(0, 1);
    Launch launch{.block = {block[0], block[1], block[2]}};
    (in_items ? launch.items : launch.groups) = {grid[0], grid[1], grid[2]};

    bool fits =
        std::max({block[0], block[1], block[2]}) <= 1024 && block[0] * block[1] * block[2] <= kernel.max_block_size;
    Wide items[3];
    for (int axis = 0; axis < 3; ++axis) {
      items[axis] = Wide{grid[axis]} * (in_items ? 1 : block[axis]);
      fits = fits && block[axis] > 0 && items[axis] > 0 && items[axis] <= UINT32_MAX &&
             (!kernel.uniform_groups || items[axis] % block[axis] == 0);
    }
    const std::optional<LaunchPlan> plan = try_plan(kernel, launch);
    RC_ASSERT(plan.has_value() == fits);
    for (int axis = 0; axis < 3 && plan; ++axis) {
      RC_ASSERT(plan->items[axis] == static_cast<uint64_t>(items[axis]));
      RC_ASSERT(plan->block[axis] == block[axis]);
    }
  });
}

TEST(Properties, LdsRegionsAreAlignedDisjointAndWithinTheLimit) {
  check([] {
    KernelInfo kernel;
    kernel.static_lds = between(0, 30000);
    const uint64_t dynamic = usual_or_extreme(20000);
    Wide end = Wide{kernel.static_lds} + dynamic;
    std::vector<Arg> args;
    std::vector<uint64_t> offsets;
    for (uint64_t left = between(0, 4); left > 0; --left, kernel.kernarg_size += 4) {
      const uint32_t alignment = 1 << between(0, 8);
      const uint64_t size = usual_or_extreme(10000);
      kernel.args.push_back({.kind = ArgKind::dynamic_shared_pointer,
                             .offset = kernel.kernarg_size,
                             .size = 4,
                             .pointee_align = alignment});
      args.push_back(Arg::local(size));
      while (end % alignment != 0) ++end;
      offsets.push_back(static_cast<uint64_t>(end));
      end += size;
    }
    const std::optional<LaunchPlan> plan = try_plan(kernel, {.groups = 1, .block = 1, .lds = dynamic}, args);
    RC_ASSERT(plan.has_value() == (end <= 65536));
    if (!plan) return;
    RC_ASSERT(plan->lds.total == static_cast<uint64_t>(end));
    for (size_t i = 0; i < offsets.size(); ++i) RC_ASSERT(value_at<uint32_t>(plan->kernarg, 4 * i) == offsets[i]);
  });
}

TEST(Properties, EveryArgumentIsAtItsOffsetAndEveryOtherByteIsZero) {
  check([] {
    KernelInfo kernel;
    std::vector<std::string> values;
    std::string expected;
    const uint64_t largest = between(0, 1) ? 8 : 70;
    for (uint64_t left = between(0, 12); left > 0; --left) {
      expected.append(between(0, 9), '\0');
      const bool is_hidden = left == 3;
      const std::string value =
          is_hidden ? bytes_of<uint16_t>(37) : std::string(between(0, largest), static_cast<char>(between(1, 255)));
      kernel.args.push_back({.kind = is_hidden ? ArgKind::hidden_group_size_x : ArgKind::by_value,
                             .offset = static_cast<uint32_t>(expected.size()),
                             .size = static_cast<uint32_t>(value.size())});
      if (!is_hidden) values.push_back(value);
      expected += value;
    }
    kernel.kernarg_size = expected.append(between(0, 9), '\0').size();
    if (between(0, 3) == 0) {
      std::reverse(kernel.args.begin(), kernel.args.end());
      std::reverse(values.begin(), values.end());
    }
    std::vector<Arg> args;
    args.reserve(values.size());
    for (const std::string& value : values) args.emplace_back(ValueType::bytes, value.data(), value.size());
    RC_ASSERT(bytes_of(plan_launch(kernel, kTarget, {.groups = 5, .block = 37}, args).kernarg) == expected);

    if (args.empty()) return;
    const size_t wrong = between(0, args.size() - 1);
    args[wrong] = Arg(ValueType::bytes, values[wrong].c_str(), values[wrong].size() + 1);
    RC_ASSERT(!try_plan(kernel, {.groups = 5, .block = 37}, args).has_value());
  });
}

}  // namespace
}  // namespace aqlet::test
