#include "kfd/settings.hpp"

#include <algorithm>
#include <cstdlib>

#include "abi/target.hpp"
#include "abi/virtual_device.hpp"

namespace aqlet::kfd {
namespace {

const char* text(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value ? value : fallback;
}

uint64_t number(const char* name, const char* fallback) { return std::strtoull(text(name, fallback), nullptr, 10); }

Settings read_settings() {
  namespace names = abi::exec;
  Settings read;
  read.target = Target::parse(text(names::kTarget, "gfx90a"));
  read.processor = &abi::processor_of(read.target);
  read.gpus = std::clamp<uint64_t>(number(names::kGpus, "1"), 1, abi::kMostVirtualGpus);
  read.options.processor = read.target.processor;
  read.options.checks = text(names::kChecks, "bounds");
  read.options.deadline = std::chrono::nanoseconds(number(names::kDeadlineNanoseconds, "0"));
  read.options.retire_only = number(names::kRetireOnly, "0") != 0;
  read.options.fault = text(names::kFault, "");
  read.trace = number(names::kTrace, "0") != 0;
  read.folder = text(names::kFolder, "");
  return read;
}

}  // namespace

const Settings& settings() {
  // Never destroyed: ROCm calls its driver during exit.
  static const Settings* const instance = new Settings(read_settings());
  return *instance;
}

}  // namespace aqlet::kfd
