#include "conform/probe.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <set>

#include "aqlet/hip.hpp"
#include "common/numbers.hpp"
#include "conform/journal.hpp"
#include "conform/worker.hpp"
#include "support/error.hpp"
#include "support/link_map.hpp"
#include "testing/testing.hpp"

namespace aqlet::conform {
namespace {

using cli::Json;

std::vector<std::string> gpu_libraries() {
  std::set<std::string> found;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        const std::filesystem::path path = file_holding(library->dlpi_phdr);
        for (const char* prefix : {"libaqlet", "libhsa", "libamd", "libdrm"})
          if (path.filename().native().starts_with(prefix)) static_cast<std::set<std::string>*>(data)->insert(path);
        return 0;
      },
      &found);
  return {found.begin(), found.end()};
}

Json kfd_version() {
  const int descriptor = open("/dev/kfd", O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return {};
  // AMDKFD_IOC_GET_VERSION.
  struct {
    uint32_t major_version, minor_version;
  } version{};
  const bool is_known = ioctl(descriptor, _IOR('K', 1, version), &version) == 0;
  close(descriptor);
  return is_known ? Json(fmt::format("{}.{}", version.major_version, version.minor_version)) : Json();
}

// The driver's properties of the GPU. A container may hide the nodes before it.
std::map<std::string, uint64_t> node_properties(const std::string& pci_address) {
  constexpr unsigned kMostNodes = 256;
  for (unsigned node = 0; node < kMostNodes; ++node) {
    std::ifstream in(fmt::format("/sys/devices/virtual/kfd/kfd/topology/nodes/{}/properties", node));
    std::map<std::string, uint64_t> properties;
    for (std::string name; in >> name;) in >> properties[name];
    const uint64_t place = properties["location_id"];
    if (properties["simd_count"] != 0 && fmt::format("{:04x}:{:02x}:{:02x}.{:x}", properties["domain"], place >> 8,
                                                     place >> 3 & 31, place & 7) == pci_address)
      return properties;
  }
  return {};
}

Json versions_of(const DeviceInfo& device) {
  utsname system{};
  uname(&system);
  Json versions = {{"kernel", std::string(system.release)},
                   {"runtime", device.runtime_version},
                   {"amdgpu", nullptr},
                   {"kfd", nullptr},
                   {"firmware", nullptr},
                   {"sdma_firmware", nullptr}};
  if (device.name.starts_with("sim:")) return versions;
  // Only AMD's packaged driver has a version of its own.
  if (std::string module; !device.simulated && std::ifstream("/sys/module/amdgpu/version") >> module)
    versions["amdgpu"] = module;
  versions["kfd"] = kfd_version();
  const std::map<std::string, uint64_t> node = node_properties(device.pci_address);
  for (const auto& [key, property] : {std::pair{"firmware", "fw_version"}, {"sdma_firmware", "sdma_fw_version"}})
    if (node.contains(property)) versions[key] = std::to_string(node.at(property));
  return versions;
}

Json describe(const Device& device) {
  const DeviceInfo& info = device.info();
  std::vector<std::string> gpus;
  if (!info.name.starts_with("sim:"))
    for (const DeviceInfo& gpu : Device::list()) gpus.push_back(gpu.name);
  return {{"name", info.name},
          {"product", info.product},
          {"target", info.target.id()},
          {"simulated", info.simulated},
          {"runtime", info.runtime_version},
          {"libraries", gpu_libraries()},
          {"versions", versions_of(info)},
          {"gpus", gpus}};
}

}  // namespace

Device open_device(const RunSettings& settings) {
  if (settings.via_hip && settings.device.starts_with("gpu:") && settings.fault.empty())
    return hip::device(
        static_cast<int>(std::min<uint64_t>(cli::parse_count(settings.device.substr(4), "--device"), INT32_MAX)));
  return testing::open_with_fault(settings.device, {.drain_timeout = {}}, settings.fault);
}

DeviceRecord probe_device(const RunSettings& settings) {
  Worker worker([&](const Worker::Send& send) {
    try {
      send(describe(open_device(settings)));
    } catch (const Error& error) {
      send({{"code", error.code()}, {"message", error.what()}});
    }
  });
  Json answer;
  for (Countdown limit(settings.patience()); const auto deadline = answer.is_null() ? limit.next() : std::nullopt;)
    answer = worker.receive(*deadline);
  if (!answer.is_object())
    throw make_error(Errc::no_such_device, "{device} could not be opened: {cause}",
                     {{"device", settings.device},
                      {"cause", answer.is_null() ? out_of_time(settings.patience()) : answer.get<std::string>()},
                      {"is_sick", uint64_t{1}}});
  if (answer.contains("code")) throw Error(answer["code"], answer["message"]);
  DeviceRecord record{{}, answer["libraries"], answer["versions"], answer["gpus"]};
  record.info.name = answer["name"];
  record.info.product = answer["product"];
  record.info.target = Target::parse(answer["target"].get<std::string>());
  record.info.simulated = answer["simulated"];
  record.info.runtime_version = answer["runtime"];
  return record;
}

}  // namespace aqlet::conform
