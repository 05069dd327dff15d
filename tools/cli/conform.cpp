// aqlet conform: chooses the cases and the device, and tells how it went.
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/conform_output.hpp"
#include "common/input_file.hpp"
#include "common/numbers.hpp"
#include "common/private_folder.hpp"
#include "common/terminal.hpp"
#include "conform/reports.hpp"
#include "support/error.hpp"
#include "testing/testing.hpp"
#include "virtual_device/settings.hpp"

namespace aqlet::cli {
namespace {

using namespace conform;

bool matches(const std::string& glob, const Case& one) { return fnmatch(glob.c_str(), one.name.c_str(), 0) == 0; }
bool matches_any(const std::string& glob, const std::vector<Case>& all) {
  return std::any_of(all.begin(), all.end(), [&](const Case& one) { return matches(glob, one); });
}

std::vector<const Case*> choose_cases(const std::vector<Case>& all, const ConformOptions& options) {
  uint64_t shard = 1, shards = 1;
  if (options.shard) {
    const size_t slash = options.shard->find('/');
    shard = slash == std::string::npos ? 0 : parse_count(options.shard->substr(0, slash), "--shard");
    shards = shard == 0 ? 0 : parse_count(options.shard->substr(slash + 1), "--shard");
    if (shard < 1 || shard > shards) bad_value(*options.shard, "--shard", "I/N with I from 1 to N");
  }
  for (const std::string& glob : options.filters)
    if (!matches_any(glob, all))
      bad_value(glob, "--filter", "a glob that matches a case, such as 'lds/*'; --list shows them");
  std::vector<const Case*> chosen;
  uint64_t matched = 0;
  for (const Case& one : all) {
    const auto selects = [&](const std::string& glob) { return matches(glob, one); };
    if (!options.filters.empty() && std::none_of(options.filters.begin(), options.filters.end(), selects)) continue;
    if (matched++ % shards == shard - 1) chosen.push_back(&one);
  }
  return chosen;
}

std::vector<std::string> read_expected_failures(const std::string& path, const std::vector<Case>& all) {
  std::vector<std::string> globs;
  for (auto& [line, glob] : read_rules(path)) {
    if (!matches_any(glob, all))
      throw make_error(Errc::bad_file, "{file}, line {line}: '{glob}' matches no case; --list shows them",
                       {{"file", path}, {"line", line}, {"glob", glob}});
    globs.push_back(std::move(glob));
  }
  return globs;
}

uint64_t parse_positive(const std::string& text, std::string_view what) {
  const uint64_t count = parse_count(text, what);
  if (count == 0) bad_value(text, what, "at least 1");
  return count;
}

RunSettings settings_from(const ConformOptions& options) {
  const std::string via = lower_case(options.via);
  if (via != "aql" && via != "hip") bad_value(options.via, "--via", "aql or hip");
  // A fault can be planted only in the simulator, so that is asking for it.
  const std::string fallback =
      options.inject ? "sim:" + std::string(abi::kDefaultSimulated) : std::string(abi::kDefaultDevice);
  return {.device = abi::named_device(options.device.value_or("")).value_or(fallback),
          .fault = options.inject.value_or(""),
          .via_hip = via == "hip",
          .hazardous = options.hazardous,
          .seed = parse_count(options.seed, "--seed"),
          .case_timeout = parse_duration(options.timeout, "--timeout"),
          .repeat = parse_positive(options.repeat, "--repeat"),
          .with_evidence = options.dump.has_value()};
}

DeviceRecord find_device(const ConformOptions& options, const RunSettings& settings) try {
  return probe_device(settings);
} catch (const Error& error) {
  if (error.code() != Errc::no_such_device || abi::named_device(options.device.value_or(""))) throw;
  throw extend(error, "; to test the software GPU instead, give --device sim:" + std::string(abi::kDefaultSimulated));
}

// HIP needs a driver under it, so this command runs again, on the virtual one.
int run_under_exec(const ConformOptions& options, const RunSettings& settings) {
  probe_device(settings);
  ExecOptions again{.target = settings.device.substr(4), .inject = options.inject, .summarises = false};
  again.command = words_again(options, "gpu:0", {"--inject"});
  again.command.insert(again.command.begin(), std::filesystem::canonical("/proc/self/exe"));
  return exec(again);
}

class Run {
 public:
  Run(const ConformOptions& options, const RunSettings& settings, std::vector<std::string> expected, Report& report,
      ConformOutput& output)
      : settings_(settings),
        expected_(std::move(expected)),
        report_(report),
        output_(output),
        kernels_(options.compiler, scratch_.path()) {}

