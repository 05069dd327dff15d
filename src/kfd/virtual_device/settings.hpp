// The virtual device that `aqlet exec` asks for. The command checks the values, and its programs only read them.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "support/error.hpp"
#include "virtual_device/names.hpp"
#include "virtual_device/rule.hpp"

namespace aqlet::virtual_device {

// The versions of the driver's interface, 1.N. From 1.13 on, errors of a queue reach ROCr as exceptions, and from 1.14
// on, events have ages. Later versions promise mappings of reserved addresses, which the virtual driver lacks.
constexpr unsigned kOldestMinorVersion = 11, kNewestMinorVersion = 14;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rule, code, kernel, file)

struct Settings {
  // If it is empty, each process takes one that it has code for.
  std::string target;
  unsigned gpus = 0;
  // These four are as in sim::GpuOptions.
  std::string checks;
  int64_t deadline_nanoseconds = 0;
  bool retire_only = false;
  std::string fault;
  bool trace = false;

  // Globs. With no `kernels`, all are checked that are not skipped.
  std::vector<std::string> kernels = {}, skipped_kernels = {};
  std::vector<Rule> rules = {};
  bool keep_going = false;
  // As standard_error() gives it for the command.
  std::string terminal = {};

  unsigned minor_version = kNewestMinorVersion;
  // The PCIe links carry no atomics, as in some virtual machines.
  bool no_atomics = false;
  // The GPUs are partitions of one card, so their PCI addresses differ only in the function.
  bool partitions = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, target, gpus, checks, deadline_nanoseconds, retire_only, fault, trace,
                                   kernels, skipped_kernels, rules, keep_going, terminal, minor_version, no_atomics,
                                   partitions)

// Names the file, pipe or terminal that this process's standard error goes to.
inline std::string standard_error() {
  struct stat status{};
  return fstat(STDERR_FILENO, &status) == 0 ? std::to_string(status.st_dev) + ":" + std::to_string(status.st_ino) : "";
}

// Empty outside `aqlet exec`.
inline std::optional<std::filesystem::path> folder() {
  const char* const path = std::getenv(kFolderVariable);
  return path ? std::optional<std::filesystem::path>(path) : std::nullopt;
}

// Throws no_such_device.
inline Settings read_settings(const std::filesystem::path& from) try {
  return nlohmann::json::parse(std::ifstream(from / kSettingsFile)).get<Settings>();
} catch (const nlohmann::json::exception&) {
  throw make_error(Errc::no_such_device,
                   "cannot read the virtual GPU's settings in {folder}; start the program with `aqlet exec`, as the "
                   "same user, and do not let it outlive that command",
                   {{"folder", from.native()}});
}

}  // namespace aqlet::virtual_device
