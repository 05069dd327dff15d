// One queue: its rings, its checkpoints and its lock. Thread-safe.
//
// Packet order, kernarg order and checkpoint order must agree, so one short lock covers a whole submission, and more
// queues are the way to scale. Everything that can fail comes before a slot is reserved, because a reserved slot cannot
// be given back. One slot always stays free, so that a checkpoint can be published without waiting.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "plan/kernarg.hpp"
#include "runtime/checkpoints.hpp"
#include "runtime/hostcall.hpp"
#include "runtime/lock.hpp"
#include "runtime/process.hpp"
#include "runtime/rings.hpp"

namespace aqlet::detail {

struct KernelState {
  plan::KernelPlan plan;
  uint64_t kernel_object;
  const runtime::Context* context;
  // Borrowed from the module.
  const runtime::LoadedCode* code;
};

[[noreturn, gnu::cold]] void refuse_foreign(const KernelState& kernel, const runtime::Context& device);
inline void require_same_device(const KernelState& kernel, const runtime::Context& device) {
  if (kernel.context != &device) [[unlikely]]
    refuse_foreign(kernel, device);
}

class Replay;

class QueueCore {
 public:
  enum class Mode : uint8_t { ring, defer_doorbell, no_wait };

  QueueCore(std::shared_ptr<runtime::Context> context, const QueueOptions& options);
  ~QueueCore();

  runtime::Context& context() const { return *context_; }
  const std::shared_ptr<runtime::Health>& health() const { return health_; }

  // The launch path. False only in no_wait mode, for a full ring.
  template <class Config, class Arguments>
  [[gnu::always_inline]] inline bool launch(const KernelState& kernel, const Config& config, const Arguments& args,
                                            Mode mode);
  // One copy of it, for everything but the usual typed call.
  bool launch_any(const KernelState& kernel, const Launch& config, const Args& args, Mode mode);
  bool replay(const Replay& replay, Mode mode);
  void ring_doorbell() noexcept;

  // A barrier packet that fires `signal` once the work so far has finished, and one that waits for a signal.
  void signal(const runtime::OneShot& signal);
  void after(const runtime::Dependency& dependency);
  // The same for signals that the caller keeps alive. Either may be 0.
  void submit_barrier(runtime::SignalHandle dependency, runtime::SignalHandle completion);
  void copy(runtime::CopyEnd destination, runtime::CopyEnd source, size_t size);
  // Publishes any 64 bytes as they are. Only the conformance suite does.
  void submit_raw(const abi::PacketSlot& packet);

  // These throw the queue's failure and findings.
  void wait(Timeout timeout);
  bool idle();
  void wait_for(runtime::SignalHandle signal, Timeout timeout);
  bool has_fired(runtime::SignalHandle signal);

  Progress progress();
  plan::QueueValues queue_values();

  void keep_while_busy(const std::shared_ptr<const void>& resource) noexcept;
  // Waits for the work that holds resources back, if there is any.
  void release_kept(const runtime::Deadline& deadline) noexcept;
  bool failure_was_thrown() const { return failure_was_thrown_; }
  // For queues that have no handle: whether nothing is left to wait for or to report, and the two steps of closing.
  bool is_spent() noexcept;
  void drain(const runtime::Deadline& deadline) noexcept;
  void stop() noexcept;

 private:
  using Lock = std::lock_guard<runtime::QuickLock>;
  struct Room {
    uint64_t slots, kernarg_bytes = 0, kernarg_align = 1;
  };

  // All of these need the lock, and those that wait let go of it meanwhile.
  bool make_room(Room room, Mode mode);
  bool make_room_for(const plan::KernelPlan& plan, Mode mode);
  bool has_room(Room room);
  void retire();
  uint64_t checkpoint();
  runtime::Checkpoints::Record& barrier(runtime::SignalHandle dependency, runtime::SignalHandle completion);
  void publish_barrier(runtime::SignalHandle dependency, runtime::SignalHandle completion);
  void sleep_on(runtime::SignalHandle signal, int64_t value, const runtime::Deadline& deadline, std::string_view what);
  void complete(runtime::SignalHandle signal, int64_t value, Timeout timeout);
  void check_dependencies();
  bool finish_copies();
  void drain_locked(const runtime::Deadline& deadline);
  void stop_locked();
  void report();
  [[noreturn, gnu::cold]] void throw_failure();
  Error with_suspects(const Error& error) const;
  void start_hostcall();
  void finish_kernargs(const plan::KernelPlan& plan, std::byte* block);
  template <class Config>
  uint32_t header_for(const Config& config);
  void publish_steps(const Replay& replay, size_t first, size_t end, uint64_t images);
  void check_kernarg_size(uint64_t bytes) const;

