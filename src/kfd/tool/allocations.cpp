// Gives the software GPU the exact bounds of what programs allocate from ROCr, and finds what they never free.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "kfd/device.hpp"
#include "kfd/report.hpp"
#include "kfd/settings.hpp"
#include "kfd/tool/hip_calls.hpp"
#include "kfd/tool/tool.hpp"
#include "sim/quarantine.hpp"
#include "support/bits.hpp"
#include "support/last_exit.hpp"
#include "support/link_map.hpp"

namespace aqlet::kfd {
namespace {

// ROCr's pages stay in use while they are held back.
constexpr size_t kQuarantineBytes = 64 << 20;

// These keep pools of their own, and do not free them.
bool has_runtime_above_rocr() {
  return std::ranges::any_of(std::array{"libamdhip64", "libamdocl", "libaqlet.so", "libomptarget"},
                             [](const char* name) { return !loaded_libraries(name).empty(); });
}

// Otherwise a thread of HIP's hands work to the queues, at some later time.
bool hip_dispatches_directly() {
  const char* const choice = std::getenv("AMD_DIRECT_DISPATCH");
  return !choice || std::string_view(choice) == "1";
}

class Allocations {
 public:
  Allocations(const HsaApiTable& table, const AmdExtTable& later, sim::Machine& machine)
      : pool_allocate(table.amd_ext_->hsa_amd_memory_pool_allocate_fn),
        region_allocate(table.core_->hsa_memory_allocate_fn),
        register_callback(later.hsa_amd_register_deallocation_callback_fn),
        free_(table.core_->hsa_memory_free_fn),
        describe_(later.hsa_amd_pointer_info_fn),
        share_(later.hsa_amd_ipc_memory_create_fn),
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
    size_t padded = size + sim::kGuardBytes;
    hsa_status_t status = real(padded);
    const std::lock_guard lock(mutex_);
    if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES && quarantine_.empty_out()) status = real(padded);
    // A program may ask for all that is left.
    if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES) status = real(padded = size);
    if (status != HSA_STATUS_SUCCESS) return status;
    allocations_[*memory] = {.size = padded, .is_programs = is_called_by_program_};
    set_bounds(*memory, size);
    make_dirty(*memory, size);
    return status;
  }

  hsa_status_t release(void* memory) {
    std::unique_lock lock(mutex_);
    const auto found = allocations_.find(memory);
    if (found == allocations_.end()) return free_(memory);
    if (std::exchange(found->second.freed, true)) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    machine_.note_freed(address_of(memory));
    if (!found->second.is_awaited) {
      quarantine_.add(memory, found->second.size);
      return HSA_STATUS_SUCCESS;
    }
    forget(memory);
    // The callback may allocate or free.
    lock.unlock();
    return free_(memory);
  }

  // ROCr calls the program back when it frees the allocation around `inside`, so that is not held back.
  void await(void* inside) {
    const std::lock_guard lock(mutex_);
    const auto after = allocations_.upper_bound(inside);
    if (after == allocations_.begin()) return;
    auto& [start, allocation] = *std::prev(after);
    allocation.is_awaited |= address_of(inside) - address_of(start) < allocation.size;
  }

  // ROCr shares only whole allocations, and knows them with their guards.
  hsa_status_t share(void* memory, size_t size, hsa_amd_ipc_memory_t* handle) {
    const std::lock_guard lock(mutex_);
    const Allocation* const allocation = find_live(memory);
    hsa_amd_pointer_info_t info{};
    info.size = sizeof info;
    if (allocation && align_up(size, 4096) == align_up(allocation->asked, 4096) &&
        describe_(memory, &info, nullptr, nullptr, nullptr) == HSA_STATUS_SUCCESS)
      size = info.sizeInBytes;
    return share_(memory, size, handle);
  }

  void claim(void* memory) {
    const std::lock_guard lock(mutex_);
    if (Allocation* const allocation = find_live(memory)) allocation->is_programs = true;
  }

  void take_from_pool(void* memory, size_t size) {
    const std::lock_guard lock(mutex_);
    Allocation* const block = find_live(memory);
    if (!block || size > block->size - sim::kGuardBytes) return;
    // Kernels that have yet to run may use the block at its earlier size.
    const Pool before = std::exchange(block->pool, Pool::taken);
    block->is_programs = true;
    set_bounds(memory, before == Pool::returning ? std::max(size, block->asked) : size);
    if (before == Pool::returned) make_dirty(memory, size);
  }

  size_t return_to_pool(void* memory) {
    std::unique_lock lock(mutex_);
    Allocation* block = find_live(memory);
    if (!block || block->pool != Pool::taken) return 0;
    // The stream frees the block after its earlier work, which may still use it.
    lock.unlock();
    const bool is_unused = hip_dispatches_directly() && Device::current() && Device::current()->wait_until_idle();
    lock.lock();
    if (block = find_live(memory); !block) return 0;
    block->pool = is_unused ? Pool::returned : Pool::returning;
    block->is_programs = false;
    if (is_unused) machine_.note_freed(address_of(memory));
    return block->asked;
  }

  void report_leaks() {
    if (!settings().options.checks.has("leak")) return;
    std::vector<uint64_t> addresses;
    const std::lock_guard lock(mutex_);
    for (const auto& [memory, allocation] : allocations_)
      if (allocation.is_programs && !allocation.freed) addresses.push_back(address_of(memory));
    for (const Error& leak : machine_.leaks(addresses)) report_finding(leak);
  }

  // ROCr's own functions.
  decltype(hsa_amd_memory_pool_allocate)* const pool_allocate;
  decltype(hsa_memory_allocate)* const region_allocate;
  decltype(hsa_amd_register_deallocation_callback)* const register_callback;

 private:
  // Where a block of one of HIP's pools stands.
  enum class Pool : uint8_t { none, taken, returning, returned };
  struct Allocation {
    // With the guard, and as it was last asked for.
    size_t size, asked = 0;
    bool freed = false, is_programs = false, is_awaited = false;
    Pool pool = Pool::none;
  };

  // The lock is held.
  Allocation* find_live(void* memory) {
    const auto found = allocations_.find(memory);
    return found == allocations_.end() || found->second.freed ? nullptr : &found->second;
  }

  void set_bounds(void* memory, size_t size) {
    Allocation& allocation = allocations_.at(memory);
    allocation.asked = size;
    machine_.note_allocation(address_of(memory), size, 0, align_up(allocation.size, 4096) - size);
  }

  void make_dirty(void* memory, size_t size) {
    if (settings().options.checks.has("global-uninitialised") && !settings().options.retire_only)
      machine_.note_device_memory(address_of(memory), size, sim::Freshness::to_be_dirtied);
  }

  void forget(void* memory) {
    allocations_.erase(memory);
    machine_.forget_allocation(address_of(memory));
  }
  void give_back(void* memory) {
    forget(memory);
    free_(memory);
  }

  decltype(hsa_memory_free)* const free_;
  decltype(hsa_amd_pointer_info)* const describe_;
  decltype(hsa_amd_ipc_memory_create)* const share_;
  sim::Machine& machine_;
  const bool is_called_by_program_ = !has_runtime_above_rocr();
  std::mutex mutex_;
  std::map<void*, Allocation> allocations_;
  sim::Quarantine quarantine_;
};

