#include "drivers/sim/driver.hpp"

#include <unistd.h>

#include "abi/error_codes.hpp"
#include "abi/target.hpp"
#include "drivers/sim/leak_watch.hpp"
#include "drivers/sim/system.hpp"
#include "object/code_object.hpp"
#include "runtime/context.hpp"
#include "runtime/process.hpp"
#include "support/access.hpp"
#include "support/line_aligned.hpp"
#include "support/link_map.hpp"

namespace aqlet::sim {
namespace {

using runtime::Contents;
using runtime::CopyEnd;
using runtime::MemoryKind;
using runtime::SignalHandle;

// Memory that goes back to its driver.
struct Release {
  runtime::Driver* driver;
  void operator()(void* memory) const { driver->release(memory); }
};
template <class T>
using Owned = std::unique_ptr<T, Release>;

template <class T>
Owned<T> own(runtime::Driver& driver, MemoryKind kind, size_t count) {
  return Owned<T>(static_cast<T*>(driver.allocate(kind, count * sizeof(T), Contents::zeros)), Release{&driver});
}

class Code : public runtime::LoadedCode {
 public:
  Code(runtime::Driver& driver, Machine& machine, const CodeObject& code) : machine_(machine) {
    const object::ElfImage& image = detail::Access::state(code)->image();
    // Hardware prefetches instructions, so loaders map whole pages.
    const size_t size = align_up(image.loaded_size() + 1, 4096);
    memory_ = own<std::byte>(driver, MemoryKind::device, size);
    image.load({memory_.get(), size}, Code::load_bias());
    machine_.add_code(Code::load_bias(), code.image());
  }
  ~Code() override { machine_.remove_code(Code::load_bias()); }

  uint64_t load_bias() const override { return address_of(memory_.get()); }

 private:
  Machine& machine_;
  Owned<std::byte> memory_;
};

class SimQueue : public runtime::HardwareQueue, private QueueListener, public LineAligned {
 public:
  SimQueue(runtime::Driver& driver, System& system, Gpu& gpu, uint32_t slots, runtime::Health& health)
      : system_(system),
        health_(health),
        record_(own<abi::AmdQueue>(driver, MemoryKind::host, 1)),
        ring_(own<abi::PacketSlot>(driver, MemoryKind::host, slots)) {
    static std::atomic<uint64_t> next_id = 0;
    record_->ring = address_of(ring_.get());
    record_->slots = slots;
    record_->id = next_id++;
    record_->lds_aperture_high = kLdsAperture >> 32;
    record_->private_aperture_high = kPrivateAperture >> 32;
    record_->properties = abi::AmdQueue::kProfiling;
    for (abi::PacketSlot& slot : std::span(ring_.get(), slots))
      slot.header_and_setup = uint32_t(abi::PacketType::invalid);
    queue_ = gpu.add_queue({.queue = record_.get(), .doorbell = &doorbell_, .wakes = true, .listener = this});
  }
  // First, while this is still a whole listener.
  ~SimQueue() override { queue_.reset(); }

  abi::AmdQueue& record() const override { return *record_; }
  Port port() override {
    return {[](uint64_t handle, uint64_t index) noexcept {
              auto* const self = pointer_to<SimQueue>(handle);
              std::atomic_ref(self->doorbell_).store(index, std::memory_order_seq_cst);
              self->queue_->wake();
            },
            address_of(this), &record_->write_index};
  }
  aqlet::Progress progress() const override {
    const Progress seen = queue_->progress();
    return {seen.groups_done, seen.groups_total};
  }
  void note_copy(uint64_t index, void* destination, const void* source, size_t size) override {
    queue_->note_copy({index, address_of(destination), address_of(source), size});
  }

 private:
  void interrupt(uint32_t) override { system_.interrupt(); }
  void wave_interrupt() override { system_.interrupt(); }

