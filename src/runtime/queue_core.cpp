#include "runtime/queue_core.hpp"

#include <bit>

#include "runtime/recording/replay.hpp"
#include "support/error.hpp"

namespace aqlet::detail {
namespace {

using runtime::Asker;
using runtime::Deadline;
using runtime::SignalHandle;
using runtime::WaitEnd;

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

}  // namespace

QueueCore::QueueCore(std::shared_ptr<runtime::Context> context, const QueueOptions& options)
    : context_(std::move(context)),
      timeout_(checked(options).timeout),
      health_(std::make_shared<runtime::Health>()),
      services_(context_, *health_),
      hardware_(context_->driver->create_queue(options.slots, *health_)),
      submitter_(quick, context_, options, *hardware_, services_),
      errors_(lock_, *health_, submitter_, services_, context_->driver->info()),
      waiter_(lock_, *context_->driver, submitter_, errors_),
      space_(submitter_, errors_, waiter_, timeout_),
      replayer_(submitter_, space_, errors_, services_) {
  quick.core = this, quick.device = context_.get();
  quick.has_failed = &health_->failed_flag();
  health_->set_busy_test([this] {
    const Lock lock(lock_);
    errors_.retire();
    return !is_finished();
  });
}

QueueCore::~QueueCore() {
  health_->end();
  stop();
}

bool QueueCore::is_finished() const {
  return submitter_.checkpoints.retired().packet == submitter_.packets.write_index();
}

// Submitting.

bool QueueCore::launch_slowly(const KernelState& kernel, const Launch& config, const ArgSource& args, Mode mode) {
  runtime::check_not_forked();
  require_same_device(kernel, *context_);
  const plan::KernelPlan& plan = kernel.plan;
  const plan::Shape shape = plan::shape_of(plan, config);

  const Lock lock(lock_);
  runtime::RingSpace::Claim claim(space_);
  if (!kernel.is_simple || !space_.is_ample(plan.padded_bytes) || health_->failed()) {
    const runtime::Room room{kernel.prints ? 1 + runtime::kPacketsPerHostStep : 1, plan.padded_bytes, plan.block_align};
    if (!space_.make_room(claim, room, mode != Mode::no_wait)) return false;
  }
  submitter_.dispatch(kernel, config, args, shape);
  if (kernel.prints) replayer_.print_after(kernel);
  if (mode != Mode::defer_doorbell) submitter_.packets.ring();
  return true;
}

bool QueueCore::replay(const Replay& replay, Mode mode) {
  if (replay.recording.operations.empty()) return true;
  require_same_device(*Access::state(replay.recording.operations.front().kernel), *context_);
  const Lock lock(lock_);
  return replayer_.replay(replay, mode != Mode::no_wait);
}

void QueueCore::ring_doorbell() noexcept {
  const Lock lock(lock_);
  if (!health_->failed()) submitter_.packets.ring_if_owed();
}

template <class Write>
void QueueCore::submit_barriers(uint64_t count, Write&& write) {
  std::vector<runtime::SignalUse> finished;
  const Lock lock(lock_);
  // One more, for a fence after raw packets.
  space_.make_room({count + 1});
  submitter_.checkpoints.reserve();
  finished = errors_.take_finished();
  write(submitter_.packets.write_index());
  submitter_.packets.ring();
}

// The engine gets the copy only when the queue has reached it. One that waited in the engine could not be withdrawn
// after a failure, and would hold up the copies of every other queue.
void QueueCore::copy(runtime::CopyEnd destination, runtime::CopyEnd source, size_t size) {
  const auto step = [&driver = *context_->driver, destination, source, size] {
    driver.copy(destination, source, size);
  };
  submit_barriers(runtime::kPacketsPerHostStep, [&](uint64_t index) {
    hardware_->note_copy(index + 1, destination.address, source.address, size);
    errors_.add({index + 1, submitter_.host_step(step)});
  });
}

uint64_t QueueCore::mark(const runtime::SharedSignal& signal) {
  uint64_t end = 0;
  submit_barriers(1, [&](uint64_t index) {
    errors_.add({index, signal});
    submitter_.fire(*signal);
    end = index + 1;
  });
  return end;
}

void QueueCore::after(const EventState& event) {
  submit_barriers(1, [&](uint64_t index) {
    errors_.add({index, event.signal, event.queue->weak_from_this(), event.queue->health()});
    submitter_.wait_for(*event.signal);
  });
}

void QueueCore::wait_for_foreign(SignalHandle signal) {
  submit_barriers(1, [&](uint64_t) { submitter_.wait_for(signal); });
}

uint64_t QueueCore::fire_foreign(SignalHandle signal) {
  uint64_t end = 0;
  submit_barriers(2, [&](uint64_t index) {
    submitter_.checkpoint();
    submitter_.fire_foreign(signal);
    end = index;
  });
  return end;
}

void QueueCore::submit_raw(const abi::PacketSlot& packet) {
  submit_barriers(1, [&](uint64_t) { submitter_.raw(packet); });
}

uint64_t QueueCore::record_address() { return address_of(&submitter_.packets.record()); }

// Waiting.

WaitEnd QueueCore::wait_for_all(const Deadline& deadline) {
  if (health_->failed()) return WaitEnd::failed;
  const WaitEnd end = waiter_.wait(deadline, submitter_.fence());
  // The next launch then finds the ring idle, and rewinds it.
  space_.look_again();
  return end;
}

// Before an error is thrown, nothing of a failed queue touches memory any more, and what it kept is free.
bool QueueCore::end_wait(WaitEnd end, const Deadline& deadline, Asker asker, OnTimeout on_timeout) {
  if (end == WaitEnd::timed_out) {
    if (on_timeout == OnTimeout::fail) waiter_.time_out(deadline, "its work", asker);
    return false;
  }
  {
    std::vector<runtime::SignalUse> finished = errors_.take_finished();
    const runtime::Unlocked unlocked(lock_);
    finished.clear();
    if (health_->failed()) stop();
    context_->gpu->reclaimer.collect();
  }
  if (end == WaitEnd::failed) errors_.throw_failure();
  errors_.report(asker);
  return true;
}

bool QueueCore::wait(Timeout timeout, OnTimeout on_timeout) {
  const Deadline deadline(timeout ? timeout : timeout_);
  const Lock lock(lock_);
  return end_wait(wait_for_all(deadline), deadline, Asker::owner, on_timeout);
}

bool QueueCore::wait(const EventState& event, Timeout timeout, OnTimeout on_timeout) {
  const Deadline deadline(timeout ? timeout : timeout_);
  const Lock lock(lock_);
  const WaitEnd end = waiter_.wait(deadline, {{*event.signal, 0}, event.end});
  return end_wait(end, deadline, Asker::event, on_timeout);
}

// The fence comes only when the work has finished, so that asking changes nothing about which launches may overlap.
bool QueueCore::idle() {
  const Deadline deadline(timeout_);
  const Lock lock(lock_);
  errors_.update();
  if (!health_->failed()) {
    submitter_.cover_raw_packets();
    submitter_.packets.ring_if_owed();
    if (!is_finished()) return false;
  }
  return end_wait(wait_for_all(deadline), deadline, Asker::owner, OnTimeout::fail);
}

std::vector<Error> QueueCore::wait_as_bystander(const std::optional<Deadline>& shared_deadline) {
  const Deadline deadline = shared_deadline.value_or(Deadline(timeout_));
  Lock lock(lock_);
  if (wait_for_all(deadline) == WaitEnd::timed_out) waiter_.time_out(deadline, "its work", Asker::bystander);
  errors_.retire();
  lock.unlock();
  if (health_->failed()) stop();
  return health_->errors_for(Asker::bystander);
}

Progress QueueCore::progress() {
  const Lock lock(lock_);
  return hardware_ ? hardware_->progress() : Progress{};
}

void QueueCore::update() {
  const Lock lock(lock_);
  errors_.update();
}

void QueueCore::throw_if_failed() {
  if (!health_->failed()) return;
  const Lock lock(lock_);
  errors_.throw_failure();
}

// The end of resources, and of the queue.

std::optional<uint64_t> QueueCore::unfinished_work() noexcept {
  const Lock lock(lock_);
  errors_.retire();
  if (is_finished() || is_stopped_) return std::nullopt;
  if (health_->failed()) return submitter_.packets.write_index();
  try {
    submitter_.checkpoints.reserve();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the resource then waits for later work too.
  }
  submitter_.checkpoint();
  submitter_.packets.ring_if_owed();
  return submitter_.packets.write_index();
}

std::optional<uint64_t> QueueCore::fence_unfinished_work() noexcept {
  {
    const Lock lock(lock_);
    if (!health_->failed()) submitter_.fence();
  }
  return unfinished_work();
}

void QueueCore::note_fences_seen() noexcept {
  context_->driver->note_waited(submitter_.fence_signal(), runtime::Watcher::program);
}

uint64_t QueueCore::finished_up_to() noexcept {
  Lock lock(lock_);
  errors_.update();
  if (!health_->failed()) return submitter_.checkpoints.retired().packet;
  lock.unlock();
  stop();
  return UINT64_MAX;
}

// Work that a wait has already given up on, and that has not moved since, is not waited for again.
std::optional<Error> QueueCore::drain(const Deadline& deadline) noexcept {
  const Lock lock(lock_);
  errors_.retire();
  if (waiter_.is_stuck() || wait_for_all(deadline) != WaitEnd::timed_out) return std::nullopt;
  return extend(errors_.timeout(deadline, "the work of a dropped queue"), "; that work is abandoned");
}

void QueueCore::abort() noexcept {
  health_->abort();
  stop();
}

void QueueCore::stop() noexcept {
  std::call_once(stopped_, [this] {
    Lock lock(lock_);
    // The failure names its kernels now, while their modules are still kept.
    errors_.retire();
    errors_.forget_kernels();
    std::unique_ptr<runtime::HardwareQueue> hardware = std::move(hardware_);
    lock.unlock();
    // Outside the lock: a driver's thread that this waits for may be asking whether the queue is busy.
    hardware.reset();
    services_.host_steps().stop();
    lock.lock();
    is_stopped_ = true;
  });
}

}  // namespace aqlet::detail
