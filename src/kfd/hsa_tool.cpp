// Observes HSA's allocation and code-load calls, as a tool that ROCr loads.
//
// ROCr carves small allocations out of large ones, and copies code objects without their symbols, so the driver alone
// knows neither exact bounds nor kernel names. Replacing entries of ROCr's function table sees every caller, also one
// that found its functions with dlsym.
#define AMD_INTERNAL_BUILD
#include <hsa/hsa_api_trace.h>
#include <hsa/hsa_ven_amd_loader.h>

#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "kfd/device.hpp"
#include "kfd/settings.hpp"

namespace aqlet::kfd {
namespace {

// Each allocation is made this much longer, so that an overrun does not land in its neighbour.
constexpr size_t kGuard = 4096;
// Freed memory is held back for a while, so that a use of it is seen as that.
constexpr size_t kQuarantineBytes = 64 << 20;

class Observer {
 public:
  Observer(const HsaApiTable& table, sim::Machine& machine)
      : core(*table.core_), extension(*table.amd_ext_), machine_(machine) {}

  template <class Allocate>
  hsa_status_t allocate(size_t size, void** memory, Allocate&& real) {
    if (size == 0 || size > SIZE_MAX / 2 || !memory) return real(size);
    hsa_status_t status = real(size + kGuard);
    const std::lock_guard lock(mutex_);
    if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES) {
      shrink_quarantine(0);
      status = real(size + kGuard);
    }
    if (status != HSA_STATUS_SUCCESS) return status;
    allocations_[*memory] = {size + kGuard, false};
    machine_.note_allocation(address_of(*memory), size, 0, align_up(size + kGuard, 4096) - size);
    return status;
  }

  hsa_status_t release(void* memory) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(memory);
    if (found == allocations_.end()) return core.hsa_memory_free_fn(memory);
    if (std::exchange(found->second.freed, true)) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    machine_.note_freed(address_of(memory));
    quarantine_.push_back(memory);
    quarantined_bytes_ += found->second.size;
    shrink_quarantine(kQuarantineBytes);
    return HSA_STATUS_SUCCESS;
  }

  void note_loaded(hsa_executable_t executable, hsa_loaded_code_object_t loaded) {
    hsa_ven_amd_loader_1_01_pfn_t loader{};
    if (core.hsa_system_get_major_extension_table_fn(HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader)) return;
    uint64_t bias = 0, image = 0, size = 0;
    const auto ask = [&](hsa_ven_amd_loader_loaded_code_object_info_t attribute, uint64_t& value) {
      return loader.hsa_ven_amd_loader_loaded_code_object_get_info(loaded, attribute, &value) == HSA_STATUS_SUCCESS;
    };
    if (!ask(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, bias) ||
        !ask(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE, image) ||
        !ask(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE, size))
      return;
    try {
      machine_.add_code(bias, {pointer_to<const std::byte>(image), size});
    } catch (const Error&) {
      // ROCr loads things that our reader refuses, such as kernels with no metadata. They run, without names.
      return;
    }
    const std::lock_guard lock(mutex_);
    code_.emplace(executable.handle, bias);
  }

  void note_destroyed(hsa_executable_t executable) {
    const std::lock_guard lock(mutex_);
    while (const auto loaded = code_.extract(executable.handle)) machine_.remove_code(loaded.mapped());
  }

  // ROCr is about to free everything by itself.
  void close() {
    const std::lock_guard lock(mutex_);
    shrink_quarantine(0);
    for (const auto& [memory, allocation] : allocations_) machine_.forget_allocation(address_of(memory));
    for (const auto& [executable, bias] : code_) machine_.remove_code(bias);
  }

  // The functions as they were. The tables only ever grow at their ends, so these prefixes hold for every release.
  const CoreApiTable core;
  const AmdExtTable extension;

 private:
  struct Allocation {
    size_t size;
    bool freed;
  };

  void shrink_quarantine(size_t most) {
    for (; quarantined_bytes_ > most; quarantine_.pop_front()) {
      quarantined_bytes_ -= allocations_.extract(quarantine_.front()).mapped().size;
      machine_.forget_allocation(address_of(quarantine_.front()));
      core.hsa_memory_free_fn(quarantine_.front());
    }
  }

  sim::Machine& machine_;
  std::mutex mutex_;
  std::map<void*, Allocation> allocations_;
  std::deque<void*> quarantine_;
  size_t quarantined_bytes_ = 0;
  std::multimap<uint64_t, uint64_t> code_;
};

Observer* g_observer = nullptr;

void observe_memory(CoreApiTable& core, AmdExtTable& extension) {
  extension.hsa_amd_memory_pool_allocate_fn = [](hsa_amd_memory_pool_t pool, size_t size, uint32_t flags,
                                                 void** memory) {
    return g_observer->allocate(size, memory, [&](size_t padded) {
      return g_observer->extension.hsa_amd_memory_pool_allocate_fn(pool, padded, flags, memory);
    });
  };
  core.hsa_memory_allocate_fn = [](hsa_region_t region, size_t size, void** memory) {
    return g_observer->allocate(
        size, memory, [&](size_t padded) { return g_observer->core.hsa_memory_allocate_fn(region, padded, memory); });
  };
  core.hsa_memory_free_fn =
      extension.hsa_amd_memory_pool_free_fn = [](void* memory) { return g_observer->release(memory); };
}

void observe_code(CoreApiTable& core) {
  core.hsa_executable_load_agent_code_object_fn = [](hsa_executable_t executable, hsa_agent_t agent,
                                                     hsa_code_object_reader_t reader, const char* options,
                                                     hsa_loaded_code_object_t* result) {
    hsa_loaded_code_object_t loaded{};
    const hsa_status_t status =
        g_observer->core.hsa_executable_load_agent_code_object_fn(executable, agent, reader, options, &loaded);
    if (status == HSA_STATUS_SUCCESS) g_observer->note_loaded(executable, loaded);
    if (result) *result = loaded;
    return status;
  };
  core.hsa_executable_destroy_fn = [](hsa_executable_t executable) {
    g_observer->note_destroyed(executable);
    return g_observer->core.hsa_executable_destroy_fn(executable);
  };
}

}  // namespace

extern "C" AQLET_API bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  const Device* const device = Device::current();
  if (!device) return false;
  g_observer = new Observer(*table, device->machine());
  observe_code(*table->core_);
  if (settings().options.checks.has("bounds")) observe_memory(*table->core_, *table->amd_ext_);
  return true;
}

extern "C" AQLET_API void OnUnload() {
  if (g_observer) g_observer->close();
  delete std::exchange(g_observer, nullptr);
}

}  // namespace aqlet::kfd
