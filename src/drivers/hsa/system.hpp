// One reference on ROCr's start-up count, and the agents that it shows. Shared by all the open GPUs, and immutable
// but for its mutex.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/hsa/api.hpp"
#include "runtime/process.hpp"

namespace aqlet::hsa {

class System {
 public:
  // Throws no_such_device if there is no ROCr, no driver or no permission.
  System();

  uint64_t ticks(std::chrono::nanoseconds duration) const;
  std::chrono::nanoseconds duration(uint64_t ticks) const;

  // The GPUs that the job was given, numbered as HIP numbers them.
  std::vector<hsa_agent_t> visible_gpus() const;
  // The GPU of that number among them. Throws no_such_device.
  hsa_agent_t visible_gpu(size_t index) const;

  std::vector<hsa_agent_t> cpus, gpus;
  hsa_ven_amd_loader_1_03_pfn_t loader{};
  std::string path, version;
  unsigned code_object_version = 5;
  // From 6.1 on, ROCr adds to a GPU's lists of queues and of peers without a lock, and two threads corrupt the heap.
  // Hold this to create a queue or to start a copy, which may create one of ROCr's own.
  mutable std::mutex queue_making;

 private:
  // A member, so that ROCr is shut down again if the constructor throws.
  struct Reference {
    Reference();
    ~Reference();
    const runtime::InUse in_use;
  } reference_;
  uint64_t ticks_per_second_ = 0;
};

// Throws driver_error.
template <class Value>
Value ask(hsa_agent_t agent, int attribute) {
  Value value{};
  AQLET_HSA(hsa_agent_get_info, agent, static_cast<hsa_agent_info_t>(attribute), &value);
  return value;
}
// For an attribute that is text.
std::string ask_text(hsa_agent_t agent, int attribute);

}  // namespace aqlet::hsa
