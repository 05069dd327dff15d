// The virtual device of this process, read once.
#pragma once

#include <cstdint>
#include <filesystem>

#include "abi/processors.hpp"
#include "aqlet/target.hpp"
#include "sim/machine.hpp"
#include "virtual_device/rule.hpp"

namespace aqlet::kfd {

struct Settings {
  // From 1.13 and from 1.14 on.
  bool has_exceptions() const { return minor_version >= 13; }
  bool has_event_ages() const { return minor_version >= 14; }

  std::filesystem::path folder;
  Target target;
  const abi::Processor* processor;
  // For every GPU, apart from its index.
  sim::GpuOptions options;
  // The rest is as in virtual_device::Settings, which would bring the JSON library into every file.
  unsigned gpus, minor_version;
  bool trace, no_atomics, partitions, keep_going;
  std::vector<std::string> kernels, skipped_kernels;
  std::vector<virtual_device::Rule> rules;
  std::string terminal;
  // For each of the program's files that has code, but none for the target. With `has_no_code`, that is all of them.
  std::vector<Error> mismatches;
  bool has_no_code;
};

// Throws no_such_device.
const Settings& settings();

// The driver's name for a GPU is never 0, which is the CPU.
constexpr uint32_t kFirstGpuId = 0x4b00;
constexpr uint64_t kVramBytes = uint64_t{8} << 30;

}  // namespace aqlet::kfd
