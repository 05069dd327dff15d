// The JSON of `aqlet inspect`, which is also the baseline that `aqlet diff` reads. docs/cli.md describes it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "common/json.hpp"
#include "diff/facts.hpp"

namespace aqlet::diff {

// Later releases only add fields to it.
constexpr int kBaselineVersion = 1;

cli::Json kernel_json(const KernelInfo& kernel, const CodeObject& code);
cli::Json lds_layout_json(const LdsLayout& layout);

// A saved baseline, or else a conformance report.
struct Saved {
  std::vector<KernelFacts> kernels;
  struct Outcome {
    std::string status, message;
  };
  // By the name of the case.
  std::optional<std::map<std::string, Outcome>> cases;
};

// Nothing unless `path` is one of those two. Throws bad_file for one that is damaged or of another version.
std::optional<Saved> read_saved(const std::filesystem::path& path, ArgumentPool& pool);

}  // namespace aqlet::diff
