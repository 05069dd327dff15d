#include "runtime/queue_core.hpp"

#include <bit>
#include <thread>

#include "runtime/suspects.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

using runtime::Deadline;
using runtime::SignalHandle;

QueueOptions checked(const QueueOptions& options) {
  const auto require = [](std::string_view name, uint32_t value, uint32_t least) {
    if (value < least || !std::has_single_bit(value))
      throw make_error(Errc::invalid_argument,
                       "a queue's {option} is {value}, and must be a power of two of at least {least}",
                       {{"option", name}, {"value", value}, {"least", least}});
  };
  require("slots", options.slots, 64);
  require("kernarg_bytes", options.kernarg_bytes, 4096);
  return options;
}

runtime::MemoryKind kernarg_kind(const QueueOptions& options) {
  return options.device_kernargs ? runtime::MemoryKind::device_kernarg : runtime::MemoryKind::kernarg;
}

}  // namespace

std::shared_ptr<QueueCore> make_queue(const std::shared_ptr<runtime::Context>& context, const QueueOptions& options) {
  runtime::check_not_forked();
  auto queue = runtime::make_guarded<QueueCore>(context, options);
  runtime::register_queue(queue);
  return queue;
}

QueueCore::QueueCore(std::shared_ptr<runtime::Context> context, const QueueOptions& options)
    : context_(std::move(context)),
      options_(checked(options)),
      health_(std::make_shared<runtime::Health>()),
      checkpoints_(*context_),
      kernargs_(runtime::allocate(context_, kernarg_kind(options), options.kernarg_bytes), options.kernarg_bytes),
      hardware_(context_->driver->create_queue(options.slots, *health_)),
      packets_(*hardware_),
      in_slot_(packets_.size()) {
  const abi::AmdQueue& record = packets_.record();
  queue_values_ = {address_of(&record), 0, record.private_aperture_high, record.lds_aperture_high};
}

QueueCore::~QueueCore() { stop(); }

void refuse_foreign(const KernelState& kernel, const runtime::Context& device) {
  throw make_error(Errc::invalid_argument,
                   "kernel '{kernel}' was loaded on another device ({loaded_on}) than this one ({device}); load its "
                   "file on this device too",
                   {{"kernel", kernel.plan.info.name},
                    {"loaded_on", kernel.context->driver->info().name},
                    {"device", device.driver->info().name}});
}

void QueueCore::start_hostcall() {
  if (hostcall_) return;
  hostcall_ = std::make_unique<runtime::HostcallService>(context_, *health_);
  queue_values_.hostcall_buffer = hostcall_->buffer();
}

void QueueCore::finish_kernargs(const plan::KernelPlan& plan, std::byte* block) {
  if (plan.declares(ArgKind::hidden_hostcall_buffer)) start_hostcall();
  plan::write_queue_values(plan, queue_values_, block);
  if (options_.device_kernargs) context_->driver->flush_kernargs(block + plan.block_bytes);
}

plan::QueueValues QueueCore::queue_values() {
  const Lock lock(lock_);
  return queue_values_;
}

// Room in the rings.

// A block that had to skip the ring's tail could otherwise fail for ever, even on an empty ring.
void QueueCore::check_kernarg_size(uint64_t bytes) const {
  if (bytes > kernargs_.size() / 2)
    throw make_error(Errc::limit_exceeded,
                     "a launch needs {size} bytes for its arguments, and this queue allows {limit}; create the queue "
                     "with kernarg_bytes of {needed}",
                     {{"size", bytes}, {"limit", kernargs_.size() / 2}, {"needed", std::bit_ceil(2 * bytes)}});
}

// On success the kernarg ring's head is where the block starts.
bool QueueCore::make_room(Room room, Mode mode) {
  check_kernarg_size(room.kernarg_bytes);
  std::optional<Deadline> deadline;
  for (;;) {
    retire();
    if (health_->failed()) throw_failure();
    if (has_room(room)) return true;
    // Waiting would deadlock unless a checkpoint that frees the room has been published and rung.
    checkpoint();
    packets_.ring_if_owed();
    if (mode == Mode::no_wait) return false;
    if (!deadline) deadline.emplace(options_.timeout);
    sleep_on(checkpoints_.signal(), runtime::Checkpoints::value_after(checkpoints_.retired_count() + 1), *deadline,
             "room in the ring");
  }
}

