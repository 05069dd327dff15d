#include "sim/exec/work_group.hpp"

#include <algorithm>

#include "sim/exec/initial_state.hpp"

namespace aqlet::sim {
namespace {

// A wave runs to its next barrier, but no longer than this, because it may be waiting for another one.
constexpr uint32_t kWaveQuantum = 2048;

Row poisoned_row() {
  Row row;
  std::memset(&row, kPoisonByte, sizeof row);
  return row;
}

}  // namespace

void WorkGroup::assign(const Launch& launch, const Subscribers& subscribers) {
  launch_ = &launch;
  const uint32_t waves = launch.waves_per_group();
  // Registers that no kernel has asked for stay untouched, and so take no memory.
  const uint32_t registers =
      std::max(launch.code.registers.vgprs + launch.code.aliased_vgprs, launch.code.registers.agprs);
  const bool grows = storage_.size() < waves || poisoned_registers_ < registers;
  poisoned_registers_ = std::max(poisoned_registers_, registers);
  while (storage_.size() < waves) storage_.push_back(std::make_unique_for_overwrite<Wave>());

  const size_t rows = ceil_div(launch.private_size, 4);
  if (scratch_.size() < rows * waves) scratch_.assign(rows * waves, poisoned_row());
  lds_.resize(launch.lds_size + kLdsSlack);
  around_ = {.lds = launch.shared_lds ? launch.shared_lds : lds_.data(),
             .lds_size = launch.lds_size,
             .private_size = launch.private_size,
             .exact_bounds = launch.exact_bounds,
             .drops_strays = launch.lenient != nullptr,
             .subscribers = &subscribers};

  for (size_t i = 0; i < storage_.size(); ++i) {
    Wave& wave = *storage_[i];
    if (grows)
      for (const unsigned file : {0U, kFirstAgpr}) std::fill_n(&wave.v[file], poisoned_registers_, poisoned_row());
    if (i >= waves) continue;
    wave.index = i;
    wave.lanes = launch.isa().lanes;
    wave.all_lanes = low_bits(wave.lanes);
    wave.around = &around_;
    wave.scratch = scratch_.data() + (launch.fault == Fault::scratch_shared_between_waves ? 0 : i * rows);
  }
}

void WorkGroup::start(uint64_t index, Core& core) {
  const Launch& launch = *launch_;
  GroupPlace& place = around_.place;
  place.id = coordinates(index, launch.groups);
  place.shape = group_shape(launch.packet, place.id);
  waves_ = std::span(storage_).first(ceil_div(place.shape[0] * place.shape[1] * place.shape[2], launch.isa().lanes));
  turn_ = 0;
  round_awake_ = false;
  std::memset(lds_.data(), kPoisonByte, lds_.size());
  around_.barrier_signals = 0;
  around_.memory = &core.memory;
  for (Observer* observer : around_.subscribers->to(Event::group_started))
    observer->group_started(around_, waves_.size());
  for (const auto& wave : waves_) {
    try {
      start_wave(*wave, launch);
    } catch (const Halt& cause) {
      halt(*wave, cause);
    }
  }
}

// The other waves go on for a while, so that the report can count all that share the fault.
void WorkGroup::halt(Wave& wave, const Halt& cause) {
  wave.state = Wave::State::ended;
  tell_of_halt(wave, cause);
}

void WorkGroup::tell_of_halt(const Wave& wave, const Halt& cause) const {
  for (Observer* observer : around_.subscribers->to(Event::halted)) observer->halted(wave, cause);
}

bool WorkGroup::any_wave_is(Wave::State state) const {
  return std::any_of(waves_.begin(), waves_.end(), [&](const auto& wave) { return wave->state == state; });
}

// A wave that has ended no longer counts.
void WorkGroup::pass_barrier() {
  for (const auto& wave : waves_)
    if (wave->state == Wave::State::at_barrier) wave->state = Wave::State::running;
  around_.barrier_signals = 0;
  for (Observer* observer : around_.subscribers->to(Event::barrier_passed)) observer->barrier_passed();
}

WorkGroup::Pause WorkGroup::run(Core& core, uint32_t limit, uint32_t& executed) {
  using State = Wave::State;
  around_.memory = &core.memory;
  for (const uint32_t end = executed + limit; executed < end;) {
    if (turn_ == waves_.size()) {
      turn_ = 0;
      const bool was_awake = std::exchange(round_awake_, false);
      if (any_wave_is(State::running)) {
        if (!was_awake) return Pause::sleeping;
      } else if (any_wave_is(State::at_barrier)) {
        pass_barrier();
        // Groups that ran one after the other would not notice that they share their LDS.
        if (launch_->shared_lds) return Pause::sleeping;
      } else {
        return Pause::finished;
      }
    }
    Wave& wave = *waves_[turn_++];
    if (wave.state != State::running) continue;
    try {
      executed += core.interpreter.run(wave, launch_->code, kWaveQuantum);
      if (wave.state == State::ended)
        for (Observer* observer : around_.subscribers->to(Event::wave_ended)) observer->wave_ended(wave);
    } catch (const Halt& cause) {
      halt(wave, cause);
      executed += kWaveQuantum / 8;
    } catch (const Postponed&) {
      // The same wave goes on from the same instruction.
      --turn_;
      return Pause::postponed;
    }
    const State state = wave.state;
    round_awake_ |= state != State::sleeping;
    if (state == State::sleeping || state == State::interrupting) wave.state = State::running;
    if (state == State::interrupting) return Pause::interrupting;
  }
  return Pause::out_of_time;
}

void WorkGroup::time_out() const {
  const auto running =
      std::find_if(waves_.begin(), waves_.end(), [](const auto& wave) { return wave->state == Wave::State::running; });
  tell_of_halt(running == waves_.end() ? *waves_.front() : **running, {Halt::Cause::timeout});
}

}  // namespace aqlet::sim
