#include "conform/reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "aqlet/version.hpp"
#include "common/terminal.hpp"
#include "support/error.hpp"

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

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos)
      safe += c;
    else
      safe += fmt::format("&#{};", int{c});
  }
  return safe;
}

// JUnit has no expected failure, so that is a skip, and an unexpected pass is a failure.
std::string junit_outcome(const Report& report, const Result& result) {
  const std::string rule = escaped(fmt::format("{} ({})", result.which->rule.text, result.which->rule.source));
  if (result.is_bad())
    return fmt::format("<failure message=\"{}\">{}</failure>", escaped(describe_failure(result)), rule);
  if (result.status == Status::fail)
    return fmt::format("<skipped message=\"expected failure: {}\"/>", escaped(describe_failure(result)));
  if (result.status == Status::skip) return fmt::format("<skipped message=\"{}\"/>", escaped(result.message));
  return report.proves_nothing(result) ? fmt::format("<system-out>{}</system-out>", kProvesNothing) : "";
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
  const auto count = [&](auto&& matches) {
    return std::count_if(report.results.begin(), report.results.end(), matches);
  };
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"aqlet conform\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n<properties>\n",
      report.results.size(), count([](const Result& result) { return result.is_bad(); }),
      count([](const Result& result) { return !result.is_bad() && result.status != Status::pass; }));
  const Json run = describe_run(report);
  for (const auto& [name, value] : run.items())
    xml += fmt::format("  <property name=\"{}\" value=\"{}\"/>\n", name,
                       escaped(value.is_string() ? value.get<std::string>() : cli::to_text(value)));
  xml += "</properties>\n";
  for (const Result& result : report.results) {
    const std::string& name = result.which->name;
    xml += fmt::format("<testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                       escaped(name.substr(0, name.find('/'))), escaped(name), junit_outcome(report, result));
  }
  return xml + "</testsuite>\n</testsuites>\n";
}

}  // namespace aqlet::conform
