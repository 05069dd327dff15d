// The driver for real GPUs, on ROCr.
#pragma once

#include <mutex>

#include "drivers/hsa/agent.hpp"
#include "runtime/driver.hpp"

namespace aqlet::hsa {

class Driver : public runtime::Driver {
 public:
  Driver(std::shared_ptr<System> system, size_t index, const DeviceOptions& options);
  ~Driver() override;

  const DeviceInfo& info() const override { return agent_.info; }
  uint32_t max_waves() const override { return agent_.max_waves; }
  bool is_lost() const override { return System::fault_of(agent_.gpu).has_value(); }

  void* allocate(runtime::MemoryKind kind, size_t size) override;
  void release(void* memory) noexcept override;
  void flush_kernargs(std::byte* end) noexcept override;
  bool same_system(const runtime::Driver& other) const override;
  bool can_access(const runtime::Driver& owner) const override;
  void share(void* memory, std::span<runtime::Driver* const> users) override;

  void write(void* device, const void* host, size_t size) override;
  void read(void* host, const void* device, size_t size) override;
  void fill(void* device, uint32_t word, size_t words) override;
  void copy_now(runtime::CopyEnd destination, runtime::CopyEnd source, size_t size) override;
  void copy(runtime::CopyEnd destination, runtime::CopyEnd source, size_t size, runtime::SignalHandle after,
            runtime::SignalHandle done) override;

  std::unique_ptr<runtime::LoadedCode> load(const CodeObject& code) override;

  runtime::SignalHandle create_signal(int64_t value) override;
  void destroy_signal(runtime::SignalHandle signal) noexcept override;
  int64_t load_signal(runtime::SignalHandle signal) noexcept override;
  void store_signal(runtime::SignalHandle signal, int64_t value) noexcept override;
  void wait_signal(runtime::SignalHandle signal, int64_t value, std::chrono::nanoseconds slice) noexcept override;
  void wait_signal_change(runtime::SignalHandle signal, int64_t value,
                          std::chrono::nanoseconds slice) noexcept override;
  std::chrono::nanoseconds completion_time(runtime::SignalHandle signal) override;

  std::unique_ptr<runtime::HardwareQueue> create_queue(uint32_t slots, runtime::Health& health) override;

  const System& system() const { return *system_; }
  const Agent& agent() const { return agent_; }

 private:
  void refuse_if_lost() const;
  void check_device_kernargs() const;
  template <class Step>
  void staged(size_t size, Step&& step);
  void copy_locked(runtime::CopyEnd destination, runtime::CopyEnd source, size_t size);

  const std::shared_ptr<System> system_;
  const Agent agent_;
  const bool claims_faults_;

  // For blocking transfers; each is made when first needed.
  std::mutex transfer_mutex_;
  void* staging_ = nullptr;
  runtime::SignalHandle transfer_done_ = 0;
};

}  // namespace aqlet::hsa
