// Memory faults and resets, which bypass a queue's callback and reach a handler for the whole process. Thread-safe.
//
// ROCr reports only a process's first of each, so after one, every GPU counts as lost.
#pragma once

#include <functional>

#include "drivers/hsa/api.hpp"
#include "runtime/health.hpp"

namespace aqlet::hsa {

// Call once after each start of ROCr.
void listen_for_faults();

// While it exists, `health` hears of a fault or a reset. With no health, it only makes aqlet claim a reset.
class FaultWatch {
 public:
  FaultWatch(hsa_agent_t gpu, bool claims, runtime::Health* health);
  FaultWatch(const FaultWatch&) = delete;
  FaultWatch& operator=(const FaultWatch&) = delete;
  ~FaultWatch();

  const hsa_agent_t gpu;
  const bool claims;
  runtime::Health* const health;
};

bool is_lost() noexcept;
// Throws the fault that lost the GPUs.
void refuse_if_lost();

// For a call in which ROCr waits for the GPU with no limit. It runs on a thread of its own, which is left behind if the
// GPUs are lost meanwhile, so `call` must own what it uses. Throws as refuse_if_lost() does.
hsa_status_t unless_lost(std::function<hsa_status_t()> call);

}  // namespace aqlet::hsa
