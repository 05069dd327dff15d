// Observes HSA's calls for memory, code and signals, as a tool that ROCr loads. Thread-safe, between its start and its
// end.
//
// ROCr carves small allocations out of large ones, and copies code objects without their symbols, so the driver alone
// knows neither exact bounds nor kernel names. Replacing entries of ROCr's function table sees every caller, also one
// that found its functions with dlsym.
#pragma once

#define AMD_INTERNAL_BUILD
#include <hsa/hsa_api_trace.h>

#include "sim/machine.hpp"

namespace aqlet::kfd {

// ROCr's tables grow at their ends, but for two entries that ROCm 5.6 put behind hsa_amd_memory_async_copy. This is the
// table of AMD's extensions, moved so that only the entries behind those lie where our headers have them.
AmdExtTable& later_extensions(HsaApiTable& table);

void watch_allocations(HsaApiTable& table, sim::Machine& machine);
void watch_code(HsaApiTable& table, sim::Machine& machine);
void watch_signals(HsaApiTable& table, sim::Machine& machine);

void let_waits_sleep(HsaApiTable& table);
void free_copy_engines(HsaApiTable& table);

// For a ROCr that is about to free everything by itself.
void forget_allocations();
void forget_code();

}  // namespace aqlet::kfd
