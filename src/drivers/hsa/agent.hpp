// What ROCr says about one GPU. A plain value.
#pragma once

#include "aqlet/device.hpp"
#include "drivers/hsa/system.hpp"

namespace aqlet::hsa {

struct Agent {
  // `index` is the N of its name, gpu:N. Throws no_such_device.
  Agent(const System& system, hsa_agent_t agent, size_t index);

  // Whether `other` can be given access to this GPU's own memory.
  bool is_reachable_from(hsa_agent_t other) const;

  hsa_agent_t gpu{}, cpu{};
  hsa_amd_memory_pool_t device_pool{}, host_pool{}, kernarg_pool{};
  DeviceInfo info;
  uint32_t max_waves = 0, cache_line = 0, least_slots = 0, most_slots = 0;
  // The register that flushes the host's writes into device memory; null if there is none.
  volatile uint32_t* hdp_flush = nullptr;
  // As in runtime::GpuFacts.
  bool has_device_kernargs = false, prefers_device_kernargs = false;
};

// As in "0000:03:00.0".
std::string pci_address_of(hsa_agent_t gpu);

}  // namespace aqlet::hsa
