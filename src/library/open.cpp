// Chooses the driver for a device name.
#include <charconv>

#include "abi/device_name.hpp"
#include "aqlet/version.hpp"
#include "drivers/hsa/driver.hpp"
#include "drivers/sim/driver.hpp"
#include "runtime/context.hpp"
#include "runtime/process.hpp"
#include "support/error.hpp"

namespace aqlet {
namespace {

Device open_gpu(size_t index, const DeviceOptions& options) {
  const auto system = runtime::shared_instance<hsa::System>();
  const hsa_agent_t gpu = system->visible_gpu(index);
  return runtime::open_once("rocr:" + std::to_string(gpu.handle), [&] {
    return runtime::make_device(std::make_unique<hsa::Driver>(system, gpu, index, options), options);
  });
}

}  // namespace

Device Device::open(std::string_view name, const DeviceOptions& options) {
  runtime::check_not_forked();
  const std::string text = abi::named_device(name).value_or(std::string(abi::kDefaultDevice));
  if (const auto target = abi::simulated_part(text)) return sim::open_device(*target, options);

  size_t index = 0;
  const char* const end = text.data() + text.size();
  if (!text.starts_with("gpu:") || std::from_chars(text.data() + 4, end, index) != std::from_chars_result{end, {}})
    throw make_error(Errc::no_such_device, "'{device}' names no device; write gpu:N or sim:TARGET, as in sim:gfx942",
                     {{"device", text}});
  return open_gpu(index, options);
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
  for (const hsa_agent_t gpu : system->visible_gpus()) devices.push_back(hsa::Agent(*system, gpu, devices.size()).info);
  return devices;
}

std::string_view version() noexcept { return AQLET_VERSION; }

}  // namespace aqlet
