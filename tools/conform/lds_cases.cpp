// LDS, with each kernel built both by the stock compiler (lds/) and with the plugin (lowering/).
#include <algorithm>

#include "conform/trial.hpp"

namespace aqlet::conform {
namespace {

constexpr Rule kStatic{
    "Static variables are aligned, disjoint and within the packet's LDS size, and keep what is written", kLdsLowering};
constexpr Rule kBase{
    "Dynamic LDS starts at the static size rounded up to its alignment, and the packet asks for that plus its size",
    kLdsLowering};
constexpr Rule kAliases{"All extern arrays of a kernel share one address, at the largest of their alignments",
                        kLdsLowering};
constexpr Rule kExactLimit{"A work-group can use every byte of the device's group segment", kHsaRuntime};
constexpr Rule kOverLimit{"A launch whose static plus dynamic LDS exceeds the device's group segment is refused",
                          kHsaRuntime};
constexpr Rule kIsolation{"Each work-group has LDS of its own", kLlvmGuide};
constexpr Rule kShared{"The waves of a work-group share its LDS, and a barrier orders their accesses", kLlvmGuide};
constexpr Rule kLocals{"Each __local argument follows the one before, rounded up to its .pointee_align", kHipRuntime};

struct Region {
  uint64_t address, size, align;
  uint64_t end() const { return address + size; }
};

struct Report {
  uint64_t packet_size;
  std::vector<Region> regions;
};

uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

// What holds for every layout.
Report checked_report(const Words& words) {
  expect_that(words[2] >= 1 && words[2] <= 8, "the regions reported", "from 1 to 8", words[2]);
  expect_equal("bytes that read back wrong", 0, words[1]);
  Report report{words[0], {}};
  for (uint32_t r = 0; r < words[2]; ++r) {
    const Region region{words[3 + 3 * r], words[4 + 3 * r], words[5 + 3 * r]};
    const std::string name = fmt::format("region {}", r);
    expect_that(region.address % region.align == 0, "the address of " + name,
                fmt::format("a multiple of {}", region.align), region.address);
    expect_that(region.end() <= report.packet_size, "the end of " + name, fmt::format("at most {}", report.packet_size),
                region.end());
    for (const Region& other : report.regions)
      expect_that(region.size == 0 || region.address >= other.end() || other.address >= region.end(),
                  "the address of " + name, fmt::format("clear of {} to {}", other.address, other.end()),
                  region.address);
    report.regions.push_back(region);
  }
  return report;
}

Report run(Trial& trial, const std::string& kernel, uint64_t dynamic = 0, uint32_t groups = 1) {
  return checked_report(
      trial.observe(kernel, {.groups = groups, .block = 200, .lds = dynamic}, 32, {static_cast<uint32_t>(dynamic)}));
}

// The kernel has five static bytes, and then its dynamic LDS.
Report expect_dynamic_base(Trial& trial, const std::string& kernel, uint64_t alignment, uint64_t size) {
  Report report = run(trial, kernel, size);
  expect_equal("the base of dynamic LDS", round_up(5, alignment), report.regions.at(1).address);
  expect_equal("the packet's LDS size", round_up(5, alignment) + size, report.packet_size);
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
    suite_.add_variants({(lowered_ ? "lowering/" : "lds/") + name, rule, std::move(body), unit});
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
      const Report report = run(trial, "dynamic_only", size);
      expect_equal("the base of dynamic LDS", 0, report.regions[0].address);
      expect_equal("the packet's LDS size", size, report.packet_size);
    });
    add("dynamic/aliases", kAliases, [](Trial& trial) {
      const Report report = expect_dynamic_base(trial, "dynamic_aliases", 32, trial.random(600, 3000));
      expect_equal("the second array's address", 32, report.regions.at(2).address);
      expect_equal("the third array's address", 32, report.regions.at(3).address);
    });
  }

  void add_limits() {
    for (const auto& [name, kernel, fixed] :
         {std::tuple{"dynamic", "dynamic_only", 0U}, {"static-plus-dynamic", "static_large", 49152U}}) {
      add(fmt::format("limit/exactly/{}", name), kExactLimit, [chosen = kernel, used = fixed](Trial& trial) {
        const uint64_t limit = trial.device().info().max_lds;
        expect_equal("the end of dynamic LDS", limit, run(trial, chosen, limit - used).regions.back().end());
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
        expect_equal(fmt::format("the sum in group {}", group), 499500 + 1000 * group, totals[group]);
    });
    add("sharing/phases", kShared, [](Trial& trial) {
      const Words values = trial.observe("lds_phases", {.groups = 1, .block = 256}, 256);
      for (uint32_t i = 0; i < 256; ++i)
        expect_equal(fmt::format("the value of work-item {}", i), (255 - (i + 100) % 256) * 3 + 1, values[i]);
    });
  }

  // The kernel has five static bytes, a block of bytes, and a block of `type`.
  static void expect_locals(Trial& trial, const char* type, uint64_t alignment, uint32_t first, uint32_t second) {
    const Report report = checked_report(trial.observe(fmt::format("local_{}", type), {.groups = 1, .block = 1}, 32,
                                                       {Arg::local(first), Arg::local(second), first, second}));
    expect_equal("the first block's address", 5, report.regions.at(1).address);
    expect_equal("the second block's address", round_up(5 + first, alignment), report.regions.at(2).address);
    expect_equal("the packet's LDS size", round_up(5 + first, alignment) + second, report.packet_size);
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
