// Grids, waves, scratch and the stack.
#include "conform/trial.hpp"

namespace aqlet::conform {
namespace {

constexpr std::string_view kWrongIds = "work-groups or work-items get the wrong IDs";
constexpr std::string_view kWrongPrivate = "private memory is shared, misplaced or too small";
constexpr Rule kGrid{"Every work-item of the grid runs exactly once, with its own IDs", kHsaRuntime, kWrongIds};
constexpr Rule kPartial{"Groups at the edge of a grid have only the work-items that are in the grid", kLlvmGuide,
                        "a grid_size that is no multiple of the workgroup_size is rounded"};
constexpr Rule kPacket{"A kernel can read its dispatch packet, which counts the grid in work-items", kHsaRuntime,
                       "the dispatch pointer is wrong, or the packet's slot is reused too early"};
constexpr Rule kWaves{
    "Work-items fill waves of the descriptor's size in order, and the last wave has only those that are left",
    kLlvmGuide, "waves have the wrong size or the wrong lanes"};
constexpr Rule kScratch{"Each work-item has private memory of its own, of the packet's size", kLlvmGuide,
                        kWrongPrivate};
constexpr Rule kStack{"A kernel with a dynamic stack gets at least 1,024 bytes, or what the launch asks for",
                      kHipRuntime, kWrongPrivate};

using Axes = std::array<uint64_t, 3>;

// `key` has the group of a work-item that was outside the grid.
[[noreturn]] void fail_stray(uint64_t key, const Axes& items, const Axes& block) {
  const Axes group = {key & 0xfffff, key >> 20 & 0xfffff, key >> 40};
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint64_t groups = (items[axis] + block[axis] - 1) / block[axis];
    const std::string field = fmt::format("workgroup_id_{}", "xyz"[axis]);
    expect_that(group[axis] < groups,
                {.message = field, .field = field, .group = group, .cause = std::string(kWrongIds)},
                fmt::format("less than {}", groups), group[axis]);
  }
  throw Failure{.message = "the work-items of the group",
                .field = "grid_size",
                .group = group,
                .expected = fmt::format("all inside the grid_size of {}", fmt::join(items, "x")),
                .actual = "one outside it"};
}

[[noreturn]] void fail_item(const Axes& item, const Axes& items, const Axes& block, const Words& expected,
                            const Words& actual) {
  Failure at{.group = Axes{item[0] / block[0], item[1] / block[1], item[2] / block[2]}};
  const std::string name = fmt::format("work-item ({})", fmt::join(item, ", "));
  at.message = "the times that " + name + " ran";
  at.field = "grid_size";
  for (size_t axis = 0; axis < 3; ++axis) {
    if (item[axis] < items[axis] - items[axis] % block[axis]) continue;
    at.field = fmt::format("grid_size_{}", "xyz"[axis]);
    at.message =
        fmt::format("the times that {} ran, in the partial group at the end of {} = {}", name, at.field, items[axis]);
  }
  expect_equal(at, 1, actual[0] >> 30);
  at.cause = kWrongIds;
  at.field = "workitem_id";
  at.message = "the packed workitem_id of " + name;
  expect_equal(at, expected[0] & ((1 << 30) - 1), actual[0] & ((1 << 30) - 1));
  at.field = "workgroup_id";
  at.message = "x + 3y + 7z of the workgroup_id of " + name;
  at.expected = std::to_string(expected[1]);
  at.actual = std::to_string(actual[1]);
  throw std::move(at);
}

void expect_grid(Trial& trial, const Dim3& items, const Dim3& block, uint8_t dimensions = 3) {
  const auto word = [](uint64_t value) { return static_cast<uint32_t>(value); };
  const Words seen = trial.observe(
      "identify", {.items = items, .block = block, .dimensions = dimensions}, 2 + 2 * items.x * items.y * items.z,
      {word(block.x), word(block.y), word(block.z), word(items.x), word(items.y), word(items.z)});
  const Axes grid = {items.x, items.y, items.z}, shape = {block.x, block.y, block.z};
  if (const std::optional<uint64_t> stray = minimum_at(seen, 0)) fail_stray(*stray, grid, shape);
  size_t at = 2;
  for (uint64_t z = 0; z < items.z; ++z) {
    for (uint64_t y = 0; y < items.y; ++y) {
      for (uint64_t x = 0; x < items.x; ++x, at += 2) {
        const uint32_t ids = word(1 << 30 | z % block.z << 20 | y % block.y << 10 | x % block.x),
                       groups = word(x / block.x + 3 * (y / block.y) + 7 * (z / block.z));
        if (seen[at] - kPoison != ids || seen[at + 1] - kPoison != groups)
          fail_item({x, y, z}, grid, shape, {ids, groups}, {seen[at] - kPoison, seen[at + 1] - kPoison});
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
    throw Skip{fmt::format("{} has no waves of {}", trial.processor(), wave_size)};
  const Words seen = trial.observe("wave_shape", {.groups = 1, .block = kItems}, 2 * kItems);
  for (uint32_t item = 0; item < kItems; ++item) {
    expect_equal({.message = fmt::format("the lane of work-item {}", item), .field = "enable_wavefront_size32"},
                 item % wave_size, seen[2 * item]);
    expect_equal({.message = fmt::format("the active lanes around work-item {}", item), .field = "exec"},
                 std::min(wave_size, kItems - item / wave_size * wave_size), seen[2 * item + 1]);
  }
}

// Word i of work-item w holds 4099 w + i.
void expect_private(Trial& trial, const char* kernel, uint32_t groups, uint32_t step) {
  constexpr uint32_t kBlock = 256, kStride = 4099;
  const Words seen = trial.observe(kernel, {.groups = groups, .block = kBlock}, 3, {step});
  if (const std::optional<uint64_t> wrong = minimum_at(seen, 0)) {
    const uint64_t item = *wrong >> 48, index = *wrong >> 32 & 0xffff, value = *wrong & UINT32_MAX;
    const bool is_anothers = value % kStride == index && value / kStride < groups * kBlock;
    expect_that(false,
                {.message = fmt::format("offset {} of the private array of work-item {}", 4 * index, item % kBlock),
                 .field = "private",
                 .offset = 4 * index,
                 .group = Axes{item / kBlock, 0, 0},
                 .hint = is_anothers ? fmt::format("work-item {} of group {} wrote that to its own array",
                                                   value / kStride % kBlock, value / kStride / kBlock)
                                     : ""},
                std::to_string(item * kStride + index), value);
  }
  expect_equal({.message = "the work-items of the grid_size that finished", .field = "grid_size"}, groups * kBlock,
               seen[2] - kPoison);
}

void expect_recursion(Trial& trial, uint32_t levels, uint32_t stack) {
  const Words seen = trial.observe("recurse", {.groups = 1, .block = 70, .stack = stack}, 70, {levels});
  for (uint32_t item = 0; item < 70; ++item)
    expect_equal(
        {.message = fmt::format("the sum of what work-item {} kept in its private segment", item), .field = "private"},
        levels * (levels + 1) / 2 + levels * item, seen[item]);
}

void expect_own_packet(Trial& trial) {
  const Words seen = trial.observe("own_packet", {.groups = {2, 3, 4}, .block = {5, 6, 7}, .lds = 123}, 8);
  const struct {
    const char* field;
    size_t offset, size;
    uint32_t value;
  } fields[] = {{"setup", 2, 2, 3},
                {"workgroup_size_x", 4, 2, 5},
                {"workgroup_size_y", 6, 2, 6},
                {"workgroup_size_z", 8, 2, 7},
                {"reserved0", 10, 2, 0},
                {"grid_size_x", 12, 4, 10},
                {"grid_size_y", 16, 4, 18},
                {"grid_size_z", 20, 4, 28},
                {"private_segment_size", 24, 4, 0},
                {"group_segment_size", 28, 4, 123}};
  for (const auto& [field, offset, size, value] : fields)
    expect_equal({.message = fmt::format("the packet's {}", field), .field = field}, value,
                 bytes_at(seen, offset, size));
}

}  // namespace

void add_dispatch_cases(Suite& suite) {
  const auto add_grid = [&](const char* group, Rule rule, const Grid& grid) {
    suite.add_variants({fmt::format("dispatch/{}/{}", group, grid.name), rule,
                        [&grid](Trial& trial) { expect_grid(trial, grid.items, grid.block, grid.dimensions); }});
  };
  for (const Grid& grid : kWholeGrids) add_grid("grid", kGrid, grid);
  for (const Grid& grid : kPartialGrids) add_grid("partial-groups", kPartial, grid);

  suite.add_variants({"dispatch/packet", kPacket, expect_own_packet});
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
