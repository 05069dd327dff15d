// The real ROCr: its functions, found at run time, and one reference on its start-up count.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ven_amd_loader.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/health.hpp"
#include "support/shared_library.hpp"

namespace aqlet::hsa {

#define AQLET_HSA_FUNCTIONS(X)                 \
  X(hsa_init)                                  \
  X(hsa_shut_down)                             \
  X(hsa_status_string)                         \
  X(hsa_system_get_info)                       \
  X(hsa_system_get_major_extension_table)      \
  X(hsa_iterate_agents)                        \
  X(hsa_agent_get_info)                        \
  X(hsa_isa_get_info_alt)                      \
  X(hsa_queue_create)                          \
  X(hsa_queue_destroy)                         \
  X(hsa_signal_create)                         \
  X(hsa_signal_destroy)                        \
  X(hsa_signal_load_scacquire)                 \
  X(hsa_signal_store_relaxed)                  \
  X(hsa_signal_store_screlease)                \
  X(hsa_signal_wait_scacquire)                 \
  X(hsa_code_object_reader_create_from_memory) \
  X(hsa_code_object_reader_destroy)            \
  X(hsa_executable_create_alt)                 \
  X(hsa_executable_load_agent_code_object)     \
  X(hsa_executable_freeze)                     \
  X(hsa_executable_destroy)                    \
  X(hsa_amd_agent_iterate_memory_pools)        \
  X(hsa_amd_agent_memory_pool_get_info)        \
  X(hsa_amd_memory_pool_get_info)              \
  X(hsa_amd_memory_pool_allocate)              \
  X(hsa_amd_memory_pool_free)                  \
  X(hsa_amd_agents_allow_access)               \
  X(hsa_amd_memory_async_copy)                 \
  X(hsa_amd_signal_async_handler)              \
  X(hsa_amd_memory_fill)                       \
  X(hsa_amd_profiling_set_profiler_enabled)    \
  X(hsa_amd_profiling_get_dispatch_time)       \
  X(hsa_amd_register_system_event_handler)

struct Api {
#define AQLET_DECLARE(name) decltype(&::name) name = nullptr;
  AQLET_HSA_FUNCTIONS(AQLET_DECLARE)
#undef AQLET_DECLARE
};

// Filled in by load_api(), once, and constant afterwards.
extern Api api;
// These throw no_such_device.
const SharedLibrary& library();
std::string library_version();
void load_api();

// Throws out_of_memory or driver_error, naming the call.
void check(hsa_status_t status, const char* call);
std::string describe(hsa_status_t status);
#define AQLET_HSA(function, ...) ::aqlet::hsa::check(::aqlet::hsa::api.function(__VA_ARGS__), #function)

// Appends what ROCr's iteration functions visit to the std::vector<Item> behind `items`.
template <class Item>
hsa_status_t collect(Item item, void* items) noexcept {
  static_cast<std::vector<Item>*>(items)->push_back(item);
  return HSA_STATUS_SUCCESS;
}

// Thread-safe, and shared by all the open GPUs.
class System {
 public:
  // Throws no_such_device if there is no ROCr, no driver or no permission.
  System();

  uint64_t ticks(std::chrono::nanoseconds duration) const;
  std::chrono::nanoseconds duration(uint64_t ticks) const;

  // Memory faults bypass a queue's callback, so queues say here where they want to hear of them.
  struct Watch {
    hsa_agent_t agent;
    abi::AmdQueue* queue;
    runtime::Health* health;
    bool claims;
  };
  static void watch(const Watch& watch);
  static void unwatch(const runtime::Health* health);
  // After a memory fault, the driver runs nothing more for this process on that GPU.
  static std::optional<Error> fault_of(hsa_agent_t agent);

  std::vector<hsa_agent_t> cpus, gpus;
  hsa_ven_amd_loader_1_03_pfn_t loader{};
  std::string path, version;
  unsigned code_object_version = 5;

 private:
  // A member, so that ROCr is shut down again if the constructor throws.
  struct Reference {
    Reference();
    ~Reference();
  } reference_;
  uint64_t ticks_per_second_ = 0;
};

}  // namespace aqlet::hsa
