// What `aqlet exec`, the virtual KFD and the HSA driver agree on. Plain constants, so that the preload can use them.
#pragma once

#include <cstdint>

namespace aqlet::abi {

// A virtual GPU's unique ID is this plus its index. ROCr shows the ID as the UUID, by which the library tells that a
// gpu: device is simulated. The bytes spell "aqlet".
constexpr uint64_t kVirtualGpuId = 0x61716c6574000000;
constexpr unsigned kMostVirtualGpus = 16;

// The environment in which `aqlet exec` runs a program. It is no public interface.
namespace exec {
constexpr const char* kTarget = "AQLET_EXEC_TARGET";
constexpr const char* kGpus = "AQLET_EXEC_GPUS";
constexpr const char* kChecks = "AQLET_EXEC_CHECKS";
constexpr const char* kDeadlineNanoseconds = "AQLET_EXEC_DEADLINE";
constexpr const char* kRetireOnly = "AQLET_EXEC_RETIRE_ONLY";
constexpr const char* kTrace = "AQLET_EXEC_TRACE";
constexpr const char* kFault = "AQLET_EXEC_FAULT";
// A private folder. Every process appends the codes of its findings, and its trace events, to these files in it.
constexpr const char* kFolder = "AQLET_EXEC_FOLDER";
constexpr const char* kFindingsFile = "findings";
constexpr const char* kTraceFile = "trace";
}  // namespace exec

}  // namespace aqlet::abi
