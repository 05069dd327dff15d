#include "fake_driver.hpp"

#include <bit>
#include <cstdlib>
#include <deque>
#include <thread>

namespace aqlet::test {
namespace {

using runtime::CopyEnd;
using runtime::SignalHandle;

std::atomic_ref<int64_t> word_of(SignalHandle signal) {
  return std::atomic_ref(pointer_to<abi::AmdSignal>(signal)->value);
}

struct Code : runtime::LoadedCode {
  explicit Code(FakeGpu& owner) : gpu(owner) { ++gpu.loaded; }
  ~Code() override { --gpu.loaded; }
  uint64_t load_bias() const override { return 0x10000; }
  FakeGpu& gpu;
};

struct FakeQueue : runtime::HardwareQueue {
  explicit FakeQueue(FakeGpu& owner) : gpu(owner) {}
  abi::AmdQueue& record() const override { return gpu.record; }
  Port port() override {
    return {[](uint64_t owner, uint64_t index) noexcept { pointer_to<FakeGpu>(owner)->doorbells.push_back(index); },
            address_of(&gpu), &gpu.record.write_index};
  }
  FakeGpu& gpu;
};

class FakeDriver : public runtime::Driver {
 public:
  FakeDriver(FakeGpu& gpu, const char* processor, uint32_t cache_line) : gpu_(gpu), cache_line_(cache_line) {
    info_.name = "fake";
    info_.target = {processor};
    info_.max_lds = 65536;
    info_.code_object_version = 5;
  }

  const DeviceInfo& info() const override { return info_; }
  runtime::GpuFacts facts() const override { return {address_of(this), 2, cache_line_}; }
  void* allocate(runtime::MemoryKind, size_t size, runtime::Contents) override {
    ++gpu_.allocations;
    return std::memset(std::aligned_alloc(4096, align_up(size, 4096)), 0xee, size);
  }
  void release(void* memory) noexcept override {
    --gpu_.allocations;
    std::free(memory);
  }
  void flush_kernargs(std::byte*) noexcept override {
    // A flush is of use only before the packet can be seen.
    gpu_.flushes += abi::type_of(gpu_.ring[gpu_.record.write_index % gpu_.ring.size()].header_and_setup) ==
                    abi::PacketType::invalid;
  }
  bool same_system(const Driver& other) const override { return &other == this; }
  bool can_access(const Driver&) const override { return false; }
  bool is_reachable(const void*) const override { return true; }
  void share(void*, const Driver&) override {}
  void write(void* device, const void* host, size_t size) override { std::memcpy(device, host, size); }
  void read(void* host, const void* device, size_t size) override { std::memcpy(host, device, size); }
  void fill(void* device, uint32_t word, size_t words) override {
    std::fill_n(static_cast<uint32_t*>(device), words, word);
  }
  void copy(CopyEnd to, CopyEnd from, size_t size) override { std::memcpy(to.address, from.address, size); }
  std::unique_ptr<runtime::LoadedCode> load(const CodeObject&) override { return std::make_unique<Code>(gpu_); }

  // Every signal interrupts, so that every wait comes here.
  SignalHandle create_signal(runtime::Wakes) override {
    signals_.emplace_back().event_mailbox = 1;
    return address_of(&signals_.back());
  }
  void destroy_signal(SignalHandle) noexcept override {}
  void store_signal(SignalHandle signal, int64_t value) noexcept override { word_of(signal) = value; }
  void sleep_on_signal(SignalHandle, int64_t, std::chrono::nanoseconds) noexcept override {
    if (std::this_thread::get_id() != thread_ || gpu_.stalled) return std::this_thread::yield();
    // It finishes the oldest packets only, so that the ring stays nearly full.
    gpu_.fetch(4);
    gpu_.complete();
  }
  std::chrono::nanoseconds completion_time(SignalHandle) override { return {}; }

  std::unique_ptr<runtime::HardwareQueue> create_queue(uint32_t slots, runtime::Health& health) override {
    gpu_.ring.assign(slots, {static_cast<uint32_t>(abi::PacketType::invalid), {}});
    gpu_.record.ring = address_of(gpu_.ring.data());
    gpu_.record.slots = slots;
    gpu_.health = &health;
    return std::make_unique<FakeQueue>(gpu_);
  }

 private:
  FakeGpu& gpu_;
  DeviceInfo info_;
  const uint32_t cache_line_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::deque<abi::AmdSignal> signals_;
};

}  // namespace

// It takes only what a doorbell has announced, so a forgotten one stalls it.
void FakeGpu::fetch(size_t count) {
  for (; count > 0 && !doorbells.empty() && record.read_index <= doorbells.back(); --count) {
    abi::PacketSlot& slot = ring[record.read_index++ % ring.size()];
    fetched.push_back(std::bit_cast<abi::DispatchPacket>(slot));
    std::memset(&slot, 0xee, sizeof slot);
    slot.header_and_setup = static_cast<uint32_t>(abi::PacketType::invalid);
  }
}

void FakeGpu::complete() {
  for (; completed < fetched.size(); ++completed) {
    const abi::DispatchPacket& packet = fetched[completed];
    if (abi::type_of(packet.header) == abi::PacketType::dispatch)
      arguments.push_back(load_unaligned<std::array<uint32_t, 4>>(pointer_to(packet.kernarg_address)));
    if (packet.completion_signal) --word_of(packet.completion_signal);
  }
}

std::vector<abi::DispatchPacket> FakeGpu::dispatches() const {
  std::vector<abi::DispatchPacket> found = fetched;
  std::erase_if(found, [](const abi::DispatchPacket& packet) {
    return abi::type_of(packet.header) != abi::PacketType::dispatch;
  });
  return found;
}

Device open_fake(FakeGpu& gpu, const char* processor, uint32_t cache_line) {
  return runtime::make_device(std::make_unique<FakeDriver>(gpu, processor, cache_line), {.drain_timeout = {}});
}

}  // namespace aqlet::test