bool QueueCore::make_room_for(const plan::KernelPlan& plan, Mode mode) {
  return make_room({1, plan.padded_bytes, plan.block_align}, mode);
}

bool QueueCore::has_room(Room room) {
  // A checkpoint every quarter of either ring keeps the producer well ahead of a full one.
  const uint64_t packet_quota = packets_.size() / 4, kernarg_quota = kernargs_.size() / 4;
  if (packets_.write_index() + room.slots > checkpoints_.covered().packet + packet_quota ||
      kernargs_.place(room.kernarg_bytes, room.kernarg_align) + room.kernarg_bytes >
          checkpoints_.covered().kernarg + kernarg_quota)
    checkpoint();

  // An idle ring starts again at its beginning, which is still in the cache.
  if (checkpoints_.retired().packet == packets_.write_index()) {
    kernargs_.head = align_up(kernargs_.head, kernargs_.size());
    checkpoints_.move_idle_kernarg(kernargs_.head);
  }

  const runtime::RingPositions retired = checkpoints_.retired(), covered = checkpoints_.covered();
  const uint64_t packet_end = std::min(retired.packet, packets_.read_index()) + packets_.size() - 1;
  const uint64_t start = kernargs_.place(room.kernarg_bytes, room.kernarg_align);
  const uint64_t kernarg_end = std::min(retired.kernarg + kernargs_.size(), kernargs_.lap_end(start));
  limit_ = {};
  if (packets_.write_index() + room.slots > packet_end || start + room.kernarg_bytes > kernarg_end) return false;
  kernargs_.head = start;
  limit_ = {std::min(packet_end, covered.packet + packet_quota),
            std::min(kernarg_end, covered.kernarg + kernarg_quota)};
  return true;
}

void QueueCore::retire() {
  // A failure names the kernels in flight, so they stay until it has been thrown.
  const uint64_t completed = checkpoints_.completed();
  if (health_->failed()) return;
  health_->name_findings([this](const Error& finding) { return with_suspects(finding); });
  runtime::Kept dropped = checkpoints_.retire(completed);
  health_->retired_index = checkpoints_.retired().packet;
  if (dropped.empty()) return;
  const runtime::Unlocked unlocked(lock_);
  dropped.clear();
}

// Barrier packets.

void QueueCore::publish_barrier(SignalHandle dependency, SignalHandle completion) {
  const uint64_t index = packets_.write_index();
  auto& packet = packets_.slot<abi::BarrierPacket>(index);
  std::memset(&packet.reserved1, 0, sizeof packet - offsetof(abi::BarrierPacket, reserved1));
  packet.dependencies[0] = dependency;
  packet.completion_signal = completion;
  in_slot_[index & packets_.mask()] = nullptr;
  packets_.reserve_up_to(index + 1);
  runtime::PacketRing::publish(
      packet, abi::make_header(abi::PacketType::barrier_and, true, abi::FenceScope::system, abi::FenceScope::system));
}

// Returns the number of a checkpoint that covers all the work so far. The caller rings.
uint64_t QueueCore::checkpoint() {
  if (checkpoints_.covered().packet != packets_.write_index()) {
    checkpoints_.add({packets_.write_index() + 1, kernargs_.head});
    publish_barrier(0, checkpoints_.signal());
  }
  return checkpoints_.issued();
}

// Returns the checkpoint after it, which is to keep the signals until the device has done with them.
runtime::Checkpoints::Record& QueueCore::barrier(SignalHandle dependency, SignalHandle completion) {
  publish_barrier(dependency, completion);
  checkpoint();
  packets_.ring();
  // Whoever is on the other side of a signal may have written memory.
  seen_host_writes_ = runtime::HostWrites::kNothingSeen;
  return *checkpoints_.newest();
}

void QueueCore::signal(const runtime::OneShot& signal) {
  const Lock lock(lock_);
  make_room({1}, Mode::ring);
  barrier(0, *signal).kept.push_back(signal);
}

void QueueCore::after(const runtime::Dependency& dependency) {
  const Lock lock(lock_);
  make_room({1}, Mode::ring);
  barrier(*dependency.signal, 0).dependencies.push_back(dependency);
}

void QueueCore::submit_barrier(SignalHandle dependency, SignalHandle completion) {
  const Lock lock(lock_);
  make_room({1}, Mode::ring);
  publish_barrier(dependency, completion);
  packets_.ring();
}

