#include "conform/reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "aqlet/version.hpp"
#include "common/json.hpp"
#include "common/junit.hpp"

namespace aqlet::conform {
namespace {

using cli::Json;

constexpr const char* kProvesNothing = "this passes on any simulated GPU, which has no caches, and so proves nothing";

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
          {"injected_fault", report.settings.fault}};
}

// JUnit has no expected failure, so that is a skip, and an unexpected pass is a failure.
cli::JunitCase junit_case(const Report& report, const Result& result) {
  using enum cli::JunitCase::Outcome;
  const Case& which = *result.which;
  const std::string group = which.name.substr(0, which.name.find('/'));
  if (result.is_bad())
    return {group, which.name, failed, describe_failure(result),
            fmt::format("{} ({})", which.rule.text, which.rule.source)};
  if (result.status == Status::fail)
    return {group, which.name, skipped, "expected failure: " + describe_failure(result)};
  if (result.status == Status::skip) return {group, which.name, skipped, result.message};
  return {group, which.name, passed, "", report.proves_nothing(result) ? kProvesNothing : ""};
}

}  // namespace

size_t Report::count(Status status) const {
  return std::count_if(results.begin(), results.end(), [&](const Result& result) { return result.status == status; });
}

std::string describe_failure(const Result& result) {
  if (result.status == Status::pass) return "it passed, and is listed as an expected failure";
  if (result.expected.empty()) return result.message;
  return fmt::format("{}: expected {}, actual {}", result.message, result.expected, result.actual);
}

std::string to_json(const Report& report) {
  Json json = describe_run(report);
  json["summary"] = {
      {"pass", report.count(Status::pass)}, {"fail", report.count(Status::fail)}, {"skip", report.count(Status::skip)}};
  Json& cases = json["cases"] = Json::array();
  for (const Result& result : report.results) {
    constexpr const char* kStatuses[] = {"pass", "fail", "skip"};
    Json entry = {{"name", result.which->name},
                  {"status", kStatuses[static_cast<size_t>(result.status)]},
                  {"rule", result.which->rule.text},
                  {"source", result.which->rule.source}};
    if (result.status == Status::skip) entry["reason"] = result.message;
    if (result.status == Status::fail)
      entry.update({{"message", result.message}, {"expected", result.expected}, {"actual", result.actual}});
    if (result.listed) entry["expected_failure"] = true;
    if (report.proves_nothing(result)) entry["note"] = kProvesNothing;
    cases.push_back(std::move(entry));
  }
  return cli::to_text(json, 2) + "\n";
}

std::string to_junit(const Report& report) {
  cli::JunitSuite suite{"aqlet conform"};
  const Json run = describe_run(report);
  for (const auto& [name, value] : run.items())
    suite.properties.emplace_back(name, value.is_string() ? value.get<std::string>() : cli::to_text(value));
  for (const Result& result : report.results) suite.cases.push_back(junit_case(report, result));
  return to_xml(suite);
}

}  // namespace aqlet::conform
