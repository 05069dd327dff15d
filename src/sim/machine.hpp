// The software GPU as its two hosts see it: the library's sim driver, and the virtual KFD under the real ROCr.
//
// It lives in libaqlet-sim.so, which both load on demand, so everything here is abstract and one C function is the way
// in. To execute, a GPU reads only what hardware reads: the queue record, the packet, the descriptor and memory.
//
// Threading: every method may be called from any thread. Listeners are called on the GPU's own threads, with no lock
// held that Machine's methods take; they must not block on the GPU, destroy a Queue or throw.
// Ownership: a Queue is destroyed before its Gpu, and a Gpu before its Machine. A listener outlives what it listens to.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abi/amd_queue.hpp"
#include "abi/packet.hpp"
#include "abi/processors.hpp"
#include "aqlet/checks.hpp"
#include "aqlet/error.hpp"

namespace aqlet::sim {

// A flat address with one of these in its high half is an LDS or a private address.
constexpr uint64_t kLdsAperture = uint64_t{1} << 48, kPrivateAperture = uint64_t{2} << 48;

// What the hosts report of the device.
constexpr uint32_t kComputeUnits = 8, kSimds = 4 * kComputeUnits;

// For each queue. Hostcall buffers are sized for this many waves, and a cooperative launch counts on all of them.
constexpr uint32_t most_resident_waves(const abi::Processor& processor) { return kSimds * processor.waves_per_simd; }

// A host's say in how kernels are checked. It is called as listeners are.
class Supervisor {
 public:
  // A skipped kernel runs as under the checks `none`. A lenient one may go on after a stray access.
  enum class Treatment : uint8_t { skipped, strict, lenient };

  virtual ~Supervisor() = default;

  // `symbol` is empty for a kernel that add_code() does not know.
  virtual Treatment treatment_of(std::string_view symbol) = 0;
  // Whether a lenient kernel goes on after this finding, with the store dropped or the load giving zero. Asked once for
  // each instruction of a dispatch. The finding reaches the listener either way.
  virtual bool lets_pass(const Error& finding) = 0;
  // A dispatch starts that is neither skipped nor one of the runtimes' own copies and fills.
  virtual void count_checked() = 0;
};

// Whether one of these checks needs to hear of the host's waits and transfers.
constexpr bool needs_order(Checks checks) {
  return checks.has("global-race") || checks.has("stale-read") || checks.has("launch-race");
}

struct GpuOptions {
  // One of abi::kSimulatedBoards, with or without the settings of a target ID.
  std::string processor = {};
  // This GPU's bit in the access masks of mappings, from 0 to 63.
  unsigned index = 0;
  // Without `bounds`, LDS is rounded up to its granule and only unmapped addresses fault, as on hardware.
  Checks checks = Checks::all;
  // Threads that execute work-groups; 0 means one for each core.
  unsigned threads = 0;
  // A dispatch that runs longer ends with a timeout finding; zero means no limit.
  std::chrono::nanoseconds deadline{0};
  // For timing hosts: dispatches of kernels that add_code() knows are retired without being executed.
  bool retire_only = false;
  // Empty, one of Machine::faults(), or "reset-at:" and the symbol of a kernel that resets the GPU instead of running.
  std::string fault = {};
  // It outlives the GPU. Without one, every kernel is treated strictly.
  Supervisor* supervisor = nullptr;
};

// A packet that has completed. The views are valid during the call.
struct PacketRecord {
  uint64_t index = 0;
  abi::PacketSlot packet{};
  // Empty for a barrier packet or a kernel that add_code() does not know.
  std::string_view kernel;
  // The whole segment, as the kernel saw it.
  std::span<const std::byte> kernarg;
  // CLOCK_BOOTTIME in nanoseconds, as are the times that are written to signals.
  uint64_t start_time = 0, end_time = 0;
};

class QueueListener {
 public:
  virtual ~QueueListener() = default;

  // The signal with this event has changed and asked for an interrupt.
  virtual void interrupt(uint32_t event_id) = 0;
  // A wave sent an interrupt message, as hostcall does after it has written its signal's event to the mailbox.
  virtual void wave_interrupt() = 0;

  // A check found something. Findings arrive before the dispatch completes or the queue stops, each distinct one once.
  virtual void finding(const Error& error) = 0;
  // The queue has stopped for good and none of its signals will fire: for a bad packet, a trap, an instruction that
  // cannot run or a missed deadline. All but a packet that firmware refuses also give a finding.
  virtual void stopped(abi::QueueStatus status) = 0;
  // The queue has stopped for good, at an access to memory that is not the kernel's. `bounds` also gives a finding.
  virtual void memory_fault(uint64_t address, bool is_write) = 0;
  // The queue has stopped for good, because its GPU was reset. Every queue that was still going hears of it once.
  virtual void gpu_reset() {}

  // Asked before a dispatch that has a private segment, and again later for as long as the answer is false, so that
  // the host can have ROCr grow the queue's scratch first. The GPU keeps the private bytes in its own memory.
  virtual bool scratch_ready(uint32_t /*bytes_per_lane*/, uint32_t /*wave_size*/) { return true; }

