// aqlet doctor: what is found, and what to do about what is missing.
#include <fmt/format.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "abi/target.hpp"
#include "cli/commands.hpp"
#include "common/compiler.hpp"
#include "common/installation.hpp"
#include "common/json.hpp"
#include "common/table.hpp"
#include "common/terminal.hpp"
#include "conform/runner.hpp"
#include "support/error.hpp"
#include "testing/testing.hpp"

namespace aqlet::cli {
namespace {

namespace fs = std::filesystem;

struct Check {
  std::string name;
  bool found;
  std::string detail;
  // It is there, and does not work.
  bool failed = false;
};

// `look` returns what it found, or throws an Error that says what to do.
Check check(std::string name, const std::function<std::string()>& look) {
  try {
    return {name, true, printable(look())};
  } catch (const Error& error) {
    return {std::move(name), false, error.what()};
  }
}

[[noreturn]] void missing(const std::string& advice) { throw Error(Errc::no_such_device, printable(advice)); }

// With open(), which `aqlet exec` also answers.
void require_access(const fs::path& node) {
  if (FILE* const file = std::fopen(node.c_str(), "r+e")) {
    std::fclose(file);
    return;
  }
  struct stat status{};
  if (stat(node.c_str(), &status) != 0)
    missing("there is no " + node.string() +
            ": no AMD GPU, or its amdgpu driver is not loaded; a container needs /dev/kfd and /dev/dri passed in");
  const group* const owner = getgrgid(status.st_gid);
  missing(fmt::format("this user may not open {}; run `sudo usermod -aG {} $USER` and log in again", node.string(),
                      owner ? owner->gr_name : "render"));
}

std::string look_at_permissions() {
  require_access("/dev/kfd");
  std::error_code ignored;
  for (const fs::directory_entry& node : fs::directory_iterator("/dev/dri", ignored))
    if (node.path().filename().native().starts_with("renderD")) require_access(node);
  return "/dev/kfd and the render nodes can be opened";
}

std::string describe(const testing::LibraryInfo& library) { return library.version + " at " + library.path; }

std::string look_at_plugins() {
  std::vector<std::string> found;
  for (const auto& [major, file] : installed_plugins()) found.push_back(file);
  if (found.empty()) missing("none was built; it is optional, and needs LLVM's headers at build time");
  return fmt::to_string(fmt::join(found, ", "));
}

std::string look_at_compiler(const std::string& command) {
  const Compiler compiler(command);
  const std::string text = command + ": " + compiler.advice();
  if (compiler.plugin.empty()) missing(text);
  return text;
}

std::string look_at_simulator() {
  Device::open("sim:" + simulated_targets().front().id());
  std::vector<std::string> names;
  for (const Target& target : simulated_targets()) names.push_back("sim:" + target.id());
  return fmt::to_string(fmt::join(names, ", "));
}

std::string describe(const DeviceInfo& gpu) {
  const abi::Processor* const known = abi::find_processor(gpu.target.processor);
  return fmt::format("{}, {} at {}{}: {} compute units, {} MiB, {} bytes of LDS, {}, code objects v3 to v{}{}",
                     gpu.product, gpu.target.id(), gpu.pci_address, gpu.simulated ? " (simulated)" : "",
                     gpu.compute_units, gpu.memory_bytes >> 20, gpu.max_lds,
                     known ? fmt::format("waves of {}, blocks of up to {}", known->wave_size, abi::kMaxBlockSize)
                           : "a processor that needs a newer aqlet",
                     gpu.code_object_version,
                     gpu.host_atomics ? "" : ", no PCIe atomics (so printf and assert work only if buffered)");
}

Check climb(const std::string& device, const conform::KernelSource& kernels) {
  // Five seconds for each rung, so that eight sick GPUs take less than a minute.
  const auto rungs = conform::climb_ladder({.device = device, .case_timeout = std::chrono::seconds(15)}, kernels);
  const conform::Result& last = rungs.back();
  const std::string name = "ladder on " + device;
  if (last.status == conform::Status::pass) return {name, true, "a barrier packet, an empty kernel and one store work"};
  if (last.status == conform::Status::skip) return {name, false, printable("no kernel was tried: " + last.message)};
  return {
      name, false,
      printable(fmt::format("{} failed: {}; likely cause: {}; `aqlet conform --device {} --dump DIR` saves the packet",
                            last.which->name, describe_failure(last), last.cause, device)),
      true};
}

// It forks, so it comes before this process opens a device. With no GPU, the software GPU takes its place.
std::vector<Check> climb_ladders(bool& can_open) try {
  std::vector<std::string> devices = {"sim:" + std::string(abi::kDefaultSimulated)};
  try {
    devices = conform::probe_device({.device = std::string(abi::kDefaultDevice)}).gpus;
  } catch (const Error& error) {
    can_open = !error.number("is_sick");
    if (!can_open) return {{"GPUs", false, error.what(), true}};
    conform::probe_device({.device = devices.front()});
  }
  const conform::KernelSource kernels({}, {});
  std::vector<Check> checks;
  checks.reserve(devices.size());
  for (const std::string& device : devices) checks.push_back(climb(device, kernels));
  return checks;
} catch (const Error& error) {
  return {{"ladder", false, error.what()}};
}

Json gpu_json(const DeviceInfo& gpu) {
  return {{"name", gpu.name},
          {"product", gpu.product},
          {"target", gpu.target.id()},
          {"simulated", gpu.simulated},
          {"pci_address", gpu.pci_address},
          {"compute_units", gpu.compute_units},
          {"memory_bytes", gpu.memory_bytes},
          {"max_lds", gpu.max_lds},
          {"code_object_version", gpu.code_object_version},
          {"host_atomics", gpu.host_atomics}};
}

}  // namespace

int doctor(const DoctorOptions& options) {
  bool can_open = true;
  const std::vector<Check> ladders = climb_ladders(can_open);
  std::vector<DeviceInfo> gpus;
  std::vector<Check> checks = {
      check("aqlet", [] { return fmt::format("{} in {}", version(), library_folder().string()); }),
      check("driver", look_at_permissions),
      check("ROCr", [] { return describe(testing::rocr_library()); }),
      check("HIP", [] { return describe(testing::hip_library()); }),
  };
  if (can_open)
    checks.push_back(check("GPUs", [&] {
      const Device first = Device::open("gpu:0");
      gpus = Device::list();
      return std::to_string(gpus.size());
    }));
  for (const DeviceInfo& gpu : gpus) checks.push_back(check(gpu.name, [&] { return describe(gpu); }));
  checks.push_back(check("software GPU", look_at_simulator));
  const bool has_simulator = checks.back().found;
  checks.insert(checks.end(), ladders.begin(), ladders.end());
  checks.push_back(check("LLVM plugin", look_at_plugins));
  for (const std::string& command : installed_compilers())
    checks.push_back(
        check("plugin for " + fs::path(command).filename().string(), [&] { return look_at_compiler(command); }));
  for (const char* name :
       {"AQLET_DEVICE", "ROCM_PATH", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION"})
    if (const char* value = std::getenv(name); value && *value) checks.push_back({name, true, printable(value)});

  if (options.json) {
    Json json = {{"checks", Json::array()}, {"gpus", Json::array()}};
    for (const Check& one : checks)
      json["checks"].push_back(
          {{"name", one.name}, {"found", one.found}, {"failed", one.failed}, {"detail", one.detail}});
    for (const DeviceInfo& gpu : gpus) json["gpus"].push_back(gpu_json(gpu));
    fmt::print("{}\n", to_text(json, 2));
  } else {
    Table table({"part", "state", "details"});
    for (const Check& one : checks)
      table.add({one.name, one.failed ? "FAILED" : one.found ? "ok" : "missing", one.detail});
    table.print();
    if (gpus.empty() && has_simulator)
      fmt::print(
          "\nWith no GPU, `aqlet run` uses the software GPU, `aqlet conform --device sim:TARGET` tests it, and `aqlet "
          "exec` puts ROCr and HIP on it.\n");
  }
  if (std::ranges::any_of(checks, &Check::failed)) return 1;
  return gpus.empty() && !has_simulator ? 3 : 0;
}

}  // namespace aqlet::cli
