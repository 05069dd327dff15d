// The HSA driver, for a GPU that HIP uses too. Memory and code come from HIP, so that both sides can use them and so
// that HIP's own waits cover them; queues and signals stay ours.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "api.hpp"
#include "drivers/hsa/driver.hpp"

namespace aqlet::hip {

class BridgeState;

// Code that HIP has loaded: a module, or the part of the program that holds one __global__ function. Thread-safe.
class HipCode final : public runtime::LoadedCode {
 public:
  HipCode(int ordinal, CodeObject code, void* module, const void* host_function, uint64_t bias)
      : ordinal_(ordinal), code_(std::move(code)), module_(module), host_function_(host_function), bias_(bias) {}
  ~HipCode() override;

  uint64_t load_bias() const override { return bias_; }
  bool initialises_itself() const override { return true; }

  // Null for a module.
  const void* host_function() const { return host_function_; }
  // The hipFunction_t of a module's kernel. Call it inside on_device().
  void* function(const KernelInfo& kernel) const;

 private:
  const int ordinal_;
  // HIP may keep pointers into the image.
  const CodeObject code_;
  void* const module_;
  const void* const host_function_;
  const uint64_t bias_;
  mutable std::mutex mutex_;
  mutable std::map<const KernelInfo*, void*> functions_;
};

class Driver final : public hsa::Driver {
 public:
  Driver(std::shared_ptr<hsa::System> system, hsa_agent_t gpu, int ordinal);
  ~Driver() override;

  // Throws invalid_argument for a device that did not come from aqlet::hip.
  static Driver& of(const Device& device);

  int ordinal() const { return ordinal_; }
  void wait_for_others() override;
  std::vector<runtime::GpuId> other_users(const void* memory) const override;
  void release(void* memory) noexcept override;
  std::unique_ptr<runtime::LoadedCode> load(const CodeObject& code) override;

  // It lasts as long as the driver, because only later work on the same stream can show that its signals are free.
  BridgeState& bridge_to(StreamHandle stream);
  // Sees to the streams that wait for `queue` if it fails, as StreamOptions::recover says.
  void watch(detail::QueueCore& queue, bool recover);

 private:
  void* obtain(runtime::MemoryKind kind, size_t size) override;

  const int ordinal_;
  std::mutex mutex_, load_mutex_;
  std::set<void*> from_hip_;
  std::map<std::pair<StreamHandle, std::thread::id>, std::unique_ptr<BridgeState>> bridges_;
};

// HIP's number for the stream's device, or for the current one. Throws invalid_argument.
int ordinal_of(StreamHandle stream);

}  // namespace aqlet::hip