  const std::shared_ptr<runtime::Context> context_;
  const QueueOptions options_;
  const std::shared_ptr<runtime::Health> health_;
  runtime::Checkpoints checkpoints_;
  runtime::KernargRing kernargs_;
  std::unique_ptr<runtime::HostcallService> hostcall_;
  // After what it uses, so that it stops first. Null once stopped, and the ring is gone with it.
  std::unique_ptr<runtime::HardwareQueue> hardware_;
  runtime::PacketRing packets_;
  // For each slot, its kernel or null. Modules outlive the checkpoint that follows their last launch.
  std::vector<const plan::KernelPlan*> in_slot_;

  runtime::QuickLock lock_;
  // A launch that stays below these needs no closer look at the rings.
  runtime::RingPositions limit_;
  uint64_t seen_host_writes_ = runtime::HostWrites::kNothingSeen;
  plan::QueueValues queue_values_;
  std::optional<Error> failure_;
  std::atomic<bool> failure_was_thrown_ = false;
  // How many checkpoints had completed when a wait last timed out.
  std::optional<uint64_t> stuck_at_;
};

constexpr abi::FenceScope fence_for(Scope scope) {
  return scope == Scope::none     ? abi::FenceScope::none
         : scope == Scope::system ? abi::FenceScope::system
                                  : abi::FenceScope::agent;
}

// The first word of a dispatch packet, with `automatic` as agent scope.
template <class Config>
constexpr uint32_t dispatch_header(const Config& config) {
  return abi::make_header(abi::PacketType::dispatch, config.barrier, fence_for(config.acquire),
                          fence_for(config.release)) |
         uint32_t{config.dimensions} << 16;
}
// Adding this turns an agent-scope acquire into a system-scope one.
constexpr uint32_t kWidenAcquire = 1 << abi::kAcquireShift;

template <class Config>
inline uint32_t QueueCore::header_for(const Config& config) {
  const uint32_t header = dispatch_header(config);
  if (config.acquire != Scope::automatic) return header;
  return context_->host_writes.catch_up(seen_host_writes_) ? header + kWidenAcquire : header;
}

template <class Config, class Arguments>
bool QueueCore::launch(const KernelState& kernel, const Config& config, const Arguments& args, Mode mode) {
  const plan::KernelPlan& plan = kernel.plan;
  runtime::check_not_forked();
  require_same_device(kernel, *context_);
  plan::Shape shape = plan::shape_of(plan, config);

  const Lock lock(lock_);
  if (packets_.write_index() >= limit_.packet || kernargs_.head + plan.ring_bytes > limit_.kernarg || health_->failed())
      [[unlikely]] {
    if (!make_room_for(plan, mode)) return false;
  }

  std::byte* const block = kernargs_.at(kernargs_.head);
  plan::pack(plan, config, args, shape, block);
  if (plan.needs_queue || options_.device_kernargs) [[unlikely]]
    finish_kernargs(plan, block);
  kernargs_.head += plan.padded_bytes;

  const uint64_t index = packets_.write_index();
  auto& packet = packets_.slot<abi::DispatchPacket>(index);
  runtime::prefetch_to_write<8 * sizeof packet>(&packet);
  in_slot_[index & packets_.mask()] = &plan;
  plan::write_packet_body(packet, shape, kernel.kernel_object, address_of(block));
  packets_.reserve_up_to(index + 1);
  runtime::PacketRing::publish(packet, header_for(config));
  if (mode != Mode::defer_doorbell) packets_.ring();
  return true;
}

// A registered queue with no handle yet.
std::shared_ptr<QueueCore> make_queue(const std::shared_ptr<runtime::Context>& context, const QueueOptions& options);

}  // namespace aqlet::detail
