// LDS, with each kernel built both by the stock compiler (lds/) and with the plugin (lowering/).
#include <algorithm>

#include "conform/trial.hpp"

namespace aqlet::conform {
namespace {

constexpr std::string_view kWrongSize = "a group gets less LDS than the packet's group_segment_size";
constexpr std::string_view kWrongPlace = "the compiler or the runtime puts a variable in the wrong place";
constexpr Rule kStatic{
    "Static variables are aligned, disjoint and within the packet's LDS size, and keep what is written", kLdsLowering,
    kWrongPlace};
constexpr Rule kBase{
    "Dynamic LDS starts at the static size rounded up to its alignment, and the packet asks for that plus its size",
    kLdsLowering, kWrongPlace};
constexpr Rule kAliases{"All extern arrays of a kernel share one address, at the largest of their alignments",
                        kLdsLowering, kWrongPlace};
constexpr Rule kExactLimit{"A work-group can use every byte of the device's group segment", kHsaRuntime, kWrongSize};
constexpr Rule kOverLimit{"A launch whose static plus dynamic LDS exceeds the device's group segment is refused",
                          kHsaRuntime, "the runtime does not check the sum of static and dynamic LDS"};
constexpr Rule kIsolation{"Each work-group has LDS of its own", kLlvmGuide, "work-groups share their LDS"};
constexpr Rule kShared{"The waves of a work-group share its LDS, and a barrier orders their accesses", kLlvmGuide,
                       "a barrier or an LDS atomic does not order a group's waves"};
constexpr Rule kLocals{"Each __local argument follows the one before, rounded up to its .pointee_align", kHipRuntime,
                       kWrongPlace};

Failure in_lds(std::string what) { return {.message = std::move(what), .field = "lds"}; }
Failure packet_size() { return {.message = "the packet's group_segment_size", .field = "group_segment_size"}; }

struct Region {
  uint64_t address, size, align;
  uint64_t end() const { return address + size; }
};

struct LdsReport {
  uint64_t packet_size;
  std::vector<Region> regions;
};

uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

// Each group's pattern is 13 more than that of the group before.
[[noreturn]] void fail_byte(uint64_t key, const LdsReport& report, uint32_t groups) {
  const uint64_t group = key >> 48, offset = key >> 16 & UINT32_MAX, written = key >> 8 & 0xff, value = key & 0xff;
  Failure at{.message = fmt::format("LDS offset {}, of a group_segment_size of {}", offset, report.packet_size),
             .field = "lds",
             .offset = offset,
             .group = {{group, 0, 0}},
             .cause = std::string(kWrongSize),
             .expected = std::to_string(written),
             .actual = std::to_string(value)};
  for (size_t r = 0; r < report.regions.size(); ++r)
    if (const Region& region = report.regions[r]; offset >= region.address && offset < region.end())
      at.hint =
          fmt::format("that is byte {} of variable {}, and every byte before it was kept", offset - region.address, r);
  for (uint64_t other = 0; other < groups && value != 0; ++other) {
    if (static_cast<uint8_t>(written + 13 * (other - group)) != value) continue;
    at.hint = fmt::format("group {} wrote that value at that offset", other);
    at.cause = kIsolation.cause;
  }
  throw std::move(at);
}

// What holds for every layout.
LdsReport checked_report(const Words& words, uint32_t groups, uint32_t block) {
  expect_equal({.message = "the work-items of the grid_size that finished", .field = "grid_size"}, groups * block,
               words[1] - kPoison);
  expect_that(words[2] >= 1 && words[2] <= 8, {.message = "the variables reported"}, "from 1 to 8", words[2]);
  LdsReport report{words[0], {}};
  for (uint32_t r = 0; r < words[2]; ++r) {
    const Region region{words[3 + 3 * r], words[4 + 3 * r], std::max(words[5 + 3 * r], 1U)};
    const Failure start = in_lds(fmt::format("the LDS offset of variable {}", r));
    expect_that(region.address % region.align == 0, start, fmt::format("a multiple of {}", region.align),
                region.address);
    expect_that(region.end() <= report.packet_size, in_lds(fmt::format("the LDS offset at which variable {} ends", r)),
                fmt::format("at most the group_segment_size, {}", report.packet_size), region.end());
    for (const Region& other : report.regions)
      expect_that(region.size == 0 || region.address >= other.end() || other.address >= region.end(), start,
                  fmt::format("clear of {} to {}", other.address, other.end()), region.address);
    report.regions.push_back(region);
  }
  if (const std::optional<uint64_t> wrong = minimum_at(words, 28)) fail_byte(*wrong, report, groups);
  return report;
}

LdsReport run(Trial& trial, const std::string& kernel, uint64_t dynamic = 0, uint32_t groups = 1) {
  constexpr uint32_t kBlock = 200;
  return checked_report(
      trial.observe(kernel, {.groups = groups, .block = kBlock, .lds = dynamic}, 32, {static_cast<uint32_t>(dynamic)}),
      groups, kBlock);
}

// The kernel has five static bytes, and then its dynamic LDS.
LdsReport expect_dynamic_base(Trial& trial, const std::string& kernel, uint64_t alignment, uint64_t size) {
  LdsReport report = run(trial, kernel, size);
  expect_equal(in_lds("the offset of dynamic LDS"), round_up(5, alignment), report.regions.at(1).address);
  expect_equal(packet_size(), round_up(5, alignment) + size, report.packet_size);
  return report;
}

class Cases {
 public:
  Cases(Suite& suite, bool lowered) : suite_(suite), lowered_(lowered) {}

