// The JSON and JUnit reports. Neither holds a time or a date, so that two runs can be compared with diff.
#pragma once

#include <string>
#include <vector>

#include "conform/runner.hpp"

namespace aqlet::conform {

// Later versions only add fields.
constexpr int kReportVersion = 1;

struct Report {
  DeviceRecord device;
  RunSettings settings;
  std::string compiler;
  std::vector<Result> results;

  size_t count(Status status) const;
  bool proves_nothing(const Result& result) const {
    return result.status == Status::pass && result.which->needs_hardware_to_prove && device.info.simulated;
  }
};

// What went wrong, with the expected and the actual value.
std::string describe_failure(const Result& result);

std::string to_json(const Report& report);
std::string to_junit(const Report& report);

}  // namespace aqlet::conform
