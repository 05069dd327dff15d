// Grids, waves, scratch and the stack.
#include "conform/trial.hpp"

namespace aqlet::conform {
namespace {

constexpr Rule kGrid{"Every work-item of the grid runs exactly once, with its own IDs", kHsaRuntime};
constexpr Rule kPartial{"Groups at the edge of a grid have only the work-items that are in the grid", kLlvmGuide};
constexpr Rule kPacket{"A kernel can read its dispatch packet, which counts the grid in work-items", kHsaRuntime};
constexpr Rule kWaves{
    "Work-items fill waves of the descriptor's size in order, and the last wave has only those that are left",
    kLlvmGuide};
constexpr Rule kScratch{"Each work-item has private memory of its own, of the packet's size", kLlvmGuide};
constexpr Rule kStack{"A kernel with a dynamic stack gets at least 1,024 bytes, or what the launch asks for",
                      kHipRuntime};

void expect_grid(Trial& trial, const Dim3& items, const Dim3& block, uint8_t dimensions = 3) {
  const auto word = [](uint64_t value) { return static_cast<uint32_t>(value); };
  const Words seen = trial.observe("identify", {.items = items, .block = block, .dimensions = dimensions},
                                   2 * items.x * items.y * items.z,
                                   {word(block.x), word(block.y), word(block.z), word(items.x), word(items.y)});
  size_t at = 0;
  for (uint64_t z = 0; z < items.z; ++z) {
    for (uint64_t y = 0; y < items.y; ++y) {
      for (uint64_t x = 0; x < items.x; ++x, at += 2) {
        const uint64_t ids = z % block.z << 20 | y % block.y << 10 | x % block.x,
                       groups = x / block.x + 3 * (y / block.y) + 7 * (z / block.z);
        if (seen[at] == (1 << 30 | ids) && seen[at + 1] == groups) continue;
        const std::string item = fmt::format("work-item ({}, {}, {})", x, y, z);
        expect_equal("the times that " + item + " ran", 1, seen[at] >> 30);
        expect_equal("the packed IDs of " + item, ids, seen[at] & ((1 << 30) - 1));
        expect_equal("x + 3y + 7z of the group of " + item, groups, seen[at + 1]);
      }
    }
  }
}

struct Grid {
  const char* name;
  Dim3 items, block;
  uint8_t dimensions = 3;
};

constexpr Grid kWholeGrids[] = {
    {"one-item", 1, 1},
    {"one-dimension", 1280, 256},
    {"two-dimensions", {48, 40}, {16, 8}},
    {"three-dimensions", {15, 28, 6}, {5, 7, 3}},
    {"largest-block-in-x", 2048, 1024},
    {"largest-block-in-y", {1, 2048}, {1, 1024}},
    {"block-in-z", {2, 1, 192}, {1, 1, 64}},
    {"many-groups-in-x", 70000, 1},
    {"many-groups-in-y", {1, 5000}, 1},
    {"many-groups-in-z", {1, 1, 5000}, 1},
    {"stated-as-one-dimension", 192, 64, 1},
    {"stated-as-two-dimensions", {16, 24}, {8, 8}, 2},
};
constexpr Grid kPartialGrids[] = {
    {"one-dimension", 1000, 256}, {"two-dimensions", {37, 19}, {16, 8}}, {"three-dimensions", {11, 9, 7}, {4, 4, 4}},
    {"one-item-over", 257, 256},  {"smaller-than-the-block", 100, 256},
};

void expect_waves(Trial& trial, uint32_t wave_size) {
  constexpr uint32_t kItems = 150;
  if (trial.kernel("wave_shape").info().wave_size != wave_size)
    throw Skip{fmt::format("{} has no waves of {}", trial.code().target().processor, wave_size)};
  const Words seen = trial.observe("wave_shape", {.groups = 1, .block = kItems}, 2 * kItems);
  for (uint32_t item = 0; item < kItems; ++item) {
    expect_equal(fmt::format("the lane of work-item {}", item), item % wave_size, seen[2 * item]);
    expect_equal(fmt::format("the active lanes around work-item {}", item),
                 std::min(wave_size, kItems - item / wave_size * wave_size), seen[2 * item + 1]);
  }
}

void expect_private(Trial& trial, const char* kernel, uint32_t groups, uint32_t step) {
  const Words seen = trial.observe(kernel, {.groups = groups, .block = 256}, 2, {step});
  expect_equal("private words that read back wrong", 0, seen[0]);
  expect_equal("work-items that finished", groups * 256, seen[1]);
}

void expect_recursion(Trial& trial, uint32_t levels, uint32_t stack) {
  const Words seen = trial.observe("recurse", {.groups = 1, .block = 70, .stack = stack}, 70, {levels});
  for (uint32_t item = 0; item < 70; ++item)
    expect_equal(fmt::format("the sum of work-item {}", item), levels * (levels + 1) / 2 + levels * item, seen[item]);
}

}  // namespace

void add_dispatch_cases(Suite& suite) {
  const auto add_grid = [&](const char* group, Rule rule, const Grid& grid) {
    suite.add_variants({fmt::format("dispatch/{}/{}", group, grid.name), rule,
                        [&grid](Trial& trial) { expect_grid(trial, grid.items, grid.block, grid.dimensions); }});
  };
  for (const Grid& grid : kWholeGrids) add_grid("grid", kGrid, grid);
  for (const Grid& grid : kPartialGrids) add_grid("partial-groups", kPartial, grid);

  suite.add_variants(
      {"dispatch/packet", kPacket, [](Trial& trial) {
         const Words seen = trial.observe("own_packet", {.groups = {2, 3, 4}, .block = {5, 6, 7}, .lds = 123}, 8);
         const std::pair<const char*, uint32_t> expected[] = {{"setup", 3},        {"work-group x and y", 5 | 6 << 16},
                                                              {"work-group z", 7}, {"grid x", 10},
                                                              {"grid y", 18},      {"grid z", 28},
                                                              {"private size", 0}, {"LDS size", 123}};
         for (size_t i = 0; i < 8; ++i)
           expect_equal(fmt::format("the packet's {}", expected[i].first), expected[i].second,
                        i ? seen[i] : seen[0] >> 16);
       }});

  suite.add_variants({"dispatch/waves/of-32", kWaves, [](Trial& trial) { expect_waves(trial, 32); }});
  suite.add_variants({"dispatch/waves/of-64", kWaves, [](Trial& trial) { expect_waves(trial, 64); }, "tuned"});

  suite.add_variants(
      {"dispatch/scratch/small", kScratch, [](Trial& trial) { expect_private(trial, "private_small", 12, 1); }});
  suite.add_variants(
      {"dispatch/scratch/large", kScratch, [](Trial& trial) { expect_private(trial, "private_large", 3, 37); }});
  suite.add_variants({"dispatch/scratch/growing", kScratch, [](Trial& trial) {
                        for (const char* kernel : {"private_small", "private_large", "private_small"})
                          expect_private(trial, kernel, 2, 13);
                      }});
  suite.add_variants({"dispatch/stack/default", kStack, [](Trial& trial) { expect_recursion(trial, 8, 0); }});
  suite.add_variants({"dispatch/stack/enlarged", kStack, [](Trial& trial) { expect_recursion(trial, 400, 40 << 10); }});
}

}  // namespace aqlet::conform
