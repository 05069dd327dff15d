// aqlet diff: reads both sides, and tells how they differ.
#include <fmt/format.h>

#include <algorithm>

#include "abi/target.hpp"
#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "diff/inputs.hpp"
#include "diff/reports.hpp"
#include "support/error.hpp"

namespace aqlet::cli {
namespace {

using namespace diff;

Saved read_side(const std::string& path, const DiffOptions& options, ArgumentPool& pool) {
  const std::optional<Target> device = options.target ? std::optional(Target::parse(*options.target)) : std::nullopt;
  const auto runs = [&](const std::optional<Target>& target) { return !device || (target && device->runs(*target)); };
  const auto is_chosen = [&](std::string_view symbol) {
    return options.kernels.empty() ||
           std::ranges::any_of(options.kernels, [&](const std::string& glob) { return kernel_matches(glob, symbol); });
  };

  if (std::optional<Saved> saved = read_saved(path, pool)) {
    std::erase_if(saved->kernels, [&](const KernelFacts& kernel) {
      return !is_chosen(kernel.symbol) || (device && !runs(abi::split_target(kernel.target)));
    });
    return *std::move(saved);
  }
  Saved side;
  visit_inputs(path, [&](const Input& input) {
    for (const CodeObject& code : input.file.code_objects())
      if (runs(code.target()))
        for (const KernelInfo& kernel : code.kernels())
          if (is_chosen(kernel.name)) side.kernels.push_back(facts_of(kernel, code, input.relative, pool));
  });
  return side;
}

bool has_one_file(const std::vector<KernelFacts>& kernels) {
  return std::ranges::all_of(kernels, [&](const KernelFacts& kernel) { return kernel.file == kernels.front().file; });
}

Comparison compare(const DiffOptions& options, ArgumentPool& pool) {
  const Thresholds thresholds(options.thresholds);
  Saved before = read_side(options.before, options, pool), after = read_side(options.after, options, pool);
  if (before.cases && after.cases) return compare_cases(*before.cases, *after.cases);
  if (before.cases || after.cases)
    throw make_error(Errc::invalid_argument, "{file} is a conformance report, and can be compared only with another",
                     {{"file", before.cases ? options.before : options.after}});

  // With nothing to hold the new kernels to, every diff would pass.
  if (before.kernels.empty())
    throw make_error(
        Errc::no_such_kernel, "{file} has no kernel{filter}, so there is nothing to compare",
        {{"file", options.before},
         {"filter", options.target || !options.kernels.empty() ? " that --kernel and --target choose" : ""}});
  for (const std::string& glob : options.kernels)
    if (std::ranges::none_of(before.kernels,
                             [&](const KernelFacts& kernel) { return kernel_matches(glob, kernel.symbol); }))
      throw make_error(Errc::no_such_kernel, "'{kernel}' matches no kernel of {file}; `aqlet inspect --all` lists them",
                       {{"kernel", glob}, {"file", options.before}});
  if (has_one_file(before.kernels) && has_one_file(after.kernels))
    for (Saved* side : {&before, &after})
      for (KernelFacts& kernel : side->kernels) kernel.file.clear();
  return compare_kernels(before.kernels, after.kernels, thresholds);
}

}  // namespace

int show_differences(const DiffOptions& options) {
  if (options.junit) OutputFile::check_not_input(*options.junit, {options.before, options.after});
  ArgumentPool pool;
  const Comparison comparison = compare(options, pool);
  if (options.json)
    fmt::print("{}", to_json(comparison));
  else if (options.markdown)
    fmt::print("{}", to_markdown(comparison, options.all));
  else
    print_table(comparison, options.all);
  if (options.junit) save_file(*options.junit, to_junit(comparison));
  return comparison.regressions() == 0 ? 0 : 1;
}

}  // namespace aqlet::cli
