#include "sim/device/dispatch.hpp"

#include <algorithm>

#include "abi/occupancy.hpp"
#include "sim/check/statement.hpp"

namespace aqlet::sim {
namespace {

using Pause = WorkGroup::Pause;

// In instructions: some tenths of a millisecond.
constexpr uint32_t kSlice = 1 << 14;
// A group that runs this long may be waiting for one that has not started, so that one is given room.
constexpr uint32_t kPatience = 16;
constexpr uint32_t kSlicesAfterHalt = 256;
// Private memory can be 8 MiB for each wave.
constexpr uint64_t kResidentScratch = uint64_t{512} << 20;

bool fits_in_registers(const Launch& launch, const abi::Processor& processor) {
  const uint32_t simds = abi::simds_per_unit(processor, launch.descriptor.wgp_mode(processor));
  const uint32_t per_simd = abi::waves_by_vgprs(processor, launch.isa().lanes, launch.descriptor.vgprs(processor));
  return launch.waves_per_group() <= simds * per_simd;
}

// Some of AMD's hand-written kernels have no accumulation registers, and run on past an offset that is too low.
uint32_t aliased_vgprs(const Launch& launch, const abi::Processor& processor) {
  if (!processor.has(abi::kUnifiedAgprs) || !launch.kernel || launch.kernel->info.agpr_count != 0) return 0;
  const RegisterCounts& granted = launch.code.registers;
  return std::clamp(launch.kernel->info.vgpr_count, granted.vgprs, std::min(granted.vgprs + granted.agprs, kVgprs)) -
         granted.vgprs;
}

void set_segment_sizes(Launch& launch, const abi::Processor& processor) {
  const abi::DispatchPacket& packet = launch.packet;
  launch.lds_size =
      launch.fault == Fault::dropped_dynamic_lds ? launch.descriptor.static_lds : packet.group_segment_size;
  launch.lds_size = std::min(launch.lds_size, processor.max_lds);
  launch.private_size = align_up(packet.private_segment_size, 4);
  if (!launch.exact_bounds) {
    launch.lds_size = round_up(launch.lds_size, processor.lds_granule);
    launch.private_size = align_up(launch.private_size, 16);
  }

  const uint32_t stated = launch.descriptor.kernarg_size;
  launch.kernarg = launch.memory.kernarg = packet.kernarg_address;
  // Compilers widen their loads of the last arguments.
  launch.memory.kernarg_size = align_up(stated || !launch.kernel ? stated : launch.kernel->info.kernarg_size, 16);
}

void choose_treatment(Launch& launch, const Hardware& hardware) {
  using Treatment = Supervisor::Treatment;
  Supervisor* const supervisor = hardware.options.supervisor;
  const Treatment treatment =
      supervisor ? supervisor->treatment_of(launch.kernel ? launch.kernel->info.name : "") : Treatment::strict;
  launch.is_runtime = is_runtime_kernel(launch.kernel.get());
  launch.is_skipped = launch.memory.is_loose = treatment == Treatment::skipped;
  launch.exact_bounds = hardware.exact_bounds && !launch.is_skipped;
  // Without the bounds checker, nobody would report the access that is dropped.
  launch.lenient = treatment == Treatment::lenient && launch.exact_bounds ? supervisor : nullptr;
}

uint64_t count_groups(const Triple& groups) {
  uint64_t total = 0;
  constexpr uint64_t kNeverReached = UINT64_MAX / 2;
  const bool overflows = __builtin_mul_overflow(uint64_t{groups[0]} * groups[1], groups[2], &total);
  return overflows ? kNeverReached : std::min(total, kNeverReached);
}

uint32_t most_resident_groups(const Launch& launch, const abi::Processor& processor) {
  const uint64_t by_lds =
      uint64_t{kComputeUnits} * abi::groups_by_lds(processor, launch.descriptor.wgp_mode(processor), launch.lds_size);
  const uint64_t scratch = uint64_t{launch.private_size} * kMaxLanes * launch.waves_per_group();
  return std::min({by_lds, kResidentScratch / (scratch + 1), uint64_t{most_resident_waves(processor)}});
}

}  // namespace

std::optional<abi::QueueStatus> prepare_launch(Launch& launch, Hardware& hardware, const MemoryView& memory) {
  using Status = abi::QueueStatus;
  const abi::DispatchPacket& packet = launch.packet;
  const abi::Processor& processor = hardware.processor;
  if (packet.setup % 4 == 0) return Status::bad_dimensions;
  const uint64_t items = uint64_t{packet.workgroup[0]} * packet.workgroup[1] * packet.workgroup[2];
  if (items == 0 || items > abi::kMaxBlockSize) return Status::bad_group_size;
  if (packet.group_segment_size > processor.max_lds && launch.fault != Fault::unchecked_lds_limit)
    return Status::bad_lds_size;

  const std::byte* const descriptor = memory.mapped(packet.kernel_object, sizeof launch.descriptor);
  if (!descriptor || packet.kernel_object % 64 != 0) return Status::bad_code;
  std::memcpy(&launch.descriptor, descriptor, sizeof launch.descriptor);
  const uint32_t wave_size = launch.descriptor.wave_size();
  if (wave_size < processor.wave_size || launch.descriptor.entry_offset % 4 != 0) return Status::bad_code;
  choose_treatment(launch, hardware);
  launch.code = {&hardware.decoder_for(wave_size, launch.kernel.get()), ++hardware.dispatches,
                 hardware.code.generation(), granted_registers(launch.descriptor, processor, launch.exact_bounds)};
  launch.code.aliased_vgprs = aliased_vgprs(launch, processor);
  if (!fits_in_registers(launch, processor)) return Status::too_many_registers;
  // ROCr calls this status an invalid allocation.
  if (packet.private_segment_size > processor.per_lane(processor.max_private, wave_size)) return Status::bad_lds_size;

  launch.deadline = hardware.options.deadline;
  set_segment_sizes(launch, processor);
  for (unsigned axis = 0; axis < 3; ++axis)
    launch.groups[axis] = launch.fault == Fault::dropped_partial_groups
                              ? packet.grid[axis] / packet.workgroup[axis]
                              : ceil_div(packet.grid[axis], packet.workgroup[axis]);
  launch.loaded_code = &hardware.code;
  launch.unwritten = &hardware.memory.unwritten();
  launch.checks = hardware.options.checks;
  launch.record = std::make_shared<const LaunchRecord>(launch, memory);
  return std::nullopt;
}

std::optional<Error> find_wrapping_ids(const Launch& launch) {
  // One more than ROCr states as the limit. HIP offers this many, and the last ID still fits.
  constexpr uint32_t kIds = 1 << 16;
  const unsigned axis = launch.groups[1] > kIds ? 1 : 2;
  if (launch.groups[axis] <= kIds || !launch.isa().has(abi::kGroupIdsInTtmps)) return std::nullopt;
  Statement statement;
  statement.say_kernel("", *launch.record);
  statement.say(
      " was launched with {groups} groups on axis {axis}, where the IDs of {target} repeat after {limit}; use fewer, "
      "or "
      "put the long axis on x; in ",
      {{"groups", launch.groups[axis]},
       {"axis", axis == 1 ? "y" : "z"},
       {"limit", kIds},
       {"target", launch.isa().processor->name}});
  statement.say_launch("", *launch.record);
  return statement.finish(Errc::grid_limit);
}

Dispatch::Dispatch(Launch launch, const Hardware& hardware)
    : launch_(std::move(launch)),
      start_time_(device_time()),
      checkers_(hardware.checkers),
      reporters_(start_checking(checkers_, launch_, findings_)),
      total_groups_(count_groups(launch_.groups)),
      most_resident_(most_resident_groups(launch_, hardware.processor)) {
  const uint64_t packet = address_of(&launch_.packet);
  launch_.memory.packet = {packet, packet + sizeof launch_.packet, reinterpret_cast<std::byte*>(&launch_.packet)};
  if (launch_.exact_bounds && !launch_.lenient) launch_.memory.gate = &gate_;
  if (Supervisor* const supervisor = hardware.options.supervisor;
      supervisor && !launch_.is_skipped && !launch_.is_runtime)
    supervisor->count_checked();
  if (launch_.fault == Fault::lds_shared_between_groups) {
    shared_lds_.resize(launch_.lds_size + kLdsSlack, std::byte{kPoisonByte});
    launch_.shared_lds = shared_lds_.data();
  }
}

void Dispatch::replace_kernarg(std::vector<std::byte> bytes) {
  kernarg_copy_ = std::move(bytes);
  launch_.kernarg = address_of(kernarg_copy_.data());
  launch_.memory.kernarg_copy = {launch_.kernarg, launch_.kernarg + kernarg_copy_.size(), kernarg_copy_.data()};
}

bool Dispatch::has_failed() const {
  return findings_.is_stopped() && (timed_out_ || has_finished() || slices_after_halt_ >= kSlicesAfterHalt);
}

// Every dispatch gets one group, so that those that overlap cannot starve each other.
bool Dispatch::can_admit(const GroupPool& pool) const {
  const uint32_t waves = pool.resident_waves + launch_.waves_per_group();
  const bool has_room = resident_ < most_resident_ && waves <= most_resident_waves(*launch_.isa().processor);
  return has_new_groups() && !gate_.has_waiting() && (resident_ == 0 || has_room);
}

bool Dispatch::has_work(const GroupPool& pool) const {
  if (held_until_.count() != 0 && device_time() < held_until_) return false;
  return !have_postponed_waited() && (!parked_.empty() || can_admit(pool));
}

// The other groups may be waiting for the very store that is postponed, so they have only a while.
bool Dispatch::have_postponed_waited() const {
  return !postponed_.empty() && (parked_.empty() || slices_after_postponing_ > kPatience * resident_);
}

// A turn that is still under way may yet make a stray access.
void Dispatch::resume_postponed() {
  slices_after_postponing_ += !postponed_.empty();
  if (!have_postponed_waited() || resident_ != parked_.size() + postponed_.size()) return;
  gate_.admit_waiting();
  parked_.splice(parked_.begin(), postponed_);
  slices_after_postponing_ = 0;
}

Turn Dispatch::take_turn(GroupPool& pool) {
  Turn turn;
  ++slices_;
  turn.is_resumed = !parked_.empty() && (stalled_slices_ < kPatience || !can_admit(pool));
  if (turn.is_resumed) {
    turn.group = std::move(parked_.front());
    parked_.pop_front();
    return turn;
  }
  if (pool.spare.empty()) pool.spare.push_back(std::make_unique<ResidentGroup>());
  turn.group = std::move(pool.spare.back());
  pool.spare.pop_back();
  gate_.set_crowded(++resident_ > 1);
  pool.resident_waves += launch_.waves_per_group();
  stalled_slices_ = 0;
  return turn;
}

// A group that starts gets a whole slice, so that short ones are never parked.
void Dispatch::run_slice(Turn& turn, Core& core) {
  std::unique_lock sharing(shared_lds_mutex_, std::defer_lock);
  if (launch_.shared_lds) sharing.lock();
  const MemoryView::Pin pin(core.memory, &launch_.memory);
  WorkGroup& group = turn.group->waves;
  if (!turn.is_resumed) group.assign(launch_, turn.group->checkers.subscribe(checkers_, reporters_));
  for (bool is_running = turn.is_resumed; turn.executed < kSlice; is_running = false) {
    if (!is_running) {
      const uint64_t index = next_group_.fetch_add(1, std::memory_order_relaxed);
      if (index >= total_groups_) return;
      group.start(index, core);
      // Starting a wave takes about as long as this many instructions.
      turn.executed += 16 * launch_.waves_per_group();
    }
    turn.pause = group.run(core, kSlice, turn.executed);
    if (turn.pause != Pause::finished) return;
    turn.finished_any = true;
    groups_done_.fetch_add(1, std::memory_order_relaxed);
    if (gate_.has_waiting()) return;
  }
}

void Dispatch::end_turn(Turn turn, GroupPool& pool) {
  const bool is_parked = turn.pause != Pause::finished;
  slices_after_halt_ += findings_.is_stopped();
  stalled_slices_ = turn.pause == Pause::sleeping ? kPatience : turn.finished_any ? 0 : stalled_slices_ + 1;
  const bool goes_on = is_parked || has_new_groups();
  if (goes_on && !timed_out_ && launch_.deadline.count() != 0 && device_time() - start_time_ > launch_.deadline) {
    timed_out_ = true;
    turn.group->waves.time_out();
  }
  if (is_parked) {
    (turn.pause == Pause::postponed ? postponed_ : parked_).push_back(std::move(turn.group));
  } else {
    gate_.set_crowded(--resident_ > 1);
    pool.resident_waves -= launch_.waves_per_group();
    pool.spare.push_back(std::move(turn.group));
  }
  resume_postponed();
}

}  // namespace aqlet::sim
