// Runs a few lines of assembly in one wave.
//
// A snippet finds its inputs in v0 to v3 and leaves its results in v4 and v5, which start as kUntouched. s[10:11]
// points to kMemoryWords words of global memory, and there are 1,024 bytes of LDS. v6 to v15, s12 to s23, a0 and a1
// are free. VCC stands for the lane mask register of the wave's size.
#pragma once

#include <fmt/format.h>

#include <array>
#include <regex>
#include <span>

#include "gpu.hpp"

namespace aqlet::test {

constexpr uint32_t kUntouched = 0xaaaa'bbbb;
constexpr uint32_t kMemoryWords = 256;

using Registers = std::array<uint32_t, 6>;

// `targets` is a regular expression for names such as "gfx1100 wave64".
inline bool applies(const std::string& targets, const Build& build) {
  return std::regex_search(fmt::format("{} wave{}", build.target, wave_size_of(build)), std::regex(targets));
}

// Compiles the rows of a table that apply to a build, all at once. A row has `targets` and `code`.
template <class Row>
class Snippets {
 public:
  Snippets(std::span<const Row> table, const Build& build)
      : rows(applicable(table, build)),
        gpu_(build.target, compile_text(source(build), ".hip", build), Checks::bounds) {}

  // One work-item for each element of `lanes`. Word i of the global memory starts as 0x01010101 times i.
  std::vector<Registers> run(size_t row, const std::vector<Registers>& lanes) const {
    std::vector<uint32_t> memory(kMemoryWords);
    for (uint32_t i = 0; i < kMemoryWords; ++i) memory[i] = 0x0101'0101 * i;
    const auto registers = gpu_.device.upload(lanes);
    gpu_.run(fmt::format("k{}", row), {.groups = 1, .block = lanes.size(), .lds = 1024}, registers,
             gpu_.device.upload(memory));
    return registers.download();
  }

  const std::vector<Row> rows;

 private:
  static std::vector<Row> applicable(std::span<const Row> table, const Build& build) {
    std::vector<Row> chosen;
    std::copy_if(table.begin(), table.end(), std::back_inserter(chosen),
                 [&](const Row& row) { return applies(row.targets, build); });
    return chosen;
  }

  std::string source(const Build& build) const {
    std::string text;
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string lines = std::regex_replace(rows[i].code, std::regex("; "), "\\n");
      text += fmt::format(R"(extern "C" __attribute__((global)) void k{}(unsigned* all, unsigned* memory) {{
          unsigned* v = all + 6 * __builtin_amdgcn_workitem_id_x();
          asm volatile("{}" : "+{{v0}}"(v[0]), "+{{v1}}"(v[1]), "+{{v2}}"(v[2]), "+{{v3}}"(v[3]), "+{{v4}}"(v[4]),
                       "+{{v5}}"(v[5]) : "{{s[10:11]}}"(memory) : "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13",
                       "v14", "v15", "s12", "s13", "s14", "s15", "s16", "s17", "s18", "s19", "s20", "s21", "s22", "s23",
                       "vcc", "memory"{}); }})"
                          "\n",
                          i, std::regex_replace(lines, std::regex("VCC"), wave_size_of(build) == 64 ? "vcc" : "vcc_lo"),
                          is_cdna(build.target) && build.target != "gfx906" ? R"(, "a0", "a1")" : "");
    }
    return text;
  }

  Gpu gpu_;
};

// One work-item, with results that were worked out from the ISA manuals.
struct Example {
  const char *targets, *code;
  std::array<uint32_t, 4> in;
  uint32_t v4, v5 = kUntouched;
};

inline void check_examples(std::span<const Example> table, const Build& build) {
  const Snippets<Example> snippets(table, build);
  ASSERT_FALSE(snippets.rows.empty());
  for (size_t i = 0; i < snippets.rows.size(); ++i) {
    const auto& [targets, code, in, v4, v5] = snippets.rows[i];
    const Registers out = snippets.run(i, {{in[0], in[1], in[2], in[3], kUntouched, kUntouched}})[0];
    EXPECT_EQ(fmt::format("{:#x} {:#x}", out[4], out[5]), fmt::format("{:#x} {:#x}", v4, v5)) << code;
  }
}

// The sets of targets that tables often need.
constexpr const char *kAll = "", *kCdna = "gfx9", *kFromCdna2 = "gfx9(0a|4|5)", *kRdna = "gfx1",
                     *kUpTo10 = "gfx9|gfx10", *kFrom11 = "gfx1[12]";

}  // namespace aqlet::test
