// The driver for real GPUs, on ROCr.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "drivers/hsa/agent.hpp"
#include "drivers/hsa/faults.hpp"
#include "runtime/driver.hpp"

namespace aqlet::hsa {

class Driver : public runtime::Driver {
 public:
  // `index` is the N of its name, gpu:N.
  Driver(std::shared_ptr<System> system, hsa_agent_t gpu, size_t index, const DeviceOptions& options);
  ~Driver() override;

  const DeviceInfo& info() const override { return agent_.info; }
  runtime::GpuFacts facts() const override {
    return {agent_.gpu.handle, agent_.max_waves, agent_.cache_line, agent_.has_device_kernargs,
            agent_.prefers_device_kernargs};
  }

  void* allocate(runtime::MemoryKind kind, size_t size, runtime::Contents contents) final;
  void release(void* memory) noexcept override;
  void flush_kernargs(std::byte* end) noexcept override;
  bool same_system(const runtime::Driver& other) const override;
  bool can_access(const runtime::Driver& owner) const override;
  bool is_reachable(const void* address) const override;
  std::span<const std::byte> foreign_allocation(const void* address) const override;
  void share(void* memory, const runtime::Driver& peer) override;

  void write(void* device, const void* host, size_t size) override;
  void read(void* host, const void* device, size_t size) override;
  void fill(void* device, uint32_t word, size_t words) override;
  void copy(runtime::CopyEnd destination, runtime::CopyEnd source, size_t size) override;

  std::unique_ptr<runtime::LoadedCode> load(const CodeObject& code) override;

  runtime::SignalHandle create_signal(runtime::Wakes wakes) override;
  void destroy_signal(runtime::SignalHandle signal) noexcept override;
  void note_waited(runtime::SignalHandle signal, runtime::Watcher watcher) noexcept override;
  void store_signal(runtime::SignalHandle signal, int64_t value) noexcept override;
  void sleep_on_signal(runtime::SignalHandle signal, int64_t seen, std::chrono::nanoseconds slice) noexcept override;
  std::chrono::nanoseconds completion_time(runtime::SignalHandle signal) override;

  std::unique_ptr<runtime::HardwareQueue> create_queue(uint32_t slots, runtime::Health& health) override;

  const System& system() const { return *system_; }
  const Agent& agent() const { return agent_; }
  // For a fill or a freeze. They create ROCr's utility queue, unless the first of our queues has brought it along.
  std::unique_lock<std::mutex> lock_before_first_queue() const;

 protected:
  // Memory with any contents. Throws out_of_memory.
  virtual void* obtain(runtime::MemoryKind kind, size_t size);
  // The GPUs that ROCr has mapped an allocation for.
  static std::vector<hsa_agent_t> agents_with_access(const void* memory);

 private:
  void clear(runtime::MemoryKind kind, void* memory, size_t size);
  template <class Step>
  void staged(size_t size, Step&& step);

  const std::shared_ptr<System> system_;
  const Agent agent_;
  const FaultWatch watch_;
  std::atomic<bool> has_made_queue_ = false;

  runtime::SignalPool transfer_signals_;
  // Made when first needed.
  std::mutex staging_mutex_;
  void* staging_ = nullptr;

  // The signals on which a thread sleeps inside ROCr.
  std::mutex sleep_mutex_;
  std::condition_variable sleeper_left_;
  std::vector<runtime::SignalHandle> slept_on_;
};

}  // namespace aqlet::hsa
