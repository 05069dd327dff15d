// The two functions by which ROCr knows a tool.
#include "kfd/device.hpp"
#include "kfd/settings.hpp"
#include "kfd/tool/tool.hpp"

namespace aqlet::kfd {

extern "C" AQLET_API bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  const Device* const device = Device::current();
  if (!device) return false;
  let_waits_sleep(*table);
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
