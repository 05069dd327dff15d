// One GPU: its queues, and the threads that serve them.
//
// One thread watches the queues, and runs what it finds itself, so a small dispatch wakes nobody. The others are
// started or woken when there is more work than it can get through.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "sim/device/packet_processor.hpp"

namespace aqlet::sim {

class SoftwareGpu final : public Gpu {
 public:
  // `options.threads` is not zero.
  SoftwareGpu(const GpuOptions& options, const abi::Processor& processor, Fault fault, AddressSpace& memory,
              LoadedCode& code, Order& order, const MachineCheckers& checkers);
  ~SoftwareGpu() override;

  std::unique_ptr<Queue> add_queue(const QueueOptions& options) override;
  void stop_queues() noexcept override { hardware_.stop(Hardware::State::stopped); }

 private:
  class QueueHandle;
  class Worker;

  void wake() noexcept;
  void recruit();
  void start_thread();

  Hardware hardware_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<PacketProcessor>> queues_;
  std::atomic<uint64_t> queues_version_ = 0;
  std::vector<std::thread> threads_;
  std::atomic<bool> quitting_ = false;

  // Threads that are not parked, and calls for a parked one that have not been answered yet.
  std::atomic<unsigned> active_ = 0;
  unsigned calls_ = 0;
  std::condition_variable called_;

  // Set by the watching thread before its last look at the doorbells, and cleared by whoever wakes it.
  alignas(64) std::atomic<bool> asleep_ = false;
  std::condition_variable woken_;
};

}  // namespace aqlet::sim
