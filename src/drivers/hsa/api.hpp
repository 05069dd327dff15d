// The real ROCr's functions, found at run time, and what else the process has loaded around it. Thread-safe.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ven_amd_loader.h>

#include <string>
#include <vector>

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
  X(hsa_queue_inactivate)                      \
  X(hsa_queue_store_write_index_relaxed)       \
  X(hsa_queue_destroy)                         \
  X(hsa_amd_signal_create)                     \
  X(hsa_signal_destroy)                        \
  X(hsa_signal_load_scacquire)                 \
  X(hsa_executable_get_symbol_by_name)         \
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
  X(hsa_amd_pointer_info)                      \
  X(hsa_amd_svm_attributes_get)                \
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
// Throws driver_error if the process has loaded a second ROCr, as one of PyTorch's wheels may bring. The driver serves
// only one in a process.
void require_one_rocr();
// Whether the process has loaded HIP, whoever uses it.
bool is_hip_loaded();
// Whether a profiler or another tool, besides aqlet's virtual device, intercepts ROCr's calls.
bool is_tool_loaded();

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

}  // namespace aqlet::hsa