  void add_all() {
    add_static();
    add_dynamic();
    add_limits();
    add_sharing();
    add_locals();
  }

 private:
  void add(const std::string& name, Rule rule, std::function<void(Trial&)> body, bool is_opencl = false) {
    const char* const unit = is_opencl ? (lowered_ ? "opencl-lowered" : "opencl") : lowered_ ? "lowered" : "main";
    Case one{(lowered_ ? "lowering/" : "lds/") + name, rule, std::move(body), unit};
    // The launch is refused before it reaches the device.
    if (rule.text == kOverLimit.text) one.tests = Tests::host;
    suite_.add_variants(one);
  }

  void add_static() {
    for (const auto& [name, kernel] : {std::pair{"mixed-alignments", "static_mixed"},
                                       {"odd-sizes", "static_bytes"},
                                       {"over-aligned", "static_over_aligned"},
                                       {"48-kib", "static_large"},
                                       {"in-callee", "static_in_callee"},
                                       {"in-shared-and-nested-callees", "static_in_shared_callee"},
                                       {"behind-function-pointer", "static_behind_pointer"}})
      add(fmt::format("static/{}", name), kStatic, [chosen = kernel](Trial& trial) { run(trial, chosen); });
  }

  void add_dynamic() {
    for (uint32_t alignment = 1; alignment <= 256; alignment *= 2)
      add(fmt::format("dynamic/aligned-{}", alignment), kBase, [alignment](Trial& trial) {
        expect_dynamic_base(trial, fmt::format("dynamic_{}", alignment), alignment, trial.random(600, 3000));
      });
    add("dynamic/zero-bytes", kBase, [](Trial& trial) { expect_dynamic_base(trial, "dynamic_16", 16, 0); });
    add("dynamic/one-byte", kBase, [](Trial& trial) { expect_dynamic_base(trial, "dynamic_8", 8, 1); });
    add("dynamic/in-callee", kBase,
        [](Trial& trial) { expect_dynamic_base(trial, "dynamic_in_callee", 64, trial.random(600, 3000)); });
    add("dynamic/without-static", kBase, [](Trial& trial) {
      const uint64_t size = trial.random(600, 3000);
      const LdsReport report = run(trial, "dynamic_only", size);
      expect_equal(in_lds("the offset of dynamic LDS"), 0, report.regions[0].address);
      expect_equal(packet_size(), size, report.packet_size);
    });
    add("dynamic/aliases", kAliases, [](Trial& trial) {
      const LdsReport report = expect_dynamic_base(trial, "dynamic_aliases", 32, trial.random(600, 3000));
      expect_equal(in_lds("the LDS offset of the second array"), 32, report.regions.at(2).address);
      expect_equal(in_lds("the LDS offset of the third array"), 32, report.regions.at(3).address);
    });
  }

