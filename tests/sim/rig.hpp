// A machine, a GPU and raw queues, for tests that write packets themselves. One test thread drives it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "abi/descriptor.hpp"
#include "aqlet/kernel_info.hpp"
#include "harness/errors.hpp"
#include "harness/toolchain.hpp"
#include "sim/machine.hpp"

namespace aqlet::test {

// Waits for something that must happen. The limit is only there so that a failure is not a hang.
bool eventually(const std::function<bool()>& condition);
// Gives the GPU time to do what it must not do.
void let_it_run();

struct LoadedObject {
  uint64_t kernel(std::string_view name) const;

  std::byte* memory = nullptr;
  std::vector<KernelInfo> kernels;
};

class Rig {
 public:
  explicit Rig(sim::GpuOptions options = {});
  ~Rig();

  sim::Machine& machine() { return *machine_; }
  sim::Gpu& gpu() { return *gpu_; }

  // Zeroed pages of their own, which live as long as the rig.
  void* map(size_t bytes);
  // The same with exact bounds.
  template <class T = uint32_t>
  T* allocate(size_t count) {
    constexpr size_t kGuard = 256;
    auto* const start = static_cast<std::byte*>(map(count * sizeof(T) + 2 * kGuard)) + kGuard;
    machine_->note_allocation(address_of(start), count * sizeof(T), kGuard, kGuard);
    return reinterpret_cast<T*>(start);
  }
  abi::AmdSignal* signal(int64_t value = 1);

  LoadedObject load(const Path& code_object, bool announce = true);
  // A kernel of kernels/test/sim/packets.hip. It is built as version 4, which needs no hidden arguments.
  uint64_t kernel(std::string_view name);

  // One work-item, with the barrier bit and a signal of its own. Each argument is aligned to its size.
  template <class... Args>
  abi::DispatchPacket dispatch(uint64_t kernel_object, Args... args) {
    std::vector<std::byte> kernarg;
    [[maybe_unused]] const auto append = [&](auto value) {
      kernarg.resize(align_up(kernarg.size(), alignof(decltype(value))) + sizeof value);
      std::memcpy(&kernarg[kernarg.size() - sizeof value], &value, sizeof value);
    };
    (append(args), ...);
    return dispatch_with(kernel_object, kernarg);
  }
  abi::BarrierPacket barrier(abi::PacketType type, const std::vector<abi::AmdSignal*>& dependencies);

 private:
  abi::DispatchPacket dispatch_with(uint64_t kernel_object, std::span<const std::byte> kernarg);

  std::string processor_;
  std::unique_ptr<sim::Machine> machine_;
  std::unique_ptr<sim::Gpu> gpu_;
  std::vector<std::span<std::byte>> pages_;
  std::optional<LoadedObject> packet_kernels_;
};

int64_t value_of(uint64_t signal);
void set_signal(abi::AmdSignal* signal, int64_t value);
uint32_t load_word(uint32_t* word);
void store_word(uint32_t* word, uint32_t value);

template <class Packet>
bool completes(const Packet& packet) {
  return eventually([&] { return value_of(packet.completion_signal) <= 0; });
}

template <class Packet>
Packet without_barrier_bit(Packet packet) {
  packet.header &= ~(1U << abi::kBarrierBit);
  return packet;
}

inline abi::DispatchPacket shaped(abi::DispatchPacket packet, uint32_t items, uint16_t block) {
  packet.grid[0] = items;
  packet.workgroup[0] = block;
  return packet;
}

// All that a queue's listener has been told.
struct Heard {
  struct Record {
    uint64_t index;
    std::string kernel;
    std::vector<std::byte> kernarg;
    uint64_t start_time, end_time;
  };

  std::vector<uint32_t> interrupts;
  unsigned wave_interrupts = 0, scratch_requests = 0, resets = 0;
  std::vector<Error> findings;
  std::optional<abi::QueueStatus> status;
  std::optional<std::pair<uint64_t, bool>> fault;
  std::vector<Record> records;
};

struct RawQueueOptions {
  uint32_t slots = 64;
  bool wakes = true, record = false;
  // Counts the requests for scratch, where a kernel can read it.
  uint32_t* scratch_requests = nullptr;
};

class RawQueue : sim::QueueListener {
 public:
  explicit RawQueue(Rig& rig, RawQueueOptions options = {});

  abi::AmdQueue& record() { return *record_; }
  sim::Queue& handle() { return *handle_; }
  uint64_t read_index() const;

  // Publishes the packet without ringing the doorbell.
  template <class Packet>
  void write(const Packet& packet) {
    write_slot(load_unaligned<abi::PacketSlot>(&packet));
  }
  void ring();
  template <class... Packets>
  void submit(const Packets&... packets) {
    (write(packets), ...);
    ring();
  }
  // Submits the packet, and fails the test unless it completes with nothing found.
  void run(const abi::DispatchPacket& packet);

  Heard heard();
  // Waits until the queue has stopped.
  Heard failure();
  void allow_scratch(bool allowed) { scratch_allowed_ = allowed; }

 private:
  void write_slot(const abi::PacketSlot& packet);

  void interrupt(uint32_t event_id) override;
  void wave_interrupt() override;
  void finding(const Error& error) override;
  void stopped(abi::QueueStatus status) override;
  void memory_fault(uint64_t address, bool is_write) override;
  void gpu_reset() override;
  bool scratch_ready(uint32_t bytes_per_lane, uint32_t wave_size) override;
  void completed(const sim::PacketRecord& packet) override;

  const RawQueueOptions options_;
  abi::AmdQueue* record_;
  uint64_t doorbell_ = sim::kDoorbellIdle, written_ = 0;
  std::atomic<bool> scratch_allowed_ = true;
  std::mutex mutex_;
  Heard heard_;
  // Last, so that the GPU lets go of the rest first.
  std::unique_ptr<sim::Queue> handle_;
};

}  // namespace aqlet::test
