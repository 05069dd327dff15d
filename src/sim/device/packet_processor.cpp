#include "sim/device/packet_processor.hpp"

#include <algorithm>

#include "sim/check/report.hpp"
#include "sim/device/pm4.hpp"
#include "sim/order/copies.hpp"
#include "support/error.hpp"

namespace aqlet::sim {
namespace {

using abi::PacketType;
using abi::QueueStatus;
using std::chrono::nanoseconds;

constexpr size_t kMostOverlapped = 16;
// Long enough for a host that trusts the signal to look at the results too soon.
constexpr std::chrono::milliseconds kEarlySignalLead{100};

template <class Packet>
Packet view_as(const abi::PacketSlot& slot) {
  return load_unaligned<Packet>(&slot);
}

bool meets(abi::SignalCondition condition, int64_t value, int64_t reference) {
  switch (condition) {
    case abi::SignalCondition::equal: return value == reference;
    case abi::SignalCondition::not_equal: return value != reference;
    case abi::SignalCondition::less: return value < reference;
    default: return value >= reference;
  }
}

// The memory is pinned. Null if there is no signal there.
abi::AmdSignal* signal_at(uint64_t address, const MemoryView& memory) {
  if (address % alignof(abi::AmdSignal) != 0) return nullptr;
  return reinterpret_cast<abi::AmdSignal*>(memory.mapped(address, sizeof(abi::AmdSignal)));
}

}  // namespace

PacketProcessor::PacketProcessor(Hardware& hardware, const QueueOptions& options, std::function<void()> recruit)
    : hardware_(hardware),
      options_(options),
      listener_(*options.listener),
      ring_(pointer_to<abi::PacketSlot>(options.queue->ring)),
      slots_(options.queue->slots),
      recruit_(std::move(recruit)),
      read_index_(std::atomic_ref(options.queue->read_index).load()),
      timeline_(hardware.order, hardware.options.index, *options.queue) {}

Activity PacketProcessor::serve(Core& core) {
  Activity activity;
  std::unique_lock lock(mutex_);
  if (has_stopped() || failing_) return activity;
  try {
    fetch(core, activity);
    if (running_.empty()) return activity;
    run_turn(lock, core, activity);
    settle(core);
  } catch (const std::bad_alloc&) {
    if (stopped_) return activity;
    listener_.finding(make_error(Errc::out_of_memory, "the software GPU has run out of host memory"));
    abandon();
    listener_.stopped(QueueStatus::bad_lds_size);
  }
  return activity;
}

// A queue follows its GPU, at the first look after the GPU has stopped.
bool PacketProcessor::has_stopped() {
  const Hardware::State state = hardware_.state;
  if (stopped_ || state == Hardware::State::running) return stopped_;
  abandon();
  if (state == Hardware::State::reset) listener_.gpu_reset();
  return true;
}

void PacketProcessor::fetch(Core& core, Activity& activity) {
  std::atomic_ref doorbell(*options_.doorbell);
  if (doorbell.load() != kDoorbellIdle) {
    rung_until_ = std::max(rung_until_, doorbell.exchange(kDoorbellIdle) + 1);
    is_awake_ = true;
  }
  activity.needs_polling = !options_.wakes;
  const auto waits_to_start = [](const auto& dispatch) { return !dispatch->has_started(); };
  if (!is_awake_ || suspended_ || std::any_of(running_.begin(), running_.end(), waits_to_start)) return;

  // The producer writes to this line for every packet, so it is read only when the doorbell has been caught up with.
  const uint64_t end = read_index_ < rung_until_ ? rung_until_ : std::atomic_ref(options_.queue->write_index).load();
  while (read_index_ < end && running_.size() < kMostOverlapped) {
    abi::PacketSlot& slot = ring_[read_index_ & (slots_ - 1)];
    // Acquire: pairs with the producer's release of this word, after the body and the kernargs.
    const uint32_t header = std::atomic_ref(slot.header_and_setup).load(std::memory_order_acquire);
    if (abi::type_of(header) == PacketType::invalid) break;
    const bool waits = abi::has_barrier_bit(header) && !running_.empty();
    if (waits && (hardware_.fault != Fault::ignored_barrier_bit || abi::type_of(header) != PacketType::dispatch))
      return;
    const Outcome outcome = take(abi::PacketSlot(slot), core);
    if (outcome == Outcome::refused || has_stopped()) return;
    if (outcome == Outcome::blocked) break;
    activity.advanced = true;
  }
  is_awake_ = read_index_ < rung_until_ || !running_.empty() || activity.advanced;
  activity.needs_polling |= is_awake_;
}

void PacketProcessor::free_slot() {
  const auto invalid = static_cast<uint32_t>(PacketType::invalid);
  std::atomic_ref(ring_[read_index_ & (slots_ - 1)].header_and_setup).store(invalid, std::memory_order_relaxed);
  // Release: pairs with a producer's acquire of the index, before it writes to the slot again.
  std::atomic_ref(options_.queue->read_index).store(++read_index_, std::memory_order_release);
  satisfied_ = 0;
}

PacketProcessor::Outcome PacketProcessor::take(const abi::PacketSlot& slot, Core& core) {
  const uint32_t header = slot.header_and_setup;
  if (std::max(abi::acquire_of(header), abi::release_of(header)) > abi::FenceScope::system)
    return refuse(QueueStatus::bad_packet);
  switch (abi::type_of(header)) {
    case PacketType::dispatch: return take_dispatch(slot, core);
    case PacketType::barrier_and:
    case PacketType::barrier_or: return take_barrier(slot, core);
    case PacketType::vendor: return take_vendor(slot, core);
    default: return refuse(QueueStatus::bad_packet);
  }
}

// The dispatches before a bad packet still complete.
PacketProcessor::Outcome PacketProcessor::refuse(QueueStatus status, const std::optional<Error>& finding) {
  if (!running_.empty()) return Outcome::blocked;
  if (finding) listener_.finding(*finding);
  abandon();
  listener_.stopped(status);
  return Outcome::refused;
}

// For a packet that is complete as soon as it is taken.
PacketProcessor::Outcome PacketProcessor::retire(const abi::PacketSlot& slot, Core& core) {
  const auto packet = view_as<abi::DispatchPacket>(slot);
  const uint64_t index = read_index_;
  std::shared_ptr<PacketPlace> place = timeline_.start(index, packet.header);
  if (stands_at_copy()) check_copy(place.get(), core);
  free_slot();
  if (packet.completion_signal == 0 && !options_.record && !place) return Outcome::taken;
  Launch launch;
  launch.place = std::move(place);
  launch.packet = packet;
  launch.packet_index = index;
  if (abi::type_of(packet.header) == PacketType::dispatch) {
    launch.kernel = kernel_at(packet.kernel_object);
    launch.kernarg = packet.kernarg_address;
  }
  complete(launch, device_time(), core);
  return Outcome::taken;
}

void PacketProcessor::note_copy(const QueuedCopy& copy) {
  const std::lock_guard lock(mutex_);
  if (needs_order(hardware_.options.checks)) copies_.push_back(copy);
}

void PacketProcessor::check_copy(const PacketPlace* place, Core& core) {
  const QueuedCopy copy = copies_.front();
  copies_.pop_front();
  const std::optional<Conflict> conflict = place ? enter_copy(copy, *place) : std::nullopt;
  if (conflict && hardware_.options.checks.has(to_string(code_of(conflict->lack))))
    listener_.finding(describe_copy(*conflict, options_.queue->id, copy.index, hardware_.order, core.memory));
}

const std::shared_ptr<const LoadedKernel>& PacketProcessor::kernel_at(uint64_t address) {
  const uint64_t generation = hardware_.code.generation();
  if (last_kernel_.address != address || last_kernel_.generation != generation)
    last_kernel_ = {address, generation, hardware_.code.kernel_at(address)};
  return last_kernel_.kernel;
}

PacketProcessor::Outcome PacketProcessor::take_dispatch(const abi::PacketSlot& slot, Core& core) {
  const std::shared_ptr<const LoadedKernel>& kernel = kernel_at(view_as<abi::DispatchPacket>(slot).kernel_object);
  // The runtime's own kernels are spared, or it could not even load the code under test.
  const Fault fault = kernel ? hardware_.fault : Fault::none;
  if (fault == Fault::reset && kernel->info.name == std::string_view(hardware_.options.fault).substr(kResetAt.size())) {
    hardware_.stop(Hardware::State::reset);
    return Outcome::taken;
  }
  const bool wraps = read_index_ != 0 && (read_index_ & (slots_ - 1)) == 0;
  const bool is_lost =
      (wraps && fault == Fault::skipped_packet_at_ring_wrap) ||
      (fault == Fault::ignored_barrier_release && abi::release_of(slot.header_and_setup) == abi::FenceScope::none);
  if ((kernel && hardware_.options.retire_only) || is_lost) return retire(slot, core);

  Launch launch;
  launch.packet = view_as<abi::DispatchPacket>(slot);
  launch.packet_index = read_index_;
  launch.memory.queue = address_of(options_.queue);
  launch.fault = fault;
  launch.kernel = kernel;
  const auto refusal = [&] {
    const MemoryView::Pin pin(core.memory);
    return prepare_launch(launch, hardware_, core.memory);
  }();
  if (refusal) return refuse(*refusal);
  if (const std::optional<Error> finding = find_wrapping_ids(launch))
    return refuse(QueueStatus::bad_dimensions, finding);
  const uint32_t private_size = launch.packet.private_segment_size;
  if (private_size != 0 && !listener_.scratch_ready(private_size, launch.isa().lanes)) return Outcome::blocked;

  launch.place = timeline_.start(read_index_, launch.packet.header);
  free_slot();
  Dispatch& dispatch = **running_.insert(running_.begin(), std::make_unique<Dispatch>(std::move(launch), hardware_));
  if (fault == Fault::none) return Outcome::taken;
  {
    const MemoryView::Pin pin(core.memory);
    tamperer_.apply(dispatch, core.memory);
  }
  if (fault == Fault::early_completion_signal && dispatch.launch().packet.completion_signal != 0) {
    dispatch.hold_until(device_time() + kEarlySignalLead);
    signal(dispatch.launch().packet.completion_signal, dispatch.start_time(), core);
  }
  return Outcome::taken;
}

// A null dependency is satisfied for a barrier-AND, and never for a barrier-OR.
PacketProcessor::Outcome PacketProcessor::take_barrier(const abi::PacketSlot& slot, Core& core) {
  const auto packet = view_as<abi::BarrierPacket>(slot);
  const bool needs_all = abi::type_of(packet.header) == PacketType::barrier_and;
  const size_t count = std::size(packet.dependencies);
  for (size_t i = 0; i < count && !stopped_; ++i) {
    const uint64_t dependency = packet.dependencies[i];
    if (has_lane(satisfied_, i)) continue;
    if (dependency == 0 ? !needs_all : value_of_signal(dependency, core) != 0) continue;
    satisfied_ |= 1U << i;
    // A copy stands in for an engine's, and follows nothing else that the host knows.
    if (dependency != 0 && !stands_at_copy()) timeline_.depend_on(dependency, 0);
  }
  if (stopped_) return Outcome::refused;
  const bool is_open = needs_all ? satisfied_ == low_bits(count) : satisfied_ != 0;
  return is_open || hardware_.fault == Fault::ignored_barrier_dependency ? retire(slot, core) : Outcome::blocked;
}

PacketProcessor::Outcome PacketProcessor::take_vendor(const abi::PacketSlot& slot, Core& core) {
  const auto packet = view_as<abi::VendorPacket>(slot);
  if (packet.format != abi::VendorFormat::barrier_value) {
    const std::optional<Error> finding = find_unsupported_vendor_work(slot, core.memory);
    return finding ? refuse(QueueStatus::bad_packet, finding) : retire(slot, core);
  }
  if (packet.condition > abi::SignalCondition::greater_or_equal) return refuse(QueueStatus::bad_packet);
  if (packet.signal == 0 || hardware_.fault == Fault::ignored_barrier_dependency) return retire(slot, core);
  const std::optional<int64_t> value = value_of_signal(packet.signal, core);
  if (!value) return Outcome::refused;
  if (!meets(packet.condition, *value & packet.mask, packet.value)) return Outcome::blocked;
  timeline_.depend_on(packet.signal, *value);
  return retire(slot, core);
}

void PacketProcessor::run_turn(std::unique_lock<std::mutex>& lock, Core& core, Activity& activity) {
  const auto has_work = [&](const auto& dispatch) { return dispatch->has_work(pool_); };
  const auto chosen = std::find_if(running_.begin(), running_.end(), has_work);
  if (stopped_ || chosen == running_.end()) {
    activity.needs_polling = true;
    return;
  }
  Dispatch& dispatch = **chosen;
  std::rotate(chosen, chosen + 1, running_.end());
  Turn turn = dispatch.take_turn(pool_);
  const bool wants_help = dispatch.is_long() && std::any_of(running_.begin(), running_.end(), has_work);

  ++turns_;
  lock.unlock();
  std::exception_ptr failure;
  try {
    if (wants_help) recruit_();
    dispatch.run_slice(turn, core);
  } catch (const std::bad_alloc&) {
    failure = std::current_exception();
  }
  lock.lock();
  if (--turns_ == 0) turns_ended_.notify_all();
  if (failure) std::rethrow_exception(failure);
  if (has_stopped()) return;

  activity.ran = true;
  activity.executed = turn.executed;
  activity.worked = turn.pause != WorkGroup::Pause::sleeping || turn.finished_any;
  if (turn.pause == WorkGroup::Pause::interrupting) listener_.wave_interrupt();
  dispatch.end_turn(std::move(turn), pool_);
  activity.continues = activity.worked && !dispatch.has_finished();
}

void PacketProcessor::settle(Core& core) {
  for (size_t i = 0; !has_stopped() && i < running_.size();) {
    const Dispatch& dispatch = *running_[i];
    failing_ |= dispatch.has_failed();
    // The host hears of a failure only when nothing is running any more.
    if (dispatch.has_failed() && turns_ == 0) {
      deliver_findings(dispatch, core);
      stop(Halt(dispatch.findings().cause()));
    } else if (dispatch.has_finished() && !dispatch.has_failed()) {
      const std::unique_ptr<Dispatch> finished = std::move(running_[i]);
      running_.erase(running_.begin() + i);
      deliver_findings(*finished, core);
      publish_progress();
      complete(finished->launch(), finished->start_time(), core);
    } else {
      ++i;
    }
  }
  publish_progress();
  // A kernel that needed many groups at once should not keep their memory for ever.
  if (running_.empty() && pool_.spare.size() > hardware_.options.threads) pool_.spare.resize(hardware_.options.threads);
}

void PacketProcessor::publish_progress() {
  const auto older = [](const auto& a, const auto& b) { return a->launch().packet_index < b->launch().packet_index; };
  const auto oldest = std::min_element(running_.begin(), running_.end(), older);
  const Progress now = stopped_ || oldest == running_.end() ? Progress{} : (*oldest)->progress();
  // Only this thread writes it.
  if (now.groups_done == progress_.groups_done && now.groups_total == progress_.groups_total) return;
  const std::lock_guard lock(progress_mutex_);
  progress_ = now;
}

Progress PacketProcessor::progress() const {
  const std::lock_guard lock(progress_mutex_);
  return progress_;
}

bool PacketProcessor::is_idle() {
  const std::lock_guard lock(mutex_);
  return stopped_ || (running_.empty() && read_index_ >= std::atomic_ref(options_.queue->write_index).load());
}

void PacketProcessor::deliver_findings(const Dispatch& dispatch, Core& core) {
  for (const Finding& finding : dispatch.findings().sorted()) {
    const Error error = [&] {
      const MemoryView::Pin pin(core.memory);
      return Report::write(finding, core.memory);
    }();
    listener_.finding(error);
  }
}

void PacketProcessor::complete(const Launch& launch, nanoseconds start_time, Core& core) {
  if (options_.record) {
    const std::vector<std::byte> kernarg = [&] {
      const MemoryView::Pin pin(core.memory);
      return read_kernarg(launch, core.memory);
    }();
    listener_.completed({.index = launch.packet_index,
                         .packet = load_unaligned<abi::PacketSlot>(&launch.packet),
                         .kernel = launch.kernel ? launch.kernel->info.name : "",
                         .kernarg = kernarg,
                         .start_time = static_cast<uint64_t>(start_time.count()),
                         .end_time = static_cast<uint64_t>(device_time().count())});
  }
  if (launch.place) timeline_.finish(*launch.place, launch.packet.header, launch.packet.completion_signal);
  if (launch.packet.completion_signal == 0 || launch.fault == Fault::early_completion_signal) return;
  signal(launch.packet.completion_signal, start_time, core, launch.fault == Fault::repeated_completion_signal ? 2 : 1);
}

void PacketProcessor::signal(uint64_t address, nanoseconds start_time, Core& core, int64_t decrement) {
  std::optional<MemoryView::Pin> pin(std::in_place, core.memory);
  abi::AmdSignal* const record = signal_at(address, core.memory);
  if (!record) {
    pin.reset();
    return stop({Halt::Cause::memory, address, true});
  }
  if (std::atomic_ref(options_.queue->properties).load(std::memory_order_relaxed) & abi::AmdQueue::kProfiling) {
    record->start_time = start_time.count();
    record->end_time = device_time().count();
  }
  // The host may destroy the signal as soon as its value changes.
  const bool interrupts = record->event_mailbox != 0;
  const uint32_t event = record->event_id;
  std::atomic_ref(record->value).fetch_sub(decrement);
  pin.reset();
  if (interrupts) listener_.interrupt(event);
}

// Stops the queue if there is no such signal.
std::optional<int64_t> PacketProcessor::value_of_signal(uint64_t address, Core& core) {
  {
    const MemoryView::Pin pin(core.memory);
    if (abi::AmdSignal* const record = signal_at(address, core.memory)) return std::atomic_ref(record->value).load();
  }
  stop({Halt::Cause::memory, address, false});
  return std::nullopt;
}

void PacketProcessor::stop(const Halt& cause) {
  abandon();
  const bool is_illegal = cause.cause == Halt::Cause::unsupported || cause.cause == Halt::Cause::registers;
  if (cause.is_memory_fault())
    listener_.memory_fault(cause.address, cause.is_write);
  else
    listener_.stopped(is_illegal ? QueueStatus::illegal_instruction : QueueStatus::trap);
}

// Dispatches stay for as long as a thread may be running them.
void PacketProcessor::abandon() {
  stopped_ = true;
  timeline_.close();
  if (turns_ == 0) running_.clear();
  pool_ = {};
  publish_progress();
}

void PacketProcessor::close() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  turns_ended_.wait(lock, [&] { return turns_ == 0; });
  abandon();
}

}  // namespace aqlet::sim