  void add_limits() {
    for (const auto& [name, kernel, fixed] :
         {std::tuple{"dynamic", "dynamic_only", 0U}, {"static-plus-dynamic", "static_large", 49152U}}) {
      add(fmt::format("limit/exactly/{}", name), kExactLimit, [chosen = kernel, used = fixed](Trial& trial) {
        const uint64_t limit = trial.device().info().max_lds;
        expect_equal(in_lds("the end of dynamic LDS"), limit, run(trial, chosen, limit - used).regions.back().end());
      });
      add(fmt::format("limit/one-byte-more/{}", name), kOverLimit, [chosen = kernel, used = fixed](Trial& trial) {
        const uint64_t limit = trial.device().info().max_lds, dynamic = limit - used + 1;
        trial.expect_refusal(
            chosen, {.groups = 1, .block = 64, .lds = dynamic}, {0},
            fmt::format("a launch of {} static + {} dynamic bytes of LDS, with a limit of {}", used, dynamic, limit));
      });
    }
  }

  void add_sharing() {
    add("isolation/static", kIsolation, [](Trial& trial) { run(trial, "static_bytes", 0, 64); });
    add("isolation/dynamic", kIsolation, [](Trial& trial) { run(trial, "dynamic_only", trial.random(600, 3000), 64); });
    add("sharing/atomics", kShared, [](Trial& trial) {
      const Words totals = trial.observe("lds_atomics", {.groups = 5, .block = 1000}, 5);
      for (uint32_t group = 0; group < 5; ++group)
        expect_equal({.message = "the sum in LDS", .field = "lds", .group = {{group, 0, 0}}}, 499500 + 1000 * group,
                     totals[group]);
    });
    add("sharing/phases", kShared, [](Trial& trial) {
      const Words values = trial.observe("lds_phases", {.groups = 1, .block = 256}, 256);
      for (uint32_t i = 0; i < 256; ++i)
        expect_equal(in_lds(fmt::format("what work-item {} read from LDS", i)), (255 - (i + 100) % 256) * 3 + 1,
                     values[i]);
    });
  }

  // The kernel has five static bytes, a block of bytes, and a block of `type`.
  static void expect_locals(Trial& trial, const char* type, uint64_t alignment, uint32_t first, uint32_t second) {
    const LdsReport report = checked_report(trial.observe(fmt::format("local_{}", type), {.groups = 1, .block = 1}, 32,
                                                          {Arg::local(first), Arg::local(second), first, second}),
                                            1, 1);
    expect_equal(in_lds("the LDS offset of the first block"), 5, report.regions.at(1).address);
    expect_equal(in_lds("the LDS offset of the second block"), round_up(5 + first, alignment),
                 report.regions.at(2).address);
    expect_equal(packet_size(), round_up(5 + first, alignment) + second, report.packet_size);
  }

  void add_locals() {
    for (const auto& [type, alignment] :
         {std::pair{"uchar", 1}, {"ushort", 2}, {"uint", 4}, {"float4", 16}, {"double16", 128}})
      add(
          fmt::format("local-argument/aligned-{}", alignment), kLocals,
          [name = type, step = alignment](Trial& trial) {
            expect_locals(trial, name, step, 2 * trial.random(1, 300), trial.random(1, 900));
          },
          true);
    add(
        "local-argument/exactly-the-limit", kExactLimit,
        [](Trial& trial) { expect_locals(trial, "float4", 16, 2, trial.device().info().max_lds - 16); }, true);
    add(
        "local-argument/one-byte-more", kOverLimit,
        [](Trial& trial) {
          trial.expect_refusal("local_float4", {.groups = 1, .block = 1},
                               {Arg::local(2), Arg::local(trial.device().info().max_lds - 15), 0, 0},
                               "a launch whose __local blocks end one byte past the limit");
        },
        true);
  }

  Suite& suite_;
  const bool lowered_;
};

}  // namespace

void add_lds_cases(Suite& suite) {
  for (const bool lowered : {false, true}) Cases(suite, lowered).add_all();
}

}  // namespace aqlet::conform
