#include "diff/reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/junit.hpp"
#include "common/table.hpp"
#include "common/terminal.hpp"
#include "support/text.hpp"

namespace aqlet::diff {
namespace {

using cli::Json;
using Row = std::vector<std::string>;

constexpr size_t kMostHarmless = 20;

const char* word_for(Verdict verdict) {
  constexpr const char* kWords[] = {"regression", "note", "improvement"};
  return kWords[static_cast<size_t>(verdict)];
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string title(const Subject& subject) {
  std::string name = cli::display_name(subject.name);
  if (subject.target.empty()) return name;
  return name + printable(" (" + subject.target + (subject.file.empty() ? "" : ", " + subject.file) + ")");
}

Row cells(const Change& change) {
  return {change.verdict == Verdict::regression ? "REGRESSION" : word_for(change.verdict), printable(change.what),
          printable(change.before), printable(change.after)};
}

std::span<const Subject> shown(const Comparison& comparison, bool all) {
  const size_t count = comparison.changed.size();
  return std::span(comparison.changed).first(all ? count : std::min(count, comparison.regressions() + kMostHarmless));
}

std::vector<std::string> summary(const Comparison& comparison, bool all) {
  std::vector<std::string> lines;
  if (const size_t hidden = comparison.changed.size() - shown(comparison, all).size())
    lines.push_back(
        fmt::format("--all shows {} with no regression.", counted(hidden, "more " + std::string(comparison.noun))));
  if (comparison.blind != 0)
    lines.push_back(fmt::format("In {}, arguments with no name and one type could change places unseen; build with -g.",
                                counted(comparison.blind, "kernel")));
  const size_t regressed = comparison.regressions();
  lines.push_back(fmt::format("{}: {} regressed, {} changed otherwise, {} unchanged",
                              counted(comparison.changed.size() + comparison.unchanged, comparison.noun), regressed,
                              comparison.changed.size() - regressed, comparison.unchanged));
  return lines;
}

// A code span keeps every character from being read as markup, a link or a mention. Only | must be escaped in a table.
std::string as_code(const std::string& text) {
  if (text.empty()) return "";
  std::string fence = "`", escaped;
  while (text.find(fence) != std::string::npos) fence += fence;
  for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
  const char* const gap = fence.size() > 1 ? " " : "";
  return fence + gap + escaped + gap + fence;
}

std::string describe(const Change& change) {
  return fmt::format("{}: {} -> {}", change.what, change.before, change.after);
}

}  // namespace

void print_table(const Comparison& comparison, bool all) {
  for (const Subject& subject : shown(comparison, all)) {
    fmt::print("{}\n", title(subject));
    cli::Table table({"", "what", "old", "new"});
    for (const Change& change : subject.changes) table.add(cells(change));
    table.print("  ");
    fmt::print("\n");
  }
  fmt::print("{}\n", fmt::join(summary(comparison, all), "\n"));
}

std::string to_markdown(const Comparison& comparison, bool all) {
  std::vector<std::string> lines = summary(comparison, all);
  std::string text = fmt::format("**{}**\n", lines.back());
  lines.pop_back();
  if (!comparison.changed.empty())
    text += fmt::format("\n| | {} | what | old | new |\n|---|---|---|---|---|\n", comparison.noun);
  for (const Subject& subject : shown(comparison, all)) {
    const std::string name = as_code(title(subject));
    for (const Change& change : subject.changes) {
      const Row row = cells(change);
      text +=
          fmt::format("| {} | {} | {} | {} | {} |\n", row[0], name, as_code(row[1]), as_code(row[2]), as_code(row[3]));
    }
  }
  for (const std::string& line : lines) text += "\n" + line + "\n";
  return text;
}

std::string to_json(const Comparison& comparison) {
  const size_t regressed = comparison.regressions();
  Json json = {{"format_version", kReportVersion},
               {"passed", regressed == 0},
               {"summary",
                {{"regressed", regressed},
                 {"changed_otherwise", comparison.changed.size() - regressed},
                 {"unchanged", comparison.unchanged},
                 {"could_swap_unseen", comparison.blind}}}};
  Json& subjects = json["changed"] = Json::array();
  for (const Subject& subject : comparison.changed) {
    Json changes = Json::array();
    for (const Change& change : subject.changes)
      changes.push_back({{"verdict", word_for(change.verdict)},
                         {"code", change.code},
                         {"what", change.what},
                         {"old", change.before},
                         {"new", change.after}});
    subjects.push_back({{"name", subject.name},
                        {"demangled", demangle(subject.name)},
                        {"target", subject.target},
                        {"file", subject.file},
                        {"changes", std::move(changes)}});
  }
  return cli::to_text(json, 2) + "\n";
}

// What has not changed is one case, since a library has more kernels than a CI system shows.
std::string to_junit(const Comparison& comparison) {
  using enum cli::JunitCase::Outcome;
  cli::JunitSuite suite{"aqlet diff"};
  for (const Subject& subject : comparison.changed) {
    std::vector<std::string> changes;
    std::ranges::transform(subject.changes, std::back_inserter(changes), describe);
    suite.cases.push_back({subject.target.empty() ? "cases" : subject.target, title(subject),
                           subject.has_regressed() ? failed : passed, changes.front(),
                           fmt::to_string(fmt::join(changes, "; "))});
  }
  suite.cases.push_back({"summary", "unchanged", passed, "", counted(comparison.unchanged, comparison.noun)});
  return to_xml(suite);
}

}  // namespace aqlet::diff
