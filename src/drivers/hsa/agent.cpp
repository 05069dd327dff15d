#include "drivers/hsa/agent.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "abi/target.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "virtual_device/names.hpp"

namespace aqlet::hsa {
namespace {

struct Pool {
  hsa_amd_memory_pool_t handle{};
  hsa_amd_segment_t segment{};
  uint32_t flags = 0;
  size_t size = 0;
  bool allocates = false;
};

std::vector<Pool> pools_of(hsa_agent_t agent) {
  std::vector<hsa_amd_memory_pool_t> handles;
  AQLET_HSA(hsa_amd_agent_iterate_memory_pools, agent, collect<hsa_amd_memory_pool_t>, &handles);
  std::vector<Pool> pools;
  for (const hsa_amd_memory_pool_t handle : handles) {
    Pool& pool = pools.emplace_back(Pool{handle});
    AQLET_HSA(hsa_amd_memory_pool_get_info, handle, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &pool.segment);
    AQLET_HSA(hsa_amd_memory_pool_get_info, handle, HSA_AMD_MEMORY_POOL_INFO_SIZE, &pool.size);
    if (pool.segment != HSA_AMD_SEGMENT_GLOBAL) continue;
    AQLET_HSA(hsa_amd_memory_pool_get_info, handle, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &pool.flags);
    AQLET_HSA(hsa_amd_memory_pool_get_info, handle, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, &pool.allocates);
  }
  return pools;
}

const Pool* find_pool(const std::vector<Pool>& pools, uint32_t with, uint32_t without = 0) {
  for (const Pool& pool : pools)
    if (pool.allocates && (pool.flags & with) != 0 && (pool.flags & without) == 0) return &pool;
  return nullptr;
}

Target target_of(hsa_agent_t gpu) {
  std::array<char, 256> name{};
  AQLET_HSA(hsa_isa_get_info_alt, ask<hsa_isa_t>(gpu, HSA_AGENT_INFO_ISA), HSA_ISA_INFO_NAME, name.data());
  if (const std::optional<Target> target = abi::split_target(name.data())) return *target;
  throw make_error(Errc::unsupported, "ROCr names the GPU's instruction set '{isa}', which is no target ID",
                   {{"isa", name.data()}});
}

// Newer releases know which CPU is nearest. A NUMA node may also have no memory at all.
std::vector<hsa_agent_t> cpus_by_preference(const System& system, hsa_agent_t gpu) {
  constexpr int kNearestCpu = 0xA113;
  std::vector<hsa_agent_t> cpus = system.cpus;
  hsa_agent_t nearest{};
  if (api.hsa_agent_get_info(gpu, static_cast<hsa_agent_info_t>(kNearestCpu), &nearest) == HSA_STATUS_SUCCESS &&
      nearest.handle)
    cpus.insert(cpus.begin(), nearest);
  return cpus;
}

// As CLR asks it: every hop from the GPU to the host's memory must carry both widths.
bool has_atomics(hsa_agent_t gpu, hsa_amd_memory_pool_t host_pool) {
  uint32_t hops = 0;
  AQLET_HSA(hsa_amd_agent_memory_pool_get_info, gpu, host_pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, &hops);
  if (hops == 0) return true;
  std::vector<hsa_amd_memory_pool_link_info_t> links(hops);
  AQLET_HSA(hsa_amd_agent_memory_pool_get_info, gpu, host_pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, links.data());
  return std::all_of(links.begin(), links.end(),
                     [](const auto& link) { return link.atomic_support_32bit && link.atomic_support_64bit; });
}

}  // namespace

std::string pci_address_of(hsa_agent_t gpu) {
  const auto location = ask<uint32_t>(gpu, HSA_AMD_AGENT_INFO_BDFID);
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", ask<uint32_t>(gpu, HSA_AMD_AGENT_INFO_DOMAIN),
                     bit_field(location, 8, 8), bit_field(location, 3, 5), location & 7);
}

Agent::Agent(const System& system, hsa_agent_t agent, size_t index) : gpu(agent) {
  constexpr uint32_t kKernarg = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
  for (const hsa_agent_t candidate : cpus_by_preference(system, gpu)) {
    const std::vector<Pool> pools = pools_of(candidate);
    const Pool* kernarg = find_pool(pools, kKernarg);
    if (!kernarg) continue;
    const Pool* coherent = find_pool(pools, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED, kKernarg);
    cpu = candidate;
    kernarg_pool = kernarg->handle;
    // An APU has no memory of its own.
    device_pool = host_pool = (coherent ? coherent : kernarg)->handle;
    info.memory_bytes = kernarg->size;
    break;
  }
  if (cpu.handle == 0) throw make_error(Errc::no_such_device, "ROCr offers no host memory for kernel arguments");

  const std::vector<Pool> pools = pools_of(gpu);
  if (const Pool* own = find_pool(pools, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)) {
    device_pool = own->handle;
    info.memory_bytes = own->size;
  }
  for (const Pool& pool : pools)
    if (pool.segment == HSA_AMD_SEGMENT_GROUP) info.max_lds = static_cast<uint32_t>(pool.size);

  info.name = fmt::format("gpu:{}", index);
  info.product = ask_text(gpu, HSA_AMD_AGENT_INFO_PRODUCT_NAME);
  info.target = target_of(gpu);
  info.simulated =
      ask_text(gpu, HSA_AMD_AGENT_INFO_UUID).starts_with(fmt::format("GPU-{:x}", virtual_device::kFirstUniqueId >> 24));
  info.compute_units = ask<uint32_t>(gpu, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT);
  info.code_object_version = system.code_object_version;
  info.pci_address = pci_address_of(gpu);
  info.host_atomics = has_atomics(gpu, host_pool);
  info.runtime_path = system.path;
  info.runtime_version = system.version;

  max_waves = info.compute_units * ask<uint32_t>(gpu, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU);
  cache_line = std::bit_ceil(ask<uint32_t>(gpu, HSA_AMD_AGENT_INFO_CACHELINE_SIZE));
  least_slots = ask<uint32_t>(gpu, HSA_AGENT_INFO_QUEUE_MIN_SIZE);
  most_slots = ask<uint32_t>(gpu, HSA_AGENT_INFO_QUEUE_MAX_SIZE);
  hdp_flush = ask<hsa_amd_hdp_flush_t>(gpu, HSA_AMD_AGENT_INFO_HDP_FLUSH).HDP_MEM_FLUSH_CNTL;

  const abi::Processor* const processor = abi::find_processor(info.target.processor);
  has_device_kernargs = processor && is_reachable_from(cpu) &&
                        (processor->has(abi::kFlushesByReadBack) || (hdp_flush && processor->has(abi::kFlushesByHdp)));
  const char* const forced = std::getenv("HIP_FORCE_DEV_KERNARG");
  prefers_device_kernargs =
      has_device_kernargs && (forced ? std::string_view(forced) == "true" || std::strtol(forced, nullptr, 10) != 0
                                     : processor->has(abi::kPrefersDeviceKernargs));
}

bool Agent::is_reachable_from(hsa_agent_t other) const {
  hsa_amd_memory_pool_access_t access{};
  AQLET_HSA(hsa_amd_agent_memory_pool_get_info, other, device_pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access);
  return access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

}  // namespace aqlet::hsa
