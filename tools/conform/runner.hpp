// Runs cases in child processes, so that a crash or a hang costs one case. The caller must not have opened a device.
#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "aqlet/device.hpp"
#include "conform/kernels.hpp"

namespace aqlet::conform {

struct RunSettings {
  std::string device, fault;
  bool via_hip = false, hazardous = false;
  uint64_t seed = 0;
  std::chrono::nanoseconds case_timeout{};
};

struct DeviceRecord {
  DeviceInfo info;
  // The GPU libraries that are really in the process.
  std::vector<std::string> libraries;
};

enum class Status : uint8_t { pass, fail, skip };

struct Result {
  const Case* which = nullptr;
  Status status = Status::pass;
  // What failed, or why it was skipped.
  std::string message = {}, expected = {}, actual = {};
  // It is in the list of expected failures.
  bool listed = false;

  bool is_bad() const { return status == (listed ? Status::pass : Status::fail); }
};

// Throws what opening the device throws.
DeviceRecord probe_device(const RunSettings& settings);

// `finished` is called for each case, in order.
void run_cases(std::span<const Case* const> cases, const RunSettings& settings, const KernelSource& kernels,
               const std::function<void(Result)>& finished);

}  // namespace aqlet::conform
