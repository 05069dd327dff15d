// The two functions by which ROCr knows a tool, and the layout of the table that it hands over.
#include <dlfcn.h>

#include <cstddef>

#include "kfd/device.hpp"
#include "kfd/settings.hpp"
#include "kfd/tool/tool.hpp"

namespace aqlet::kfd {

// The table's version did not change with its layout, so ROCr is asked for the two functions.
AmdExtTable& later_extensions(HsaApiTable& table) {
  Dl_info rocr{};
  dladdr(reinterpret_cast<void*>(table.core_->hsa_init_fn), &rocr);
  void* const library = dlopen(rocr.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  std::byte* later = reinterpret_cast<std::byte*>(&table.amd_ext_->hsa_amd_memory_async_copy_fn + 1);
  for (const char* name : {"hsa_amd_memory_async_copy_on_engine", "hsa_amd_memory_copy_engine_status"})
    if (dlsym(library, name)) later += sizeof(void*);
  if (library) dlclose(library);
  return *reinterpret_cast<AmdExtTable*>(later - offsetof(AmdExtTable, hsa_amd_agent_memory_pool_get_info_fn));
}

extern "C" AQLET_API bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  const Device* const device = Device::current();
  if (!device) return false;
  let_waits_sleep(*table);
  free_copy_engines(*table);
  watch_code(*table, device->machine());
  if (settings().options.checks != Checks::none) watch_allocations(*table, device->machine());
  if (sim::needs_order(settings().options.checks) && !settings().options.retire_only)
    watch_signals(*table, device->machine());
  return true;
}

extern "C" AQLET_API void OnUnload() {
  forget_allocations();
  forget_code();
}

}  // namespace aqlet::kfd
