// Opens the device of a run, and records what drives it.
#pragma once

#include <chrono>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "aqlet/device.hpp"
#include "common/json.hpp"

namespace aqlet::conform {

struct RunSettings {
  std::string device, fault = {};
  bool via_hip = false, hazardous = false;
  uint64_t seed = 0;
  std::chrono::nanoseconds case_timeout = std::chrono::seconds(30);
  uint64_t repeat = 1;
  // Failures bring what write_dump() needs.
  bool with_evidence = false;

  // For opening the device, which a short --timeout should not cut off.
  std::chrono::nanoseconds patience() const {
    return std::max<std::chrono::nanoseconds>(case_timeout, std::chrono::seconds(30));
  }
};

struct DeviceRecord {
  DeviceInfo info;
  // The GPU libraries that are really in the process.
  std::vector<std::string> libraries;
  // Of Linux, the runtime, amdgpu, KFD and the firmware. One that does not apply or is not known is null.
  cli::Json versions;
  // The names of all GPUs, if the device is one.
  std::vector<std::string> gpus;
};

// For a child process.
Device open_device(const RunSettings& settings);
// Opens it in a child process, and throws what that throws. The caller must not have opened a device.
DeviceRecord probe_device(const RunSettings& settings);

}  // namespace aqlet::conform
