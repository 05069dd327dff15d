// The summary, the JSON report and the JUnit report of aqlet exec.
#include <fmt/format.h>

#include "cli/exec_findings.hpp"
#include "common/junit.hpp"
#include "common/terminal.hpp"
#include "support/text.hpp"

namespace aqlet::cli {
namespace {

constexpr const char* kNothingChecked =
    "no kernel was checked: the program launched none on the simulated GPU, or all were skipped";

std::string counted(uint64_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

std::string text_in(const Json& entry, const char* name) {
  return entry[name].is_string() ? entry[name].get<std::string>() : "";
}

// As in "lds-race in 'reduce' at reduce.hip:12".
std::string title_of(const RunFinding& finding) {
  const std::string kernel = text_in(finding.entry, "kernel"), file = text_in(finding.entry, "file");
  std::string title(to_string(finding.code));
  if (!kernel.empty()) title += fmt::format(" in '{}'", kernel);
  if (!file.empty()) title += fmt::format(" at {}:{}", file, finding.entry["line"].dump());
  return title;
}

std::string extent_of(const RunFinding& finding) {
  return fmt::format("{}, in {}", counted(finding.count, "time", "times"), fmt::join(finding.programs, ", "));
}

std::string loss_of(const RunFindings& run) {
  return fmt::format("{} could not be recorded; free some space in TMPDIR, or raise the program's limits on files",
                     counted(run.lost, "finding", "findings"));
}

std::string totals_of(const RunFindings& run) {
  return fmt::format("{} checked{}{}; {}; {} suppressed; {} matched nothing",
                     counted(run.dispatches, "dispatch", "dispatches"), run.targets.empty() ? "" : " on simulated ",
                     fmt::join(run.targets, ", "), counted(run.findings.size() + run.lost, "finding", "findings"),
                     run.suppressed.size(), counted(run.unused.size(), "rule", "rules"));
}

Json entries_of(const std::vector<RunFinding>& findings) {
  Json entries = Json::array();
  for (const RunFinding& finding : findings) {
    Json& entry = entries.emplace_back(finding.entry);
    entry["count"] = finding.count;
    entry["programs"] = finding.programs;
  }
  return entries;
}

}  // namespace

void print_summary(const RunFindings& run) {
  // A test runner keeps its tests' output to itself.
  for (const RunFinding& finding : run.findings)
    if (!finding.was_shown) notice(trim(finding.text));
  if (run.lost != 0) notice("error[io-error]: " + loss_of(run));
  if (run.dispatches == 0) notice(fmt::format("aqlet: warning: {}", kNothingChecked));
  for (const Suppression& rule : run.unused)
    notice(
        printable(fmt::format("aqlet: warning: {}, line {}: '{}' matched nothing", rule.file, rule.line, rule.text)));
  for (const RunFinding& finding : run.findings)
    notice(printable(fmt::format("aqlet: {}: {}", title_of(finding), extent_of(finding))));
  notice("aqlet: " + totals_of(run));
}

std::string to_report(const RunFindings& run) {
  Json unused = Json::array();
  for (const Suppression& rule : run.unused)
    unused.push_back({{"file", rule.file}, {"line", rule.line}, {"rule", rule.text}});
  const Json report = {{"format_version", 1},
                       {"simulated", true},
                       {"targets", run.targets},
                       {"dispatches", run.dispatches},
                       {"findings", entries_of(run.findings)},
                       {"lost_findings", run.lost},
                       {"suppressed", entries_of(run.suppressed)},
                       {"unused_rules", unused}};
  return to_text(report, 2) + "\n";
}

// A run that fails always has a case that fails.
std::string to_junit(const RunFindings& run, int program_status) {
  using Outcome = JunitCase::Outcome;
  JunitSuite suite{"aqlet exec", {{"simulated", "true"}, {"dispatches", std::to_string(run.dispatches)}}};
  for (const auto& [list, outcome] : {std::pair(&run.findings, Outcome::failed), {&run.suppressed, Outcome::skipped}})
    for (const RunFinding& finding : *list)
      suite.cases.push_back({std::string(to_string(finding.code)), title_of(finding), outcome,
                             text_in(finding.entry, "message"), finding.text + extent_of(finding)});

  std::string failure;
  if (run.lost != 0)
    failure = loss_of(run);
  else if (run.findings.empty() && run.dispatches == 0)
    failure = kNothingChecked;
  else if (run.findings.empty() && program_status != 0)
    failure = fmt::format("the program ended with status {}", program_status);
  suite.cases.push_back(
      {"aqlet", "the run", failure.empty() ? Outcome::passed : Outcome::failed, failure, totals_of(run)});
  return to_xml(suite);
}

}  // namespace aqlet::cli
