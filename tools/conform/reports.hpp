// The JSON and JUnit reports. Neither holds a time or a date, so that two runs can be compared with diff.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conform/runner.hpp"

namespace aqlet::conform {

// Later versions only add fields.
constexpr int kReportVersion = 1;

// Failures with one likely cause, in the order of the run.
struct FailureGroup {
  std::string cause;
  std::vector<const Result*> failures;
};

struct Report {
  DeviceRecord device;
  RunSettings settings;
  std::string compiler;
  // The command that runs one case again, up to the words that choose it.
  std::string repeat_command = {};
  std::vector<const Case*> cases = {};
  std::vector<Result> ladder = {};
  // Of the first cases.
  std::vector<Result> results = {};
  // Why the other cases were not run; empty once all have been.
  std::string stopped = {};

  bool is_only_ladder = false;

  bool ladder_holds() const { return ladder.empty() || ladder.back().status != Status::fail; }
  // The rung that failed, if one did, and every case. One that was not run is a skip.
  std::vector<Result> all() const;
  // What is wrong with the run besides its failures; empty if nothing is.
  std::string flaw() const;
  bool has_passed() const;

  std::string repeat_line(const Result& result) const;
  bool proves_nothing(const Result& result) const {
    return result.status == Status::pass && result.which->needs_hardware_to_prove && device.info.simulated;
  }
};

// Of the cases that test only the host, of the others, or of both.
size_t count(std::span<const Result> results, Status status, std::optional<bool> host_only = {});
std::vector<FailureGroup> group_failures(std::span<const Result> results);

cli::Json describe_run(const Report& report);
cli::Json describe_result(const Report& report, const Result& result);
std::string to_json(const Report& report);
std::string to_junit(const Report& report);

}  // namespace aqlet::conform