  // A finding that stops the kernel says more than the status that follows it.
  void finding(const Error& error) override {
    if (abi::queue_survives(error.code()))
      health_.add_finding(error);
    else
      fatal_.push_back(error);
  }
  void stopped(abi::QueueStatus status) override { fail(runtime::queue_status_error(status)); }
  void memory_fault(uint64_t address, bool) override { fail(runtime::memory_fault_error(address)); }
  void gpu_reset() override { fail(runtime::reset_error("a hang")); }
  void fail(const Error& otherwise) {
    for (size_t i = 1; i < fatal_.size(); ++i) health_.add_finding(fatal_[i]);
    health_.fail(fatal_.empty() ? otherwise : fatal_.front());
    system_.interrupt();
  }

  System& system_;
  runtime::Health& health_;
  std::vector<Error> fatal_;
  const Owned<abi::AmdQueue> record_;
  const Owned<abi::PacketSlot> ring_;
  alignas(64) uint64_t doorbell_ = kDoorbellIdle;
  alignas(64) std::unique_ptr<Queue> queue_;
};

// The software GPU takes zero for no limit.
std::chrono::nanoseconds deadline_of(const DeviceOptions& options) {
  const Duration deadline = options.kernel_deadline.value_or(Duration());
  return deadline == Duration::max() ? Duration() : deadline;
}

class Driver : public runtime::Driver {
 public:
  Driver(const Target& target, const DeviceOptions& options, std::string_view fault)
      : system_(runtime::shared_instance<System>()),
        index_(system_->claim_gpu()),
        follows_contents_(options.checks.has("global-uninitialised")) {
    const std::unique_ptr<System, std::function<void(System*)>> unclaim(system_.get(), [this](System* system) {
      if (!gpu_) system->release_gpu(index_);
    });
    gpu_ = system_->machine().add_gpu({.processor = target.id(),
                                       .index = index_,
                                       .checks = options.checks,
                                       .threads = options.threads,
                                       .deadline = deadline_of(options),
                                       .fault = std::string(fault)});
    if (options.checks.has("leak")) leak_watch_.emplace(*this, system_->machine());
    processor_ = &abi::processor_of(target);
    info_ = {.name = "sim:" + target.id(),
             .product = "aqlet software GPU",
             .target = target,
             .simulated = true,
             .compute_units = kComputeUnits,
             .max_lds = processor_->max_lds,
             .memory_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
             .code_object_version = 6,
             .pci_address = "",
             .runtime_path = file_holding(*reinterpret_cast<void**>(&system_->machine())),
             .runtime_version = "the software GPU"};
  }
  ~Driver() override {
    gpu_.reset();
    system_->release_gpu(index_);
  }

  const DeviceInfo& info() const override { return info_; }
  runtime::GpuFacts facts() const override {
    return {address_of(gpu_.get()), most_resident_waves(*processor_), processor_->l2_line, true,
            processor_->has(abi::kPrefersDeviceKernargs)};
  }

  void* allocate(MemoryKind kind, size_t size, Contents contents) override {
    void* const memory =
        size <= info_.memory_bytes ? system_->allocate(size, mask(), kind != MemoryKind::device) : nullptr;
    if (!memory) throw runtime::out_of_memory_error(info_, kind, size);
    const bool is_undefined = contents == Contents::undefined;
    if (is_undefined && !system_->ones().fill(memory, size)) {
      system_->release(memory);
      throw runtime::out_of_memory_error(info_, kind, size);
    }
    if (kind == MemoryKind::device && follows_contents_)
      system_->machine().note_device_memory(address_of(memory), size,
                                            is_undefined ? Freshness::all_ones : Freshness::written);
    return memory;
  }
  void release(void* memory) noexcept override { system_->release(memory); }
  void* borrow(void* memory, size_t size) override { return system_->loans().add(on_host(memory), size, mask()); }
  void give_back(void* borrowed) noexcept override { system_->loans().remove(borrowed); }
  // Its memory is the host's, so there is nothing to flush.
  void flush_kernargs(std::byte*) noexcept override {}

