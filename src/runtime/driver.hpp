// What the runtime needs from a device: memory, loading, signals and queue creation. Packets are not a driver's job.
//
// Every method may be called from any thread. What a driver makes is destroyed before the driver.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "abi/amd_queue.hpp"
#include "aqlet/device.hpp"
#include "runtime/health.hpp"

namespace aqlet::runtime {

enum class MemoryKind : uint8_t {
  device,
  // Pinned and coherent: the host and kernels may use atomics on it at the same time.
  host,
  kernarg,
  // Device memory that the host can write.
  device_kernarg,
};

// The address of an abi::AmdSignal, as packets hold it.
using SignalHandle = uint64_t;

// Destroying it unloads the code.
class LoadedCode {
 public:
  virtual ~LoadedCode() = default;
  // What the loader added to the code object's addresses.
  virtual uint64_t load_bias() const = 0;
  // True if whoever loaded it also runs its init and fini kernels.
  virtual bool initialises_itself() const { return false; }
};

// Destroying it stops its waves, and no error is reported afterwards.
class HardwareQueue {
 public:
  struct Doorbell {
    void (*ring)(uint64_t handle, uint64_t packet_index) noexcept;
    uint64_t handle;
  };

  virtual ~HardwareQueue() = default;
  virtual abi::AmdQueue& record() const = 0;
  virtual Doorbell doorbell() const = 0;
  virtual Progress progress() const { return {}; }
};

struct CopyEnd {
  void* address;
  bool on_host;
};

class Driver {
 public:
  virtual ~Driver() = default;

  virtual const DeviceInfo& info() const = 0;
  // The most waves that one queue can have resident.
  virtual uint32_t max_waves() const = 0;
  // True if somebody else, such as HIP, may write this device's memory without aqlet seeing it.
  virtual bool is_shared() const { return false; }
  // Waits for that somebody's work.
  virtual void wait_for_others() {}

  // Aligned to 4096 bytes for kernargs, and to 256 otherwise. `size` is not 0. Throws out_of_memory.
  virtual void* allocate(MemoryKind kind, size_t size) = 0;
  virtual void release(void* memory) noexcept = 0;
  // Makes the host's writes to device_kernarg memory, which end just before `end`, reach the device.
  virtual void flush_kernargs(std::byte* end) noexcept = 0;

  // Whether the two can use each other's signals and host memory.
  virtual bool same_system(const Driver& other) const = 0;
  virtual bool can_access(const Driver& owner) const = 0;
  // `users` is everybody who is to have access, this driver included.
  virtual void share(void* memory, std::span<Driver* const> users) = 0;

  // Blocking transfers between device memory and any host memory.
  virtual void write(void* device, const void* host, size_t size) = 0;
  virtual void read(void* host, const void* device, size_t size) = 0;
  virtual void fill(void* device, uint32_t word, size_t words) = 0;
  // Both ends of these are memory that the device can reach. The second starts when `after` is 0, and then takes 1
  // from `done`.
  virtual void copy_now(CopyEnd destination, CopyEnd source, size_t size) = 0;
  virtual void copy(CopyEnd destination, CopyEnd source, size_t size, SignalHandle after, SignalHandle done) = 0;

  virtual std::unique_ptr<LoadedCode> load(const CodeObject& code) = 0;

  virtual SignalHandle create_signal(int64_t value) = 0;
  virtual void destroy_signal(SignalHandle signal) noexcept = 0;
  // With acquire and release order.
  virtual int64_t load_signal(SignalHandle signal) noexcept = 0;
  virtual void store_signal(SignalHandle signal, int64_t value) noexcept = 0;
  // Sleeps until the value is at most `value`, for up to `slice`. It may return early.
  virtual void wait_signal(SignalHandle signal, int64_t value, std::chrono::nanoseconds slice) noexcept = 0;
  // The same, until the value is any other than `value`.
  virtual void wait_signal_change(SignalHandle signal, int64_t value, std::chrono::nanoseconds slice) noexcept = 0;
  // When the packet that completed this signal ended, on a clock that all devices of a system share.
  virtual std::chrono::nanoseconds completion_time(SignalHandle signal) = 0;

  // Errors and findings go to `health`, which outlives the queue.
  virtual std::unique_ptr<HardwareQueue> create_queue(uint32_t slots, Health& health) = 0;
  // True if the device will do nothing more for this process, as after a memory fault on real hardware.
  virtual bool is_lost() const { return false; }
};

// What both drivers refuse in the same words.
Error out_of_memory_error(const DeviceInfo& device, MemoryKind kind, size_t size);
void check_slots(const DeviceInfo& device, uint32_t slots, uint32_t most);

}  // namespace aqlet::runtime
