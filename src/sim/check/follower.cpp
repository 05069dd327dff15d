#include "sim/check/follower.hpp"

#include "sim/isa/memory/updates.hpp"

namespace aqlet::sim {

using Shadow = UndefinedRegisters::Shadow;

void Follower::group_started(const Surroundings& /*around*/, unsigned waves) {
  waves_.resize(waves);
  for (WaveState& state : waves_) {
    if (!state.registers.empty()) state.registers.clear();
    if (!state.scratch.empty()) state.scratch.clear();
  }
}

void Follower::mark(Wave& wave, const Instruction& load, unsigned lane, uint32_t byte, Shade shade) {
  mark_word(wave, load, lane, byte / 4, uint32_t{shade.bits} << byte % 4 * 8, shade.origin);
}

void Follower::mark_word(Wave& wave, const Instruction& load, unsigned lane, unsigned word, uint32_t bits,
                         Origin origin) {
  registers_of(wave).mark(load.dst, word, lane, load.memory.bytes < 4 ? place_loaded(load, 0, bits) : bits, origin);
  watch(wave, true);
}

bool Follower::overwrites(const Wave& wave, const Instruction& atomic, unsigned lane) {
  const uint32_t data = wave.v[atomic.src[MemoryOp::kData].reg][lane];
  const auto result = [&](uint64_t old) { return atomic.memory.update(old, data, 0); };
  return result(0) == result(~uint64_t{0}) && result(0) == result(0x7f7f'7f7f'7f7f'7f7f);
}

void Follower::check_operand(const Wave& wave, const Operand& operand, LaneMask lanes, uint32_t bytes,
                             std::string_view use) {
  const auto field = static_cast<uint32_t>(low_bits(8 * bytes) << operand.shift);
  for (unsigned word = 0; word < operand.words && lanes != 0; ++word) {
    const Shadow* shadow = waves_[wave.index].registers.find(operand, word);
    if (!shadow) continue;
    const LaneMask undefined = lanes & lanes_where(kMaxLanes, [&](size_t i) {
                                 return shadow->bits.lane[operand.is_vector() ? i : 0] & field;
                               });
    if (undefined) report(wave, undefined, shadow->origin_near(first_lane(undefined)), use);
    lanes &= ~undefined;
  }
}

// A branch on whether a mask is zero is decided by any bit that is known to be set.
void Follower::check_mask(const Wave& wave, const Operand& mask, bool only_if_zero) {
  UndefinedRegisters& registers = waves_[wave.index].registers;
  const Shadow* const halves[] = {registers.find(mask, 0), mask.words > 1 ? registers.find(mask, 1) : nullptr};
  const LaneMask undefined = (halves[0] ? halves[0]->bits[0] : 0) | LaneMask{halves[1] ? halves[1]->bits[0] : 0} << 32;
  if (undefined == 0 || (only_if_zero && (wave.mask(mask.reg) & ~undefined) != 0)) return;
  const unsigned lane = first_lane(undefined);
  report(wave, undefined, halves[lane / kHalfRow]->origin_near(lane), kBranch);
  registers.define(mask, 1);
}

// Compilers update a byte or a half by swapping its whole word, and compare the neighbours only with themselves.
bool Follower::only_carries_neighbours(const Wave& wave, const Instruction& atomic) const {
  const Shadow* const shadow = waves_[wave.index].registers.find(atomic.src[MemoryOp::kData]);
  if (!shadow || !atomic.memory.compares) return false;
  for (const unsigned lane : Lanes(wave.exec())) {
    const uint32_t suspect = nonzero_bytes(shadow->bits[lane]);
    if (suspect == low_bits(4) || (suspect & changed_bytes(wave, atomic, lane)) != 0) return false;
  }
  return true;
}

void Follower::executing(Wave& wave, const Instruction& instruction) {
  WaveState& state = waves_[wave.index];
  const Operand& first = instruction.src[0];
  const LaneMask exec = wave.exec();
  if (instruction.memory.action != MemoryOp::Action::none) {
    for (const unsigned part : {MemoryOp::kAddress, MemoryOp::kBase, MemoryOp::kScalarOffset})
      check_operand(wave, instruction.src[part], exec, 4, kAddress);
    if (instruction.memory.action == MemoryOp::Action::atomic) {
      if (only_carries_neighbours(wave, instruction)) forget(wave);
      for (const unsigned part : {MemoryOp::kData, MemoryOp::kData2})
        check_operand(wave, instruction.src[part], exec, 4, kStored);
    }
    state.registers.define(instruction.dst, exec);
  } else if (instruction.ends_block || (!first && instruction.halves.empty())) {
    if (first.reg == kVcc)
      check_mask(wave, first, true);
    else
      check_operand(wave, first, exec, 4, kBranch);
    state.registers.define(instruction.dst, exec);
  } else {
    state.registers.propagate(wave, instruction);
    check_mask(wave, Operand::scalar(kExec, wave.lanes / kHalfRow), false);
  }
  watch(wave, !state.registers.empty() || !state.scratch.empty());
}

void Follower::accessing(Wave& wave, const Instruction& instruction, const Access& access) {
  if (!is_watching(wave)) return;
  const Operand& data = instruction.src[MemoryOp::kData];
  const bool stores = instruction.memory.action == MemoryOp::Action::store;
  if (access.space == Space::global) {
    if (stores) check_operand(wave, data, access.lanes, access.bytes, kStored);
    return;
  }
  WaveState& state = waves_[wave.index];
  const auto key = [&](unsigned lane, uint32_t byte) {
    return (uint64_t{access.offset[lane]} + byte) * kMaxLanes + lane;
  };
  if (stores) {
    store(wave, instruction, access, [&](unsigned lane, uint32_t byte, Shade shade) {
      if (shade.bits != 0)
        state.scratch[key(lane, byte)] = shade;
      else if (!state.scratch.empty())
        state.scratch.erase(key(lane, byte));
    });
  } else if (instruction.dst && !state.scratch.empty()) {
    load(wave, instruction, access, [&](unsigned lane, uint32_t byte) {
      const auto found = state.scratch.find(key(lane, byte));
      return found == state.scratch.end() ? Shade{} : found->second;
    });
  }
}

}  // namespace aqlet::sim
