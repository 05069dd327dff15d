// Gives the software GPU the exact bounds of what programs allocate from ROCr.
#include <map>
#include <mutex>
#include <utility>

#include "kfd/tool/tool.hpp"
#include "sim/quarantine.hpp"
#include "support/bits.hpp"

namespace aqlet::kfd {
namespace {

// ROCr's pages stay in use while they are held back.
constexpr size_t kQuarantineBytes = 64 << 20;

class Allocations {
 public:
  Allocations(const HsaApiTable& table, sim::Machine& machine)
      : pool_allocate(table.amd_ext_->hsa_amd_memory_pool_allocate_fn),
        region_allocate(table.core_->hsa_memory_allocate_fn),
        free_(table.core_->hsa_memory_free_fn),
        machine_(machine),
        quarantine_([this](void* memory) { give_back(memory); }, kQuarantineBytes) {}

  ~Allocations() {
    quarantine_.empty_out();
    for (const auto& [memory, allocation] : allocations_) machine_.forget_allocation(address_of(memory));
  }

  // The guard only follows the allocation: programs rely on its start being ROCr's.
  template <class Allocate>
  hsa_status_t allocate(size_t size, void** memory, Allocate&& real) {
    if (size == 0 || size > SIZE_MAX / 2 || !memory) return real(size);
    const size_t padded = size + sim::kGuardBytes;
    hsa_status_t status = real(padded);
    const std::lock_guard lock(mutex_);
    if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES && quarantine_.empty_out()) status = real(padded);
    if (status != HSA_STATUS_SUCCESS) return status;
    allocations_[*memory] = {padded, false};
    machine_.note_allocation(address_of(*memory), size, 0, align_up(padded, 4096) - size);
    return status;
  }

  hsa_status_t release(void* memory) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(memory);
    if (found == allocations_.end()) return free_(memory);
    if (std::exchange(found->second.freed, true)) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    machine_.note_freed(address_of(memory));
    quarantine_.add(memory, found->second.size);
    return HSA_STATUS_SUCCESS;
  }

  // ROCr's own functions.
  decltype(hsa_amd_memory_pool_allocate)* const pool_allocate;
  decltype(hsa_memory_allocate)* const region_allocate;

 private:
  struct Allocation {
    size_t size;
    bool freed;
  };

  void give_back(void* memory) {
    allocations_.erase(memory);
    machine_.forget_allocation(address_of(memory));
    free_(memory);
  }

  decltype(hsa_memory_free)* const free_;
  sim::Machine& machine_;
  std::mutex mutex_;
  std::map<void*, Allocation> allocations_;
  sim::Quarantine quarantine_;
};

Allocations* g_allocations = nullptr;

}  // namespace

void watch_allocations(HsaApiTable& table, sim::Machine& machine) {
  g_allocations = new Allocations(table, machine);
  table.amd_ext_->hsa_amd_memory_pool_allocate_fn = [](hsa_amd_memory_pool_t pool, size_t size, uint32_t flags,
                                                       void** memory) {
    return g_allocations->allocate(
        size, memory, [&](size_t padded) { return g_allocations->pool_allocate(pool, padded, flags, memory); });
  };
  table.core_->hsa_memory_allocate_fn = [](hsa_region_t region, size_t size, void** memory) {
    return g_allocations->allocate(
        size, memory, [&](size_t padded) { return g_allocations->region_allocate(region, padded, memory); });
  };
  table.core_->hsa_memory_free_fn =
      table.amd_ext_->hsa_amd_memory_pool_free_fn = [](void* memory) { return g_allocations->release(memory); };
}

void forget_allocations() { delete std::exchange(g_allocations, nullptr); }

}  // namespace aqlet::kfd
