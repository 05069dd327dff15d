// What the runtime needs from a device: memory, loading, signals and queue creation. Packets are not a driver's job.
//
// Every method may be called from any thread. What a driver makes is destroyed before the driver.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "abi/amd_queue.hpp"
#include "aqlet/device.hpp"
#include "runtime/health.hpp"
#include "runtime/signal.hpp"

namespace aqlet::runtime {

enum class MemoryKind : uint8_t {
  device,
  // Pinned and coherent: the host and kernels may use atomics on it at the same time.
  host,
  kernarg,
  // Device memory that the host can write.
  device_kernarg,
};

enum class Contents : uint8_t {
  zeros,
  // Whatever was there. The software GPU puts 0xff there, so that a use of it shows.
  undefined,
  // Whatever costs least, because the caller overwrites all of it.
  overwritten,
};

// Equal for two drivers of one GPU.
using GpuId = uint64_t;

struct GpuFacts {
  GpuId id = 0;
  // The most waves that one queue can have resident.
  uint32_t max_waves = 0;
  uint32_t cache_line = 0;
  // Kernargs can be in device memory, and HIP would keep those of its streams there.
  bool has_device_kernargs = false, prefers_device_kernargs = false;
};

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
  // How a producer hands packets over.
  struct Port {
    void (*ring)(uint64_t handle, uint64_t packet_index) noexcept;
    uint64_t handle;
    // The record's own, unless `ring` passes the index on.
    uint64_t* write_index;
    // The ring is in device memory, where the processor combines and reorders stores.
    bool combines_writes = false;
  };

  virtual ~HardwareQueue() = default;
  virtual abi::AmdQueue& record() const = 0;
  virtual Port port() = 0;
  virtual Progress progress() const { return {}; }
  // For a simulated device's checks: the packet `index`, which is not written yet, will wait for this copy.
  virtual void note_copy(uint64_t /*index*/, void* /*destination*/, const void* /*source*/, size_t /*size*/) {}
};

// Who has seen a signal fall: one of the program's threads, or the one that runs a queue's steps on the host.
enum class Watcher : bool { program, host_step };

struct CopyEnd {
  void* address;
  bool on_host;
};

class Driver {
 public:
  virtual ~Driver() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual GpuFacts facts() const = 0;
  // Waits for the work of somebody else who uses this device's memory, such as HIP.
  virtual void wait_for_others() {}
  // The GPUs to which that somebody has opened an allocation.
  virtual std::vector<GpuId> other_users(const void* /*memory*/) const { return {}; }

  // Aligned to 4096 bytes for kernargs, and to 256 otherwise. `size` is not 0. Throws out_of_memory.
  virtual void* allocate(MemoryKind kind, size_t size, Contents contents) = 0;
  virtual void release(void* memory) noexcept = 0;
  // Returns the address at which kernels find somebody else's memory, or null if they cannot. `size` is not 0.
  virtual void* borrow(void* memory, size_t size) {
    return is_reachable(memory) && is_reachable(static_cast<std::byte*>(memory) + size) ? memory : nullptr;
  }
  virtual void give_back(void* /*borrowed*/) noexcept {}
  // Makes the host's writes to device_kernarg memory, which end just before `end`, reach the device.
  virtual void flush_kernargs(std::byte* end) noexcept = 0;

  // Whether the two can use each other's signals and host memory.
  virtual bool same_system(const Driver& other) const = 0;
  virtual bool can_access(const Driver& owner) const = 0;
  // False only if no GPU of the system could use this address.
  virtual bool is_reachable(const void* address) const = 0;
  // The allocation of somebody else's that holds this address; empty if none is known.
  virtual std::span<const std::byte> foreign_allocation(const void* /*address*/) const { return {}; }
  // Adds `peer` to those that have access.
  virtual void share(void* memory, const Driver& peer) = 0;

  // Blocking transfers between device memory and any host memory.
  virtual void write(void* device, const void* host, size_t size) = 0;
  virtual void read(void* host, const void* device, size_t size) = 0;
  virtual void fill(void* device, uint32_t word, size_t words) = 0;
  // A blocking copy whose ends are both memory that the device can reach.
  virtual void copy(CopyEnd destination, CopyEnd source, size_t size) = 0;

  // For a simulated device's checks: a blocking transfer has written this device memory.
  virtual void note_written(void* /*device*/, size_t /*size*/) {}

  virtual std::unique_ptr<LoadedCode> load(const CodeObject& code) = 0;

  virtual SignalHandle create_signal(Wakes wakes) = 0;
  virtual void destroy_signal(SignalHandle signal) noexcept = 0;
  // With release order.
  virtual void store_signal(SignalHandle signal, int64_t value) noexcept = 0;
  // For a signal that wakes: sleeps while its value is `seen`, for up to `slice`. It may return early.
  virtual void sleep_on_signal(SignalHandle signal, int64_t seen, std::chrono::nanoseconds slice) noexcept = 0;
  // The runtime reads signals by itself. Where the host goes on to rely on what it has read, a tool that checks the
  // order of launches must hear of it.
  virtual void note_waited(SignalHandle /*signal*/, Watcher /*watcher*/) noexcept {}
  // When the packet that completed this signal ended, on a clock that all devices of a system share.
  virtual std::chrono::nanoseconds completion_time(SignalHandle signal) = 0;

  // Errors and findings go to `health`, which outlives the queue.
  virtual std::unique_ptr<HardwareQueue> create_queue(uint32_t slots, Health& health) = 0;
};

// What both drivers refuse in the same words.
Error out_of_memory_error(const DeviceInfo& device, MemoryKind kind, size_t size);
void check_slots(const DeviceInfo& device, uint32_t slots, uint32_t most);

}  // namespace aqlet::runtime
