// What `aqlet exec`, the virtual KFD and the HSA driver agree on. Plain constants, so that the preload can use them.
#pragma once

#include <cstdint>

namespace aqlet::virtual_device {

// A virtual GPU's unique ID is this plus its index. ROCr shows the ID as the UUID, by which the library tells that a
// gpu: device is simulated. The bytes spell "aqlet".
constexpr uint64_t kFirstUniqueId = 0x61716c6574000000;
constexpr unsigned kMostGpus = 16;

constexpr const char* kPreloadLibrary = "libaqlet-preload.so";
constexpr const char* kLibrary = "libaqlet-kfd.so";

// This variable names the private folder of one `aqlet exec`. It is no public interface.
constexpr const char* kFolderVariable = "AQLET_EXEC_FOLDER";
// Set where each HIP stream must have a hardware queue of its own.
constexpr const char* kOwnQueuesVariable = "AQLET_EXEC_OWN_QUEUES";
constexpr const char* kSettingsFile = "settings.json";
constexpr const char* kTallyFile = "tally";
// Every process appends its findings, and its trace events, to these, as lines of JSON.
constexpr const char* kFindingsFile = "findings";
constexpr const char* kTraceFile = "trace";

}  // namespace aqlet::virtual_device