void QueueCore::copy(runtime::CopyEnd destination, runtime::CopyEnd source, size_t size) {
  const runtime::OneShot ready = context_->take_signal(), done = context_->take_signal();
  const Lock lock(lock_);
  make_room({2}, Mode::ring);
  context_->driver->copy(destination, source, size, *ready, *done);
  publish_barrier(0, *ready);
  barrier(*done, 0).copies.push_back({ready, done});
}

void QueueCore::submit_raw(const abi::PacketSlot& packet) {
  const Lock lock(lock_);
  make_room({1}, Mode::ring);
  const uint64_t index = packets_.write_index();
  auto& slot = packets_.slot<abi::PacketSlot>(index);
  std::memcpy(slot.body, packet.body, sizeof slot.body);
  in_slot_[index & packets_.mask()] = nullptr;
  packets_.reserve_up_to(index + 1);
  runtime::PacketRing::publish(slot, packet.header_and_setup);
  packets_.ring();
}

void QueueCore::ring_doorbell() noexcept {
  const Lock lock(lock_);
  if (!health_->failed()) packets_.ring_if_owed();
}

// Waiting.

void QueueCore::sleep_on(SignalHandle signal, int64_t value, const Deadline& deadline, std::string_view what) {
  check_dependencies();
  if (health_->failed()) throw_failure();
  if (deadline.passed()) {
    stuck_at_ = checkpoints_.completed();
    std::vector<Error> errors = health_->take_findings();
    errors.insert(errors.begin(),
                  with_suspects(make_error(Errc::timeout,
                                           "waited {milliseconds} ms for {what} on {device}, with the read index at "
                                           "{read_index} and the write index at {write_index}",
                                           {{"milliseconds", deadline.milliseconds()},
                                            {"what", what},
                                            {"device", context_->driver->info().name},
                                            {"read_index", packets_.read_index()},
                                            {"write_index", packets_.write_index()}})));
    throw combine(std::move(errors));
  }
  // With every checkpoint retired, only the read index can be lagging, and it has no signal.
  const bool is_lagging = signal == checkpoints_.signal() && !checkpoints_.newest();
  const runtime::Unlocked unlocked(lock_);
  if (is_lagging)
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  else
    context_->driver->wait_signal(signal, value, deadline.slice());
}

void QueueCore::complete(SignalHandle signal, int64_t value, Timeout timeout) {
  const Deadline deadline(timeout ? timeout : options_.timeout);
  while (context_->driver->load_signal(signal) > value) sleep_on(signal, value, deadline, "its work");
  seen_host_writes_ = runtime::HostWrites::kNothingSeen;
  retire();
  report();
}

void QueueCore::wait(Timeout timeout) {
  const Lock lock(lock_);
  if (health_->failed()) throw_failure();
  const uint64_t number = checkpoint();
  packets_.ring_if_owed();
  complete(checkpoints_.signal(), runtime::Checkpoints::value_after(number), timeout);
  // The next launch then finds the ring idle, and rewinds it.
  limit_ = {};
}

void QueueCore::wait_for(SignalHandle signal, Timeout timeout) {
  const Lock lock(lock_);
  complete(signal, 0, timeout);
}

bool QueueCore::idle() {
  const Lock lock(lock_);
  check_dependencies();
  if (health_->failed()) throw_failure();
  const uint64_t number = checkpoint();
  packets_.ring_if_owed();
  if (checkpoints_.completed() < number) return false;
  complete(checkpoints_.signal(), runtime::Checkpoints::value_after(number), {});
  return true;
}

bool QueueCore::has_fired(SignalHandle signal) {
  const Lock lock(lock_);
  if (context_->driver->load_signal(signal) <= 0) {
    complete(signal, 0, {});
    return true;
  }
  check_dependencies();
  if (health_->failed()) throw_failure();
  return false;
}

Progress QueueCore::progress() {
  const Lock lock(lock_);
  return hardware_ ? hardware_->progress() : Progress{};
}

// Errors.

// A queue that waits for an event of a failed one would wait for ever.
void QueueCore::check_dependencies() {
  checkpoints_.for_each([&](const runtime::Checkpoints::Record& record) {
    for (const runtime::Dependency& dependency : record.dependencies)
      if (dependency.source->failed() && context_->driver->load_signal(*dependency.signal) > 0)
        health_->fail(make_error(Errc::queue_error, "this queue waits for an event of a queue that has failed: {cause}",
                                 {{"cause", dependency.source->failure()->what()}}));
  });
}