  // A signal, or an error of the command's own, still leaves the reports.
  void run(bool with_ladder, std::optional<uint64_t> most_failures) {
    with_ladder_ = with_ladder;
    most_failures_ = most_failures;
    try {
      report_.stopped = "the run was cut off";
      output_.save_progress(report_);
      report_.stopped = run_all();
    } catch (...) {
      report_.stopped = "the run was interrupted";
      output_.finish(report_);
      throw;
    }
    output_.finish(report_);
  }

 private:
  // These return why the run stops, or nothing.
  std::string run_all() {
    std::string reason = climb("");
    const auto finished = [&](Result result) { return (reason = take(std::move(result))).empty(); };
    if (reason.empty())
      run_cases(report_.cases, settings_, kernels_, with_ladder_, {finished, [&] { output_.save_progress(report_); }});
    return report_.results.size() == report_.cases.size() && report_.ladder_holds() ? "" : reason;
  }

  std::string climb(std::string_view when) {
    if (!with_ladder_) return "";
    report_.ladder = climb_ladder(settings_, kernels_);
    if (report_.ladder_holds()) return "";
    output_.tell(report_, report_.ladder.back());
    return fmt::format("{} failed{}", report_.ladder.back().which->name, when);
  }

  std::string take(Result given) {
    // Two cases with all their variants. A device that hangs so often would take hours.
    constexpr uint64_t kMostHangs = 8;
    given.listed = std::ranges::any_of(expected_, [&](const std::string& glob) { return matches(glob, *given.which); });
    Result& result = report_.results.emplace_back(std::move(given));
    output_.tell(report_, result);
    result.evidence = {};
    if (result.status != Status::skip) hangs_ = result.hung && !result.listed ? hangs_ + 1 : 0;
    failures_ += result.is_bad();
    if (failures_ == most_failures_) return fmt::format("--max-failures {} was reached", failures_);
    if (hangs_ == kMostHangs && !most_failures_)
      return fmt::format("{} cases in a row hung; --max-failures goes further", hangs_);
    return result.hung ? climb(" after " + result.which->name + " hung") : "";
  }

  const RunSettings& settings_;
  const std::vector<std::string> expected_;
  Report& report_;
  ConformOutput& output_;
  const PrivateFolder scratch_;
  const KernelSource kernels_;
  bool with_ladder_ = true;
  std::optional<uint64_t> most_failures_;
  uint64_t failures_ = 0, hangs_ = 0;
};

}  // namespace

int check_conformance(const ConformOptions& options) {
  if (options.list_faults) {
    fmt::print("{}\n", fmt::join(testing::faults(), "\n"));
    return 0;
  }
  const std::vector<Case> all = Suite::all();
  const std::vector<const Case*> cases = choose_cases(all, options);
  if (options.list) {
    for (const Case* one : cases) fmt::print("{}\t{} ({})\n", one->name, one->rule.text, one->rule.source);
    return 0;
  }
  std::vector<std::string> expected =
      options.expected_failures ? read_expected_failures(*options.expected_failures, all) : std::vector<std::string>();
  const std::string ladder = lower_case(options.ladder);
  if (ladder != "first" && ladder != "only" && ladder != "none")
    bad_value(options.ladder, "--ladder", "first, only or none");
  std::optional<uint64_t> most_failures;
  if (options.max_failures) most_failures = parse_positive(*options.max_failures, "--max-failures");
  const RunSettings settings = settings_from(options);
  ConformOutput output(options);
  if (settings.via_hip && settings.device.starts_with("sim:")) return run_under_exec(options, settings);

  Report report{find_device(options, settings), settings, options.compiler.value_or("prebuilt")};
  if (const auto folder = virtual_device::folder(); folder && settings.device.starts_with("gpu:"))
    report.settings.fault = virtual_device::read_settings(*folder).fault;
  report.repeat_command = repeat_command(options, report);
  report.is_only_ladder = ladder == "only";
  if (!report.is_only_ladder) report.cases = cases;
  notice("Device: " + display_device(report.device.info) + (settings.via_hip ? ", through HIP" : ""));

  Run(options, settings, std::move(expected), report, output).run(ladder != "none", most_failures);
  return report.has_passed() ? 0 : 1;
}

}  // namespace aqlet::cli
