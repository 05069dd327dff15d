// Tells the software GPU which code objects ROCr loads, for the names and lines in its reports.
#include "kfd/tool/tool.hpp"

#include <hsa/hsa_ven_amd_loader.h>

#include <map>
#include <mutex>
#include <utility>

#include "support/bits.hpp"

namespace aqlet::kfd {
namespace {

class CodeLoads {
 public:
  CodeLoads(const HsaApiTable& table, sim::Machine& machine) : core(*table.core_), machine_(machine) {}
  ~CodeLoads() {
    for (const auto& [executable, bias] : biases_) machine_.remove_code(bias);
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
    biases_.emplace(executable.handle, bias);
  }

  void note_destroyed(hsa_executable_t executable) {
    const std::lock_guard lock(mutex_);
    while (const auto loaded = biases_.extract(executable.handle)) machine_.remove_code(loaded.mapped());
  }

  // ROCr's own functions.
  const CoreApiTable core;

 private:
  sim::Machine& machine_;
  std::mutex mutex_;
  // By executable.
  std::multimap<uint64_t, uint64_t> biases_;
};

CodeLoads* g_loads = nullptr;

}  // namespace

void watch_code(HsaApiTable& table, sim::Machine& machine) {
  g_loads = new CodeLoads(table, machine);
  table.core_->hsa_executable_load_agent_code_object_fn = [](hsa_executable_t executable, hsa_agent_t agent,
                                                             hsa_code_object_reader_t reader, const char* options,
                                                             hsa_loaded_code_object_t* result) {
    hsa_loaded_code_object_t loaded{};
    const hsa_status_t status =
        g_loads->core.hsa_executable_load_agent_code_object_fn(executable, agent, reader, options, &loaded);
    if (status == HSA_STATUS_SUCCESS) g_loads->note_loaded(executable, loaded);
    if (result) *result = loaded;
    return status;
  };
  table.core_->hsa_executable_destroy_fn = [](hsa_executable_t executable) {
    g_loads->note_destroyed(executable);
    return g_loads->core.hsa_executable_destroy_fn(executable);
  };
}

void forget_code() { delete std::exchange(g_loads, nullptr); }

}  // namespace aqlet::kfd