  // Called for each packet before its completion signal fires, if QueueOptions::record is set.
  virtual void completed(const PacketRecord& /*record*/) {}
};

// The GPU swaps this into a doorbell when it has seen it rung.
constexpr uint64_t kDoorbellIdle = ~uint64_t{0};

struct QueueOptions {
  abi::AmdQueue* queue = nullptr;
  // Producers store a packet index here. An idle queue starts only when its doorbell rings.
  uint64_t* doorbell = nullptr;
  // True if producers also call Queue::wake(); otherwise the doorbell is polled.
  bool wakes = false;
  bool record = false;
  QueueListener* listener = nullptr;
};

// Of the oldest dispatch that is running; all zero if none is.
struct Progress {
  uint64_t groups_done = 0, groups_total = 0;
};

// A copy that the host makes while the queue stands at the barrier packet `index`.
struct QueuedCopy {
  uint64_t index, destination, source, size;
};

// Destroying a queue abandons what it still holds, and returns once no wave of it runs and no listener call is under
// way.
class Queue {
 public:
  virtual ~Queue() = default;
  // Cheap while the GPU is awake.
  virtual void wake() noexcept = 0;
  // A suspended queue starts no packet.
  virtual void suspend(bool suspended) = 0;
  virtual Progress progress() const = 0;
  // Whether every packet that has been written is complete, or never will be.
  virtual bool is_idle() const = 0;
  // For checks only, and before that packet is written.
  virtual void note_copy(const QueuedCopy& copy) = 0;
};

class Gpu {
 public:
  virtual ~Gpu() = default;
  virtual std::unique_ptr<Queue> add_queue(const QueueOptions& options) = 0;
  // Stops every queue for good, later ones too, and tells no listener: a driver does so after a memory fault. Waves end
  // with their time slice, and their signals never fire. It does not block, so a listener may call it.
  virtual void stop_queues() noexcept = 0;
};

// Pages that GPUs can reach. The two addresses differ for registered host memory.
struct Mapping {
  uint64_t address = 0;
  void* host = nullptr;
  uint64_t size = 0;
  // One bit for each GpuOptions::index that may access it.
  uint64_t gpus = 0;
  // For checks only: the host may use these bytes as flags while kernels run.
  bool on_host = false;
  // For checks only: the sparse file that holds device memory, by which untouched pages can be told. It is borrowed.
  int file = -1;
  uint64_t file_offset = 0;
};

// What an allocation of device memory holds when it is handed out.
enum class Freshness : uint8_t {
  written,
  // Nothing has written it, and the host has filled it with 0xff.
  all_ones,
  // Nothing has written it, and the machine is to make it dirty. This applies only to a mapping that has a file.
  to_be_dirtied,
};

struct MissingInstruction {
  std::string mnemonic;
  // One occurrence in full, and the function that holds it.
  std::string example, function;
  uint64_t count = 0;
};

// One address space and the GPUs in it.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual void map(const Mapping& mapping) = 0;
  virtual void set_access(uint64_t address, uint64_t gpus) = 0;
  // Returns once no wave can still touch the host memory. It also forgets the allocations inside.
  virtual void unmap(uint64_t address) = 0;

  // Exact bounds, for checks only: of a mapping's bytes, the `guard` before and after an allocation are out of bounds.
  // Reports say where the calling thread was, here and in note_freed().
  virtual void note_allocation(uint64_t address, uint64_t size, uint64_t guard_before, uint64_t guard_after) = 0;
  // The allocation stays mapped for a while, and any access is a use after free.
  virtual void note_freed(uint64_t address) = 0;
  virtual void forget_allocation(uint64_t address) = 0;
  // The `leak` findings for those of these allocations that have not been freed.
  virtual std::vector<Error> leaks(std::span<const uint64_t> addresses) const = 0;

  // For global-uninitialised. An allocation is followed until it is freed.
  virtual void note_device_memory(uint64_t address, uint64_t size, Freshness freshness) = 0;
  // The host has copied, from any memory, or filled, with a source of zero.
  virtual void note_transfer(uint64_t destination, uint64_t source, uint64_t size) = 0;

  // The host's part in the order of launches, for checks only. Whoever has a signal followed says when the host is
  // about to store to it, and what the host has read there. Of any other signal, the host is taken to see every change.
  virtual void follow_signal(uint64_t signal, int64_t value) = 0;
  virtual void forget_signal(uint64_t signal) = 0;
  virtual void note_signal_store(uint64_t signal, int64_t value) = 0;
  virtual void note_signal_seen(uint64_t signal, int64_t value) = 0;
  // The host has written device memory past the GPUs' caches, after a wait for whatever used it.
  virtual void note_host_write(uint64_t address, uint64_t size) = 0;

  // For reports only: the code object `image`, which is copied, has been loaded with `load_bias` added to its
  // addresses. Code needs no such notice to run; ROCr's own copy kernels get none.
  virtual void add_code(uint64_t load_bias, std::span<const std::byte> image) = 0;
  virtual void remove_code(uint64_t load_bias) = 0;

  // Throws no_such_device for a processor that is not simulated, and invalid_argument for an unknown fault.
  virtual std::unique_ptr<Gpu> add_gpu(const GpuOptions& options) = 0;

  // The instructions of a code object that a GPU of this processor would refuse, found without running anything.
  virtual std::vector<MissingInstruction> missing_instructions(std::span<const std::byte> image,
                                                               std::string_view processor) = 0;

  // The faults that can be planted, to prove that a conformance test can fail.
  virtual std::vector<std::string> faults() const = 0;
};

// The caller owns the result. Null if `interface_version` is not the one that the library was built with.
constexpr uint32_t kInterfaceVersion = 5;
extern "C" AQLET_API Machine* aqlet_sim_create_machine(uint32_t interface_version);

}  // namespace aqlet::sim