  bool same_system(const runtime::Driver& other) const override {
    return dynamic_cast<const Driver*>(&other) != nullptr;
  }
  bool can_access(const runtime::Driver&) const override { return true; }
  bool is_reachable(const void* address) const override {
    return system_->holds(address) || on_host(address) != address;
  }
  void share(void* memory, const runtime::Driver& peer) override {
    const auto& other = static_cast<const Driver&>(peer);
    system_->add_access(memory, other.mask());
    // Its kernels would write unseen.
    if (!other.follows_contents_) note_transfer(memory, nullptr, info_.memory_bytes);
  }

  void write(void* device, const void* host, size_t size) override {
    std::memmove(on_host(device), host, size);
    note_transfer(device, nullptr, size);
  }
  void read(void* host, const void* device, size_t size) override { std::memmove(host, on_host(device), size); }
  void fill(void* device, uint32_t word, size_t words) override {
    std::fill_n(static_cast<uint32_t*>(on_host(device)), words, word);
    note_transfer(device, nullptr, words * sizeof word);
  }
  void copy(CopyEnd destination, CopyEnd source, size_t size) override {
    std::memmove(on_host(destination.address), on_host(source.address), size);
    note_transfer(destination.address, source.address, size);
  }
  void note_written(void* device, size_t size) override {
    system_->machine().note_host_write(address_of(device), size);
  }

  std::unique_ptr<runtime::LoadedCode> load(const CodeObject& code) override {
    return std::make_unique<Code>(*this, system_->machine(), code);
  }

  SignalHandle create_signal(runtime::Wakes wakes) override { return address_of(system_->create_signal(wakes)); }
  void destroy_signal(SignalHandle signal) noexcept override {
    system_->destroy_signal(pointer_to<abi::AmdSignal>(signal));
  }
  void store_signal(SignalHandle signal, int64_t value) noexcept override {
    system_->machine().note_signal_store(signal, value);
    std::atomic_ref(pointer_to<abi::AmdSignal>(signal)->value).store(value, std::memory_order_release);
    if (runtime::interrupts(signal)) system_->interrupt();
  }
  // A step is its queue's business, and tells the program nothing.
  void note_waited(SignalHandle signal, runtime::Watcher watcher) noexcept override {
    if (watcher == runtime::Watcher::program) system_->machine().note_signal_seen(signal, runtime::value_of(signal));
  }
  void sleep_on_signal(SignalHandle signal, int64_t seen, std::chrono::nanoseconds slice) noexcept override {
    system_->sleep(signal, seen, slice);
  }
  std::chrono::nanoseconds completion_time(SignalHandle signal) override {
    return std::chrono::nanoseconds(pointer_to<abi::AmdSignal>(signal)->end_time);
  }

  std::unique_ptr<runtime::HardwareQueue> create_queue(uint32_t slots, runtime::Health& health) override {
    runtime::check_slots(info_, slots, 1 << 17);
    return std::make_unique<SimQueue>(*this, *system_, *gpu_, slots, health);
  }

 private:
  void* on_host(const void* device) const { return system_->loans().on_host(device); }
  uint64_t mask() const { return uint64_t{1} << index_; }
  void note_transfer(const void* destination, const void* source, size_t size) const {
    system_->machine().note_transfer(address_of(destination), address_of(source), size);
  }

  const std::shared_ptr<System> system_;
  const unsigned index_;
  const bool follows_contents_;
  std::unique_ptr<Gpu> gpu_;
  const abi::Processor* processor_ = nullptr;
  DeviceInfo info_;
  std::optional<LeakWatch> leak_watch_;
};

}  // namespace

Device open_device(std::string_view target, const DeviceOptions& options, std::string_view fault) {
  return runtime::make_device(std::make_unique<Driver>(abi::simulated_target(target), options, fault), options);
}

}  // namespace aqlet::sim
