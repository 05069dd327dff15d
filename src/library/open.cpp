// Chooses the driver for a device name.
#include <charconv>
#include <map>

#include "abi/access.hpp"
#include "abi/error.hpp"
#include "abi/target.hpp"
#include "abi/text.hpp"
#include "aqlet/simulator.hpp"
#include "aqlet/version.hpp"
#include "drivers/hsa/driver.hpp"
#include "drivers/sim/driver.hpp"
#include "drivers/sim/system.hpp"
#include "internal/internal.hpp"
#include "runtime/context.hpp"
#include "runtime/process.hpp"

namespace aqlet {
namespace {

using detail::Access;

Device open_gpu(size_t index, const DeviceOptions& options) {
  static std::mutex mutex;
  static auto* const open = new std::map<size_t, std::weak_ptr<detail::DeviceState>>;
  const std::lock_guard lock(mutex);
  if (auto state = (*open)[index].lock()) return Access::make<Device>(std::move(state));
  Device device = runtime::make_device(
      std::make_unique<hsa::Driver>(runtime::shared_instance<hsa::System>(), index, options), options);
  (*open)[index] = Access::state(device);
  return device;
}

}  // namespace

Device internal::open_with_fault(std::string_view name, const DeviceOptions& options, std::string_view fault) {
  runtime::check_not_forked();
  const char* const from_environment = std::getenv("AQLET_DEVICE");
  const std::string text = abi::lower_case(!name.empty()                           ? name
                                           : from_environment && *from_environment ? from_environment
                                                                                   : "gpu:0");
  if (text.starts_with("sim:"))
    return runtime::make_device(sim::open_driver(abi::simulated_target(text.substr(4)), options, fault), options);

  size_t index = 0;
  const char* const end = text.data() + text.size();
  if (!text.starts_with("gpu:") || std::from_chars(text.data() + 4, end, index) != std::from_chars_result{end, {}})
    throw abi::error(Errc::no_such_device, "'{device}' names no device; write gpu:N or sim:TARGET, as in sim:gfx942",
                     {{"device", text}});
  if (!fault.empty())
    throw abi::error(Errc::invalid_argument, "faults can be planted only in a sim: device, not in {device}",
                     {{"device", text}});
  return open_gpu(index, options);
}

Device Device::open(std::string_view name, const DeviceOptions& options) {
  return internal::open_with_fault(name, options, {});
}

std::vector<DeviceInfo> Device::list() {
  std::shared_ptr<hsa::System> system;
  try {
    system = runtime::shared_instance<hsa::System>();
  } catch (const Error& error) {
    if (error.code() != Errc::no_such_device) throw;
    return {};
  }
  std::vector<DeviceInfo> devices;
  devices.reserve(system->gpus.size());
  for (size_t index = 0; index < system->gpus.size(); ++index) devices.push_back(hsa::Agent(*system, index).info);
  return devices;
}

std::vector<Target> simulated_targets() {
  std::vector<Target> targets;
  for (const std::string_view processor : abi::kSimulatedProcessors) targets.push_back({std::string(processor)});
  return targets;
}

std::vector<UnsupportedInstruction> unsupported_instructions(const CodeObject& code, const Target& device) {
  const Target target = abi::simulated_target(device.id());
  File(code).code_objects(target);
  std::vector<UnsupportedInstruction> result;
  for (const auto& missing :
       runtime::shared_instance<sim::System>()->machine().missing_instructions(code.image(), target.processor))
    result.push_back({missing.mnemonic, missing.example, missing.function, missing.count});
  return result;
}

std::string_view version() noexcept { return AQLET_VERSION; }

}  // namespace aqlet
