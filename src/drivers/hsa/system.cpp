#include "drivers/hsa/system.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "runtime/process.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace aqlet::hsa {
namespace {

struct Faults {
  std::mutex mutex;
  std::vector<System::Watch> watches;
  std::map<uint64_t, Error> by_agent;
};

// Never destroyed: a handler cannot be taken back from ROCr.
Faults& faults() {
  static auto* const instance = new Faults;
  return *instance;
}

// ROCr aborts the process unless a handler returns success. Handlers also see HIP's faults, which stay HIP's.
hsa_status_t on_system_event(const hsa_amd_event_t* event, void*) noexcept {
  if (event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT) return HSA_STATUS_ERROR;
  const uint64_t agent = event->memory_fault.agent.handle;
  const Error error = runtime::memory_fault_error(event->memory_fault.virtual_address);
  const std::lock_guard lock(faults().mutex);
  faults().by_agent.emplace(agent, error);
  bool claimed = false;
  for (const System::Watch& watch : faults().watches)
    if (watch.agent.handle == agent) claimed |= watch.claims && watch.health->busy(*watch.queue);
  for (const System::Watch& watch : faults().watches)
    if (watch.agent.handle == agent) watch.health->fail(error);
  return claimed ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

std::string_view why_no_driver() {
  if (access("/dev/kfd", F_OK) != 0) return "there is no /dev/kfd, so this machine has no AMD GPU or no amdgpu driver";
  if (access("/dev/kfd", R_OK | W_OK) != 0) return "this user may not open /dev/kfd; join the groups render and video";
  return "run `aqlet doctor` for details";
}

}  // namespace

const SharedLibrary& library() {
  static constexpr const char* kNames[] = {"libhsa-runtime64.so.1"};
  static const SharedLibrary loaded = SharedLibrary::from_rocm(kNames);
  return loaded;
}

std::string library_version() { return "ROCr " + library().version(); }

Api api;

void load_api() {
  static const bool loaded = [] {
#define AQLET_BIND(name) library().bind(api.name, #name);
    AQLET_HSA_FUNCTIONS(AQLET_BIND)
#undef AQLET_BIND
    return true;
  }();
  std::ignore = loaded;
}

std::string describe(hsa_status_t status) {
  const char* text = nullptr;
  if (api.hsa_status_string(status, &text) != HSA_STATUS_SUCCESS || !text) return "status " + std::to_string(status);
  const std::string_view full = text;
  return std::string(full.substr(0, full.find(':')));
}

void check(hsa_status_t status, const char* call) {
  if (status == HSA_STATUS_SUCCESS) return;
  throw make_error(status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? Errc::out_of_memory : Errc::driver_error,
                   "{call} failed with {cause}",
                   {{"call", call}, {"cause", describe(status)}, {"status", int{status}}});
}

System::Reference::Reference() {
  load_api();
  if (const hsa_status_t status = api.hsa_init(); status != HSA_STATUS_SUCCESS)
    throw make_error(
        Errc::no_such_device, "ROCr ({library}) did not start ({cause}): {remedy}",
        {{"library", library().path().native()}, {"cause", describe(status)}, {"remedy", why_no_driver()}});
}

System::Reference::~Reference() { api.hsa_shut_down(); }

System::System() : path(library().path()), version(library_version()) {
  runtime::watch_process();
  AQLET_HSA(hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_per_second_);
  AQLET_HSA(hsa_system_get_major_extension_table, HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader);

  // Version 1.6 of AMD's extensions came with code object v6. Older releases cannot say their version.
  constexpr auto kExtensionMinor = static_cast<hsa_system_info_t>(0x208);
  uint16_t minor = 0;
  if (api.hsa_system_get_info(kExtensionMinor, &minor) == HSA_STATUS_SUCCESS && minor >= 6) code_object_version = 6;

  std::vector<hsa_agent_t> agents;
  AQLET_HSA(hsa_iterate_agents, collect<hsa_agent_t>, &agents);
  for (const hsa_agent_t agent : agents) {
    hsa_device_type_t type{};
    AQLET_HSA(hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_CPU) cpus.push_back(agent);
    if (type == HSA_DEVICE_TYPE_GPU) gpus.push_back(agent);
  }
  AQLET_HSA(hsa_amd_register_system_event_handler, on_system_event, nullptr);
}

uint64_t System::ticks(std::chrono::nanoseconds duration) const {
  return static_cast<uint64_t>(static_cast<long double>(duration.count()) * ticks_per_second_ / 1e9L);
}

std::chrono::nanoseconds System::duration(uint64_t ticks) const {
  return std::chrono::nanoseconds(static_cast<int64_t>(static_cast<long double>(ticks) * 1e9L / ticks_per_second_));
}

void System::watch(const Watch& watch) {
  const std::lock_guard lock(faults().mutex);
  faults().watches.push_back(watch);
}

void System::unwatch(const runtime::Health* health) {
  const std::lock_guard lock(faults().mutex);
  std::erase_if(faults().watches, [&](const Watch& watch) { return watch.health == health; });
}

std::optional<Error> System::fault_of(hsa_agent_t agent) {
  const std::lock_guard lock(faults().mutex);
  const auto found = faults().by_agent.find(agent.handle);
  return found == faults().by_agent.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace aqlet::hsa