Error QueueCore::with_suspects(const Error& error) const {
  std::vector<const plan::KernelPlan*> kernels;
  for (uint64_t index = checkpoints_.retired().packet; index < packets_.write_index(); ++index)
    if (const plan::KernelPlan* kernel = in_slot_[index & packets_.mask()]) kernels.push_back(kernel);
  return runtime::name_suspects(error, kernels);
}

void QueueCore::report() {
  if (health_->failed() && !failure_was_thrown_) throw_failure();
  if (std::vector<Error> findings = health_->take_findings(); !findings.empty()) throw combine(std::move(findings));
}

void QueueCore::throw_failure() {
  stop_locked();
  failure_was_thrown_ = true;
  std::vector<Error> errors = health_->take_findings();
  errors.insert(errors.begin(), *failure_);
  throw combine(std::move(errors));
}

// The end of a queue.

// A copy engine is shared, and would be blocked for good behind a signal that this queue never fires.
bool QueueCore::finish_copies() {
  std::vector<runtime::Copy> copies;
  checkpoints_.for_each(
      [&](const auto& record) { copies.insert(copies.end(), record.copies.begin(), record.copies.end()); });
  runtime::Driver& driver = *context_->driver;
  const Deadline deadline(context_->options.drain_timeout);
  for (const runtime::Copy& copy : copies) driver.store_signal(*copy.ready, 0);
  for (const runtime::Copy& copy : copies) {
    while (driver.load_signal(*copy.done) > 0) {
      if (deadline.passed() || driver.is_lost()) return false;
      driver.wait_signal(*copy.done, 0, deadline.slice());
    }
  }
  return true;
}

void QueueCore::stop_locked() {
  if (!hardware_) return;
  health_->fail(make_error(Errc::queue_error, "the queue was stopped, and its work abandoned; create a new one"));
  failure_ = with_suspects(*health_->failure());
  if (const std::string said = hostcall_ ? hostcall_->last_error_text() : ""; !said.empty())
    failure_ = extend(*failure_, "; the device last wrote: {device_text}", {{"device_text", said}});
  hardware_.reset();

  const bool is_quiet = finish_copies();
  auto dropped = std::make_unique<runtime::Kept>(checkpoints_.retire(checkpoints_.issued()));
  // Memory that an engine may still write is better leaked than reused.
  if (!is_quiet) return runtime::keep_for_ever(dropped.release());
  const runtime::Unlocked unlocked(lock_);
  dropped.reset();
}

void QueueCore::stop() noexcept {
  const Lock lock(lock_);
  // Whoever stops a healthy queue need not be told about it.
  if (!health_->failed()) failure_was_thrown_ = true;
  stop_locked();
}

void QueueCore::keep_while_busy(const std::shared_ptr<const void>& resource) noexcept {
  const Lock lock(lock_);
  retire();
  // Once the queue has stopped, nothing of it can touch the resource.
  if (health_->failed()) return stop_locked();
  checkpoint();
  packets_.ring_if_owed();
  if (runtime::Checkpoints::Record* record = checkpoints_.newest()) record->kept.push_back(resource);
}

bool QueueCore::is_spent() noexcept {
  const Lock lock(lock_);
  if (health_->failed()) return failure_was_thrown_;
  checkpoint();
  packets_.ring_if_owed();
  retire();
  return !checkpoints_.newest() && !health_->has_findings();
}

void QueueCore::release_kept(const Deadline& deadline) noexcept {
  const Lock lock(lock_);
  bool keeps = false;
  checkpoints_.for_each([&](const auto& record) { keeps |= !record.kept.empty(); });
  if (keeps) drain_locked(deadline);
  retire();
}

void QueueCore::drain(const Deadline& deadline) noexcept {
  const Lock lock(lock_);
  drain_locked(deadline);
}

// Work that a wait has already given up on, and that has not moved since, is not waited for again.
void QueueCore::drain_locked(const Deadline& deadline) {
  if (health_->failed() || stuck_at_ == checkpoints_.completed()) return;
  const uint64_t number = checkpoint();
  packets_.ring_if_owed();
  while (checkpoints_.completed() < number && !health_->failed() && !deadline.passed()) {
    check_dependencies();
    const runtime::Unlocked unlocked(lock_);
    context_->driver->wait_signal(checkpoints_.signal(), runtime::Checkpoints::value_after(number), deadline.slice());
  }
}

}  // namespace aqlet::detail
