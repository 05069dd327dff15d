// Memory from ROCr's pools, and who may use it.
#include <algorithm>
#include <cstdlib>

#include "drivers/hsa/driver.hpp"
#include "support/cpu.hpp"
#include "support/error.hpp"

namespace aqlet::hsa {
namespace {

using runtime::MemoryKind;

bool is_system_flag_set(hsa_system_info_t attribute) {
  bool value = false;
  return api.hsa_system_get_info(attribute, &value) == HSA_STATUS_SUCCESS && value;
}

bool is_from_rocr(const void* address) {
  hsa_amd_pointer_info_t info{};
  info.size = sizeof info;
  return api.hsa_amd_pointer_info(const_cast<void*>(address), &info, nullptr, nullptr, nullptr) != HSA_STATUS_SUCCESS ||
         info.type != HSA_EXT_POINTER_TYPE_UNKNOWN;
}

// Managed memory, and with XNACK or on an APU any memory at all, is the process's own and unknown to ROCr's pools.
bool is_shared_with(hsa_agent_t gpu, const void* address) {
  if (is_system_flag_set(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT)) return true;
  if (ask<hsa_profile_t>(gpu, HSA_AGENT_INFO_PROFILE) == HSA_PROFILE_FULL) return true;
  hsa_amd_svm_attribute_pair_t access{HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, gpu.handle};
  return is_system_flag_set(HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED) &&
         api.hsa_amd_svm_attributes_get(const_cast<void*>(address), 1, &access, 1) == HSA_STATUS_SUCCESS &&
         access.attribute != HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS;
}

// From ROCm 6 on, a program can map memory at addresses that it has reserved.
bool is_mapped_by_program(hsa_agent_t gpu, const void* address) {
  static auto* const get_access =
      library().find<hsa_status_t(const void*, int*, hsa_agent_t)>("hsa_amd_vmem_get_access");
  int permissions = 0;
  return get_access && get_access(address, &permissions, gpu) == HSA_STATUS_SUCCESS;
}

}  // namespace

void* Driver::allocate(MemoryKind kind, size_t size, runtime::Contents contents) {
  const auto give_back = [this](void* unused) { release(unused); };
  std::unique_ptr<void, decltype(give_back)> memory(obtain(kind, size), give_back);
  // ROCr reuses parts of its blocks as they are.
  if (contents == runtime::Contents::zeros) clear(kind, memory.get(), size);
  return memory.release();
}

void* Driver::obtain(MemoryKind kind, size_t size) {
  if (kind == MemoryKind::device_kernarg && !agent_.has_device_kernargs)
    throw make_error(Errc::unsupported,
                     "{device} cannot keep kernargs in its own memory: that needs a large BAR and a way to flush the "
                     "host's writes; leave device_kernargs off",
                     {{"device", info().name}});
  const hsa_amd_memory_pool_t pool = kind == MemoryKind::host      ? agent_.host_pool
                                     : kind == MemoryKind::kernarg ? agent_.kernarg_pool
                                                                   : agent_.device_pool;
  void* memory = nullptr;
  const hsa_status_t status = api.hsa_amd_memory_pool_allocate(pool, size, 0, &memory);
  if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES || status == HSA_STATUS_ERROR_INVALID_ALLOCATION)
    throw runtime::out_of_memory_error(info(), kind, size);
  check(status, "hsa_amd_memory_pool_allocate");

  const hsa_agent_t users[] = {agent_.gpu, agent_.cpu};
  const hsa_status_t access =
      api.hsa_amd_agents_allow_access(kind == MemoryKind::device_kernarg ? 2 : 1, users, nullptr, memory);
  if (access != HSA_STATUS_SUCCESS) Driver::release(memory);
  check(access, "hsa_amd_agents_allow_access");
  return memory;
}

void Driver::release(void* memory) noexcept { api.hsa_amd_memory_pool_free(memory); }

void Driver::flush_kernargs(std::byte* end) noexcept {
  drain_stores();
  // A read over PCIe does not pass earlier writes, so reading back waits for them.
  if (agent_.hdp_flush) {
    *agent_.hdp_flush = 1;
    [[maybe_unused]] const uint32_t flushed = *agent_.hdp_flush;
    return;
  }
  volatile auto* const last = reinterpret_cast<volatile unsigned char*>(end) - 1;
  const unsigned char value = *last;
  *last = value;
  drain_stores();
  [[maybe_unused]] const unsigned char flushed = *last;
}

bool Driver::same_system(const runtime::Driver& other) const { return dynamic_cast<const Driver*>(&other) != nullptr; }

bool Driver::can_access(const runtime::Driver& owner) const {
  return static_cast<const Driver&>(owner).agent_.is_reachable_from(agent_.gpu);
}

bool Driver::is_reachable(const void* address) const {
  // A pointer may stand just past its buffer.
  if (is_from_rocr(address) || is_from_rocr(static_cast<const char*>(address) - 1)) return true;
  return std::any_of(system_->gpus.begin(), system_->gpus.end(), [&](hsa_agent_t gpu) {
    return is_shared_with(gpu, address) || is_mapped_by_program(gpu, address);
  });
}

std::span<const std::byte> Driver::foreign_allocation(const void* address) const {
  hsa_amd_pointer_info_t info{};
  info.size = sizeof info;
  if (api.hsa_amd_pointer_info(const_cast<void*>(address), &info, nullptr, nullptr, nullptr) != HSA_STATUS_SUCCESS ||
      info.type != HSA_EXT_POINTER_TYPE_HSA)
    return {};
  return {static_cast<const std::byte*>(info.agentBaseAddress), info.sizeInBytes};
}

std::vector<hsa_agent_t> Driver::agents_with_access(const void* memory) {
  hsa_amd_pointer_info_t info{};
  info.size = sizeof info;
  uint32_t count = 0;
  hsa_agent_t* agents = nullptr;
  AQLET_HSA(hsa_amd_pointer_info, const_cast<void*>(memory), &info, std::malloc, &count, &agents);
  const std::unique_ptr<hsa_agent_t, void (*)(void*)> owned(agents, std::free);
  return {agents, agents + count};
}

// ROCr replaces the list of a whole block, which would take access from the peers that HIP has enabled.
void Driver::share(void* memory, const runtime::Driver& peer) {
  std::vector<hsa_agent_t> agents = agents_with_access(memory);
  for (const hsa_agent_t gpu : {agent_.gpu, static_cast<const Driver&>(peer).agent_.gpu})
    if (std::none_of(agents.begin(), agents.end(), [&](hsa_agent_t known) { return known.handle == gpu.handle; }))
      agents.push_back(gpu);
  AQLET_HSA(hsa_amd_agents_allow_access, static_cast<uint32_t>(agents.size()), agents.data(), nullptr, memory);
}

}  // namespace aqlet::hsa
