// One of ROCr's AQL queues on a simulated GPU, and the firmware's and the driver's side of the dialogue with ROCr.
#pragma once

#include <atomic>
#include <memory>

#include "kfd/events.hpp"
#include "sim/machine.hpp"

namespace aqlet::kfd {

// One of the process's GPUs.
struct VirtualGpu {
  unsigned index = 0;
  std::unique_ptr<sim::Gpu> gpu;
  uint64_t* doorbells = nullptr;
  std::atomic<bool> was_reset = false;
};

// The start of a queue's context-save area, in which ROCr says where it wants to hear of the queue's exceptions.
struct SaveAreaHeader {
  uint32_t control_stack_offset, control_stack_size, wave_state_offset, wave_state_size, debug_offset, debug_size;
  uint64_t error_payload_address;
  uint32_t error_event_id;
};

class Queue final : private sim::QueueListener {
 public:
  // With no `save_area`, errors take the route of drivers before 1.13.
  Queue(VirtualGpu& gpu, abi::AmdQueue& record, uint64_t* doorbell, const SaveAreaHeader* save_area, Events& events);
  ~Queue() override { queue_.reset(); }

  void suspend(bool suspended) { queue_->suspend(suspended); }
  bool is_idle() const { return queue_->is_idle(); }
  // Changes as packets start and work-groups finish.
  uint64_t headway() const {
    return (std::atomic_ref(record_.read_index).load() << 32) + queue_->progress().groups_done;
  }

 private:
  void interrupt(uint32_t event_id) override { events_.set(event_id); }
  void wave_interrupt() override { events_.read_mailboxes(); }
  void finding(const Error& error) override;
  void stopped(abi::QueueStatus status) override;
  void memory_fault(uint64_t address, bool is_write) override;
  void gpu_reset() override;
  bool scratch_ready(uint32_t bytes_per_lane, uint32_t wave_size) override;
  void completed(const sim::PacketRecord& record) override;

  abi::AmdSignal& inactive_signal() const { return *pointer_to<abi::AmdSignal>(record_.inactive_signal); }
  void tell_runtime(int64_t code);
  void send_exception(unsigned code);

  VirtualGpu& gpu_;
  abi::AmdQueue& record_;
  const SaveAreaHeader* const save_area_;
  Events& events_;
  // Where the request for one dispatch's scratch stands. Only the packet processor touches it.
  enum class Scratch : uint8_t { idle, growing, returning } scratch_ = Scratch::idle;
  std::unique_ptr<sim::Queue> queue_;
};

}  // namespace aqlet::kfd
