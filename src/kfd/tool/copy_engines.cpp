// Lets ROCr's copy engines come free again. The virtual GPU has none, so ROCr copies with kernels and counts an engine
// as busy for ever after its first copy. HIP does not start unless one is free.
#include "kfd/tool/tool.hpp"

#include <utility>

namespace aqlet::kfd {
namespace {

using EngineStatus = hsa_status_t(hsa_agent_t to, hsa_agent_t from, uint32_t* free_engines);

// ROCr's own functions.
EngineStatus* g_engine_status = nullptr;
decltype(hsa_agent_get_info)* g_agent_info = nullptr;

// The first engine uploads, and the second downloads.
hsa_status_t engine_status(hsa_agent_t to, hsa_agent_t from, uint32_t* free_engines) {
  const hsa_status_t status = g_engine_status(to, from, free_engines);
  if (status != HSA_STATUS_ERROR_OUT_OF_RESOURCES) return status;
  hsa_device_type_t source{};
  g_agent_info(from, HSA_AGENT_INFO_DEVICE, &source);
  *free_engines = source == HSA_DEVICE_TYPE_CPU ? 1 : 2;
  return HSA_STATUS_SUCCESS;
}

}  // namespace

void free_copy_engines(HsaApiTable& table) {
  // hsa_amd_memory_copy_engine_status is the last of the entries that were put in, if there are any.
  auto* const entry = &later_extensions(table).hsa_amd_agent_memory_pool_get_info_fn - 1;
  if (static_cast<void*>(entry) != &table.amd_ext_->hsa_amd_memory_async_copy_fn + 2) return;
  g_agent_info = table.core_->hsa_agent_get_info_fn;
  g_engine_status = std::exchange(*reinterpret_cast<EngineStatus**>(entry), engine_status);
}

}  // namespace aqlet::kfd
