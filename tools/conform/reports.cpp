#include "conform/reports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "aqlet/version.hpp"
#include "common/junit.hpp"

namespace aqlet::conform {
namespace {

using cli::Json;

constexpr const char* kProvesNothing = "this passes on any simulated GPU, which has no caches, and so proves nothing";
constexpr const char* kHostOnly = "this tests only the host";

// JUnit has no expected failure, so that is a skip, and an unexpected pass is a failure.
cli::JunitCase junit_case(const Report& report, const Result& result) {
  using enum cli::JunitCase::Outcome;
  const Case& which = *result.which;
  const std::string group = which.name.substr(0, which.name.find('/'));
  if (result.is_bad())
    return {group, which.name, failed, describe_failure(result),
            fmt::format("{} ({}); repeat: {}", which.rule.text, which.rule.source, report.repeat_line(result))};
  if (result.status == Status::fail)
    return {group, which.name, skipped, "expected failure: " + describe_failure(result)};
  if (result.status == Status::skip) return {group, which.name, skipped, result.message};
  return {group, which.name, passed, "",
          report.proves_nothing(result) ? kProvesNothing
          : which.tests == Tests::host  ? kHostOnly
                                        : ""};
}

Json counts(std::span<const Result> results, std::optional<bool> host_only = {}) {
  return {{"pass", count(results, Status::pass, host_only)},
          {"fail", count(results, Status::fail, host_only)},
          {"skip", count(results, Status::skip, host_only)}};
}

}  // namespace

std::vector<Result> Report::all() const {
  std::vector<Result> found;

  std::copy_if(ladder.begin(), ladder.end(), std::back_inserter(found),
               [&](const Result& rung) { return rung.status == Status::fail || is_only_ladder; });
  found.insert(found.end(), results.begin(), results.end());
  for (const Case* one : std::span(cases).subspan(results.size()))
    found.push_back({one, Status::skip, "not run, because " + stopped});
  return found;
}

std::string Report::flaw() const {
  if (!stopped.empty()) return "the run ended early, because " + stopped;
  const std::vector<Result> found = all();
  // A barrier packet alone does not do, where kernels were meant to run.
  const bool needs_a_kernel = std::ranges::any_of(found, [](auto& one) { return one.which->tests == Tests::kernels; });
  const auto is_evidence = [&](const Result& result) {
    return result.status != Status::skip && result.which->tests == (needs_a_kernel ? Tests::kernels : Tests::packets);
  };
  if (std::ranges::any_of(found, is_evidence)) return "";
  return "no device was tested: " + std::string(found.empty()    ? "no case was chosen"
                                                : needs_a_kernel ? "every case with a kernel was skipped"
                                                                 : "no case that tests more than the host ran");
}

bool Report::has_passed() const { return flaw().empty() && std::ranges::none_of(all(), &Result::is_bad); }

std::string Report::repeat_line(const Result& result) const {
  const std::string& name = result.which->name;
  return repeat_command + (name.starts_with("ladder/") ? " --ladder only"
                           : ladder.empty()            ? " --ladder none --filter " + name
                                                       : " --filter " + name);
}

size_t count(std::span<const Result> results, Status status, std::optional<bool> host_only) {
  return std::count_if(results.begin(), results.end(), [&](const Result& result) {
    return result.status == status && (!host_only || *host_only == (result.which->tests == Tests::host));
  });
}

std::vector<FailureGroup> group_failures(std::span<const Result> results) {
  std::vector<FailureGroup> groups;
  for (const Result& result : results) {
    if (result.status != Status::fail || result.listed) continue;
    auto group = std::ranges::find(groups, result.cause, &FailureGroup::cause);
    if (group == groups.end()) group = groups.insert(group, {result.cause, {}});
    group->failures.push_back(&result);
  }
  return groups;
}

Json describe_run(const Report& report) {
  return {{"format_version", kReportVersion},
          {"aqlet", version()},
          {"device", report.device.info.name},
          {"product", report.device.info.product},
          {"target", report.device.info.target.id()},
          {"simulated", report.device.info.simulated},
          {"via", report.settings.via_hip ? "hip" : "aql"},
          {"libraries", report.device.libraries},
          {"compiler", report.compiler},
          {"seed", report.settings.seed},
          {"injected_fault", report.settings.fault},
          {"versions", report.device.versions},
          {"rounds", report.settings.repeat}};
}

Json describe_result(const Report& report, const Result& result) {
  constexpr const char* kStatuses[] = {"pass", "fail", "skip"};
  constexpr const char* kSubjects[] = {"kernels", "packets", "host"};
  Json entry = {{"name", result.which->name},
                {"status", kStatuses[static_cast<size_t>(result.status)]},
                {"rule", result.which->rule.text},
                {"source", result.which->rule.source},
                {"tests", kSubjects[static_cast<size_t>(result.which->tests)]}};
  if (result.status == Status::skip) entry["reason"] = result.message;
  if (result.status == Status::fail)
    entry.update({{"message", result.message},
                  {"expected", result.expected},
                  {"actual", result.actual},
                  {"where", result.where},
                  {"cause", result.cause},
                  {"round", result.round},
                  {"repeat", report.repeat_line(result)}});
  if (!result.hint.empty()) entry["hint"] = result.hint;
  if (result.listed) entry["expected_failure"] = true;
  if (report.proves_nothing(result)) entry["note"] = kProvesNothing;
  return entry;
}

std::string to_json(const Report& report) {
  const std::vector<Result> all = report.all();
  Json json = describe_run(report);
  json["passed"] = report.has_passed();
  json["complete"] = report.stopped.empty();
  if (const std::string flaw = report.flaw(); !flaw.empty()) json["problem"] = flaw;
  json["summary"] = counts(all);
  json["summary"].update({{"device", counts(all, false)}, {"host", counts(all, true)}});
  for (const char* list : {"causes", "ladder", "cases"}) json[list] = Json::array();
  for (const FailureGroup& group : group_failures(all)) {
    Json names = Json::array();
    for (const Result* failure : group.failures) names.push_back(failure->which->name);
    json["causes"].push_back({{"cause", group.cause}, {"cases", names}});
  }
  for (const Result& rung : report.ladder) json["ladder"].push_back(describe_result(report, rung));
  for (const Result& result : all) json["cases"].push_back(describe_result(report, result));
  return cli::to_text(json, 2) + "\n";
}

std::string to_junit(const Report& report) {
  cli::JunitSuite suite{"aqlet conform"};
  const Json run = describe_run(report);
  for (const auto& [name, value] : run.items())
    suite.properties.emplace_back(name, value.is_string() ? value.get<std::string>() : cli::to_text(value));
  const std::vector<Result> all = report.all();
  for (const Result& result : all) suite.cases.push_back(junit_case(report, result));
  // A reader of JUnit knows that a run failed only by a case that did.
  if (const std::string flaw = report.flaw(); !flaw.empty() && std::ranges::none_of(all, &Result::is_bad))
    suite.cases.push_back({"run", "run/tests-the-device", cli::JunitCase::Outcome::failed, flaw});
  return to_xml(suite);
}

}  // namespace aqlet::conform
