// One of ROCr's AQL queues on a simulated GPU, and the firmware's side of the dialogue with ROCr about it.
#pragma once

#include <memory>

#include "kfd/events.hpp"
#include "sim/machine.hpp"

namespace aqlet::kfd {

class Queue final : private sim::QueueListener {
 public:
  Queue(sim::Gpu& gpu, unsigned gpu_index, abi::AmdQueue& record, uint64_t* doorbell, Events& events);
  ~Queue() override { queue_.reset(); }

  void suspend(bool suspended) { queue_->suspend(suspended); }

 private:
  void interrupt(uint32_t event_id) override { events_.set(event_id); }
  void wave_interrupt() override { events_.read_mailboxes(); }
  void finding(const Error& error) override;
  void stopped(abi::QueueStatus status) override { tell_runtime(static_cast<uint32_t>(status)); }
  void memory_fault(uint64_t address, bool is_write) override;
  bool scratch_ready(uint32_t bytes_per_lane, uint32_t wave_size) override;
  void completed(const sim::PacketRecord& record) override;

  abi::AmdSignal& inactive_signal() const { return *pointer_to<abi::AmdSignal>(record_.inactive_signal); }
  void tell_runtime(int64_t code);

  const unsigned gpu_index_;
  abi::AmdQueue& record_;
  Events& events_;
  // Where the request for one dispatch's scratch stands. Only the packet processor touches it.
  enum class Scratch : uint8_t { idle, growing, returning } scratch_ = Scratch::idle;
  std::unique_ptr<sim::Queue> queue_;
};

}  // namespace aqlet::kfd
