#include "drivers/hsa/system.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <sstream>

#include "drivers/hsa/faults.hpp"
#include "support/error.hpp"

namespace aqlet::hsa {
namespace {

std::string_view why_no_driver() {
  if (access("/dev/kfd", F_OK) != 0) return "there is no /dev/kfd, so this machine has no AMD GPU or no amdgpu driver";
  if (access("/dev/kfd", R_OK | W_OK) != 0) return "this user may not open /dev/kfd; join the groups render and video";
  return "run `aqlet doctor` for details";
}

// From 6.4 on, ROCr shuts down only halfway unless every GPU's firmware supports the debugger, and never starts again.
bool can_start_again() {
  constexpr uint64_t kDebuggableFirmware = 0x20000000;
  for (unsigned node = 0;; ++node) {
    std::ifstream file("/sys/devices/virtual/kfd/kfd/topology/nodes/" + std::to_string(node) + "/properties");
    if (!file) return true;
    std::map<std::string, uint64_t> properties;
    for (std::string name; file >> name;) file >> properties[name];
    if (properties["simd_count"] != 0 && (properties["capability"] & kDebuggableFirmware) == 0) return false;
  }
}

// The variable by which HIP chooses among ROCr's GPUs, or null. An empty one counts as not set.
const char* choosing_variable() {
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"})
    if (const char* value = std::getenv(name); value && *value) return name;
  return nullptr;
}

}  // namespace

std::string ask_text(hsa_agent_t agent, int attribute) { return ask<std::array<char, 256>>(agent, attribute).data(); }

System::Reference::Reference() {
  load_api();
  require_one_rocr();
  if (const hsa_status_t status = api.hsa_init(); status != HSA_STATUS_SUCCESS)
    throw make_error(
        Errc::no_such_device, "ROCr ({library}) did not start ({cause}): {remedy}",
        {{"library", library().path().native()}, {"cause", describe(status)}, {"remedy", why_no_driver()}});
}

// ROCr would wait for ever for the queues of a lost GPU.
System::Reference::~Reference() {
  if (is_lost() || !can_start_again())
    runtime::keep_for_ever(new (std::nothrow) runtime::InUse);
  else
    api.hsa_shut_down();
}

System::System() : path(library().path()), version(library_version()) {
  runtime::watch_exit();
  AQLET_HSA(hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_per_second_);
  AQLET_HSA(hsa_system_get_major_extension_table, HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader);

  // Version 1.6 of AMD's extensions came with code object v6. Older releases cannot say their version.
  constexpr auto kExtensionMinor = static_cast<hsa_system_info_t>(0x208);
  uint16_t minor = 0;
  if (api.hsa_system_get_info(kExtensionMinor, &minor) == HSA_STATUS_SUCCESS && minor >= 6) code_object_version = 6;

  std::vector<hsa_agent_t> agents;
  AQLET_HSA(hsa_iterate_agents, collect<hsa_agent_t>, &agents);
  for (const hsa_agent_t agent : agents) {
    const auto type = ask<hsa_device_type_t>(agent, HSA_AGENT_INFO_DEVICE);
    if (type == HSA_DEVICE_TYPE_CPU) cpus.push_back(agent);
    if (type == HSA_DEVICE_TYPE_GPU) gpus.push_back(agent);
  }
  listen_for_faults();
}

uint64_t System::ticks(std::chrono::nanoseconds duration) const {
  return static_cast<uint64_t>(static_cast<long double>(duration.count()) * ticks_per_second_ / 1e9L);
}

std::chrono::nanoseconds System::duration(uint64_t ticks) const {
  return std::chrono::nanoseconds(static_cast<int64_t>(static_cast<long double>(ticks) * 1e9L / ticks_per_second_));
}

// As in CLR: the list has numbers and the starts of UUIDs, skips repeats, and ends at the first word that names no GPU.
std::vector<hsa_agent_t> System::visible_gpus() const {
  const char* const variable = choosing_variable();
  if (!variable) return gpus;
  std::vector<hsa_agent_t> chosen;
  std::istringstream words(std::getenv(variable));
  for (std::string word; std::getline(words, word, ',');) {
    size_t index = 0;
    while (index < gpus.size() && word != std::to_string(index) &&
           !(word.starts_with("GPU-") && ask_text(gpus[index], HSA_AMD_AGENT_INFO_UUID).starts_with(word)))
      ++index;
    if (index == gpus.size()) break;
    if (std::none_of(chosen.begin(), chosen.end(), [&](hsa_agent_t gpu) { return gpu.handle == gpus[index].handle; }))
      chosen.push_back(gpus[index]);
  }
  return chosen;
}

hsa_agent_t System::visible_gpu(size_t index) const {
  const std::vector<hsa_agent_t> visible = visible_gpus();
  if (index < visible.size()) return visible[index];
  std::string hint;
  for (const char* name : {"ROCR_VISIBLE_DEVICES", choosing_variable()})
    if (const char* value = name ? std::getenv(name) : nullptr)
      hint += std::string(", and ") + name + " is '" + value + "'";
  throw make_error(Errc::no_such_device, "there is no gpu:{index}: {count} GPUs are visible{hint}",
                   {{"index", index}, {"count", visible.size()}, {"hint", hint}});
}

}  // namespace aqlet::hsa