Allocations* g_allocations = nullptr;

}  // namespace

void watch_allocations(HsaApiTable& table, sim::Machine& machine) {
  AmdExtTable& later = later_extensions(table);
  g_allocations = new Allocations(table, later, machine);
  at_last_exit([] {
    if (g_allocations) g_allocations->report_leaks();
  });
  table.amd_ext_->hsa_amd_memory_pool_allocate_fn = [](hsa_amd_memory_pool_t pool, size_t size, uint32_t flags,
                                                       void** memory) {
    return g_allocations->allocate(
        size, memory, [&](size_t padded) { return g_allocations->pool_allocate(pool, padded, flags, memory); });
  };
  table.core_->hsa_memory_allocate_fn = [](hsa_region_t region, size_t size, void** memory) {
    return g_allocations->allocate(
        size, memory, [&](size_t padded) { return g_allocations->region_allocate(region, padded, memory); });
  };
  later.hsa_amd_register_deallocation_callback_fn = [](void* memory, hsa_amd_deallocation_callback_t callback,
                                                       void* data) {
    g_allocations->await(memory);
    return g_allocations->register_callback(memory, callback, data);
  };
  later.hsa_amd_ipc_memory_create_fn = [](void* memory, size_t size, hsa_amd_ipc_memory_t* handle) {
    return g_allocations->share(memory, size, handle);
  };
  table.core_->hsa_memory_free_fn =
      table.amd_ext_->hsa_amd_memory_pool_free_fn = [](void* memory) { return g_allocations->release(memory); };
}

void forget_allocations() {
  if (g_allocations) g_allocations->report_leaks();
  delete std::exchange(g_allocations, nullptr);
}

void note_programs_allocation(void* memory) {
  if (g_allocations) g_allocations->claim(memory);
}

void note_taken_from_pool(void* memory, size_t size) {
  if (g_allocations) g_allocations->take_from_pool(memory, size);
}

size_t note_returning_to_pool(void* memory) { return g_allocations ? g_allocations->return_to_pool(memory) : 0; }

}  // namespace aqlet::kfd
