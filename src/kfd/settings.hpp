// The virtual device that `aqlet exec` asked for, read from the environment once.
#pragma once

#include <filesystem>

#include "abi/processors.hpp"
#include "aqlet/target.hpp"
#include "sim/machine.hpp"

namespace aqlet::kfd {

struct Settings {
  Target target;
  const abi::Processor* processor = nullptr;
  unsigned gpus = 1;
  // For every GPU, apart from its index.
  sim::GpuOptions options;
  bool trace = false;
  std::filesystem::path folder;
};

// Throws invalid_argument.
const Settings& settings();

// The driver's name for a GPU is never 0, which is the CPU.
constexpr uint32_t kFirstGpuId = 0x4b00;
constexpr uint64_t kVramBytes = uint64_t{8} << 30;

}  // namespace aqlet::kfd
