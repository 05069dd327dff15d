#include "sim/check/checkers.hpp"

#include <algorithm>

#include "sim/check/loaded_code.hpp"

namespace aqlet::sim {

using Kind = Finding::Kind;

void Checkers::assign(const Launch& launch) {
  launch_ = &launch;
  const bool has_gaps = launch.checks != Checks::none && launch.kernel && !launch.kernel->lds_gaps.empty();
  lds_gaps_ = has_gaps ? &launch.kernel->lds_gaps : nullptr;
  if (launch.checks.has("lds-race")) races_.assign(launch.lds_size);
}

void Checkers::begin_group(Surroundings& around, unsigned waves) {
  finds_uninitialised_ = launch_->checks.has("lds-init") && around.lds_size != 0;
  // The lanes of a wave run in lockstep.
  finds_races_ = launch_->checks.has("lds-race") && around.lds_size != 0 && waves > 1;
  around.observer = launch_->checks == Checks::none ? nullptr : this;
  around.observe_accesses = finds_uninitialised_ || finds_races_ || lds_gaps_;
  if (finds_uninitialised_) uninitialised_.begin_group(around.lds_size, waves);
  if (finds_races_) races_.begin_group(waves);
}

void Checkers::halted(Wave& wave, const Halt& cause) {
  // What the wave would have written is missing now, through no fault of the others. Races still matter: one may
  // be what sent the wave astray.
  finds_uninitialised_ = false;

  Finding finding{.first_byte = cause.address, .last_byte = cause.address + 3};
  switch (cause.cause) {
    case Halt::Cause::trap: finding.kind = Kind::trap; break;
    case Halt::Cause::unsupported: finding.kind = Kind::unsupported; break;
    case Halt::Cause::misaligned: finding.kind = Kind::misaligned_atomic; break;
    case Halt::Cause::wild_jump: finding.kind = Kind::wild_jump; break;
    default: finding.kind = Kind::global_overrun; finding.diagnosis = wave.around->memory->diagnose(cause.address);
  }
  // outside() has described a stray access already.
  const bool is_described = !cause.is_memory_fault() || (wave.around->observer && cause.cause != Halt::Cause::memory);
  reporter_.stop(wave, wave.exec(), is_described ? std::optional(finding) : std::nullopt, cause);
}

bool Checkers::outside(Wave& wave, const Instruction& instruction, Space space, LaneMask lanes,
                       const uint64_t* addresses) {
  const MemoryOp& op = instruction.memory;
  Finding finding{.actor = {.action = op.action}, .first_byte = addresses[first_lane(lanes)]};
  finding.last_byte = finding.first_byte + op.bytes - 1;
  for (const unsigned lane : Lanes(lanes)) finding.furthest = std::max(finding.furthest, addresses[lane] + op.bytes);
  if (space == Space::lds) {
    finding.kind = Kind::lds_overrun;
    reporter_.add(wave, lanes, finding);
    return true;
  }
  finding.kind = space == Space::scratch ? Kind::private_overrun : Kind::global_overrun;
  if (space == Space::global) finding.diagnosis = wave.around->memory->diagnose(finding.first_byte);
  reporter_.stop(wave, lanes, finding, memory_fault(space, finding.first_byte, op.writes()));
  return false;
}

// A load that starts in a variable may have been widened into the padding behind it. Any use of those bytes is still
// found, as one of uninitialised data.
void Checkers::check_red_zones(const Wave& wave, const Instruction& instruction, const Access& access) const {
  const std::vector<bool>& gaps = *lds_gaps_;
  const uint32_t checked = instruction.memory.writes() ? access.bytes : 1;
  Finding finding{.kind = Kind::lds_red_zone, .actor = {.action = instruction.memory.action}};
  LaneMask lanes = 0;
  for (const unsigned lane : Lanes(access.lowest < gaps.size() ? access.lanes : 0)) {
    const auto in_gap = [&](size_t byte) { return byte < gaps.size() && gaps[byte]; };
    const uint32_t offset = access.offset[lane];
    for (uint32_t byte = offset; byte < offset + checked && !has_lane(lanes, lane); ++byte) {
      if (!in_gap(byte)) continue;
      if (lanes == 0) {
        finding.first_byte = finding.last_byte = byte;
        while (finding.last_byte + 1 < offset + access.bytes && in_gap(finding.last_byte + 1)) ++finding.last_byte;
      }
      lanes |= lane_bit(lane);
    }
  }
  if (lanes) reporter_.add(wave, lanes, finding);
}

void Checkers::accessing(Wave& wave, const Instruction& instruction, const Access& access) {
  if (lds_gaps_ && access.space == Space::lds) check_red_zones(wave, instruction, access);
  if (finds_races_ && access.space != Space::scratch)
    races_.accessing(wave, instruction, access, polls_->role_of(wave, instruction, access, launch_->code));
  if (finds_uninitialised_) uninitialised_.accessing(wave, instruction, access);
}

void Checkers::executing(Wave& wave, const Instruction& instruction) {
  if (finds_uninitialised_) uninitialised_.executing(wave, instruction);
}

void Checkers::barrier_signalled(const Wave& wave) {
  if (finds_races_) races_.barrier_signalled(wave.index);
}

void Checkers::barrier_passed() {
  if (finds_races_) races_.barrier_passed();
}

}  // namespace aqlet::sim
