// aqlet conform: chooses the cases and the device, and tells how it went.
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "common/input_file.hpp"
#include "common/numbers.hpp"
#include "common/private_folder.hpp"
#include "common/progress_line.hpp"
#include "common/terminal.hpp"
#include "conform/reports.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"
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

RunSettings settings_from(const ConformOptions& options) {
  const std::string via = lower_case(options.via);
  if (via != "aql" && via != "hip") bad_value(options.via, "--via", "aql or hip");
  RunSettings settings{abi::named_device(options.device.value_or("")).value_or(""),
                       options.inject.value_or(""),
                       via == "hip",
                       options.hazardous,
                       parse_count(options.seed, "--seed"),
                       parse_duration(options.timeout, "--timeout")};
  if (!settings.device.empty()) return settings;
  if (settings.fault.empty()) {
    try {
      settings.device = probe_device({.device = std::string(abi::kDefaultDevice), .fault = ""}).info.name;
      return settings;
    } catch (const Error& error) {
      if (error.code() != Errc::no_such_device) throw;
    }
  }
  settings.device = "sim:" + std::string(abi::kDefaultSimulated);
  return settings;
}

// The words of this run on another device, without the options in `left_out`.
std::vector<std::string> words_again(const ConformOptions& options, const std::string& device,
                                     const std::set<std::string_view>& left_out) {
  std::vector<std::string> words = {"conform", "--device", device};
  for (const auto& [name, value] : options.given) {
    if (name == "--device" || left_out.contains(name)) continue;
    words.push_back(name);
    if (value) words.push_back(*value);
  }
  return words;
}

// HIP needs a driver under it, so this command runs again, on the virtual one.
int run_under_exec(const ConformOptions& options, const RunSettings& settings) {
  probe_device(settings);
  ExecOptions again{.target = settings.device.substr(4), .inject = options.inject};
  again.command = words_again(options, "gpu:0", {"--inject"});
  again.command.insert(again.command.begin(), std::filesystem::canonical("/proc/self/exe"));
  return exec(again);
}

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("/:+-_.").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
  return text + "'";
}

std::string repeat_line(const ConformOptions& options, const Report& report, const Result& result) {
  const RunSettings& settings = report.settings;
  const bool is_on_rocr = settings.device.starts_with("gpu:");
  const char* const rocm = std::getenv("ROCM_PATH");
  std::string line = rocm && *rocm && is_on_rocr ? "ROCM_PATH=" + quoted(rocm) + " " : "";
  if (report.device.info.simulated && is_on_rocr)
    line += fmt::format("aqlet exec --target {}{} -- ", report.device.info.target.id(),
                        settings.fault.empty() ? "" : " --inject " + quoted(settings.fault));
  line += "aqlet";
  for (const std::string& word : words_again(
           options, settings.device, {"--seed", "--filter", "--shard", "--expected-failures", "--json", "--junit"}))
    line += " " + quoted(word);
  return fmt::format("{} --seed {} --filter {}", line, settings.seed, result.which->name);
}

void print_failure(const ConformOptions& options, const Report& report, const Result& result) {
  const char* const verdict = !result.listed ? "FAIL" : result.is_bad() ? "UNEXPECTED PASS" : "expected failure";
  fmt::print("{} {}\n  {}\n  rule: {} ({})\n  repeat: {}\n", verdict, result.which->name,
             printable(describe_failure(result)), result.which->rule.text, result.which->rule.source,
             printable(repeat_line(options, report, result)));
  std::fflush(stdout);
}

void print_summary(const Report& report) {
  std::map<std::string, size_t> skips;
  size_t unproven = 0;
  for (const Result& result : report.results) {
    if (result.status == Status::skip) ++skips[printable(result.message)];
    unproven += report.proves_nothing(result);
  }
  for (const auto& [reason, count] : skips) fmt::print("skipped {}: {}\n", count, reason);
  if (unproven != 0) fmt::print("{} of the passes are about caches, and prove nothing on a simulated GPU.\n", unproven);
  fmt::print("{} passed, {} failed, {} skipped on {}\n", report.count(Status::pass), report.count(Status::fail),
             report.count(Status::skip), display_device(report.device.info));
}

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
  const std::vector<std::string> expected =
      options.expected_failures ? read_expected_failures(*options.expected_failures, all) : std::vector<std::string>();
  std::vector<std::filesystem::path> reports;
  for (const Text& path : {options.json, options.junit})
    if (path) reports.emplace_back(*path);
  OutputFile::check_all(reports);
  const RunSettings settings = settings_from(options);
  if (settings.via_hip && settings.device.starts_with("sim:")) return run_under_exec(options, settings);

  Report report{probe_device(settings), settings, options.compiler.value_or("prebuilt"), {}};
  if (const auto folder = virtual_device::folder(); folder && settings.device.starts_with("gpu:"))
    report.settings.fault = virtual_device::read_settings(*folder).fault;
  notice("Device: " + display_device(report.device.info) + (settings.via_hip ? ", through HIP" : ""));

  const PrivateFolder scratch;
  ProgressLine progress;
  run_cases(cases, settings, KernelSource(options.compiler, scratch.path()), [&](Result result) {
    result.listed = std::any_of(expected.begin(), expected.end(),
                                [&](const std::string& glob) { return matches(glob, *result.which); });
    if (result.status == Status::fail || result.is_bad()) {
      progress.clear();
      print_failure(options, report, result);
    }
    report.results.push_back(std::move(result));
    progress.show(report.results.size(), cases.size(), "cases");
  });
  progress.clear();

  print_summary(report);
  if (options.json) save_file(*options.json, to_json(report));
  if (options.junit) save_file(*options.junit, to_junit(report));
  if (!cases.empty() && report.count(Status::skip) == cases.size())
    notice("Every case was skipped, so nothing was tested.");
  return std::any_of(report.results.begin(), report.results.end(), [](const Result& result) { return result.is_bad(); })
             ? 1
             : 0;
}

}  // namespace aqlet::cli
