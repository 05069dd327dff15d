#include "sim/check/uninitialised.hpp"

#include <algorithm>

#include "sim/isa/memory/transfer.hpp"

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;
using Shadow = UndefinedRegisters::Shadow;

constexpr std::string_view kStored = "is stored", kAddress = "decides an address", kBranch = "decides a branch";

// An origin packs the first byte in LDS, the number of bytes less one, and the number of the load plus one.
constexpr unsigned kCountShift = 18, kLoadShift = 20;
constexpr size_t kMostLoads = (1U << (32 - kLoadShift)) - 1;

bool any_set(const uint8_t* bytes, size_t count) {
  uint8_t all = 0;
  for (size_t i = 0; i < count; ++i) all |= bytes[i];
  return all != 0;
}

uint64_t scratch_key(const Access& access, unsigned lane, uint32_t byte) {
  return (uint64_t{access.offset[lane]} + byte) * kMaxLanes + lane;
}

}  // namespace

void UninitialisedChecker::begin_group(uint32_t lds_size, unsigned waves) {
  lds_.assign(lds_size + kLdsSlack, 0xff);
  written_until_ = 0;
  copied_.clear();
  loads_.clear();
  waves_.resize(waves);
  for (WaveState& state : waves_) {
    state.registers.clear();
    state.scratch.clear();
  }
}

Origin UninitialisedChecker::origin_of(uint64_t pc, uint32_t first_byte, uint32_t bytes) {
  size_t index = std::find(loads_.begin(), loads_.end(), pc) - loads_.begin();
  if (index == loads_.size() && index < kMostLoads) loads_.push_back(pc);
  index = std::min(index, kMostLoads - 1);
  return (index + 1) << kLoadShift | (bytes - 1) << kCountShift | first_byte;
}

void UninitialisedChecker::report(const Wave& wave, LaneMask lanes, Origin origin, std::string_view use) const {
  const Triple item = reporter_.item(wave.index, first_lane(lanes), wave.lanes);
  const uint32_t first_byte = bit_field(origin, 0, kCountShift);
  reporter_.add({.kind = Finding::Kind::lds_uninitialised,
                 .actor = {loads_.at((origin >> kLoadShift) - 1), item, Action::load},
                 .other = {wave.pc, item},
                 .use = use,
                 .first_byte = first_byte,
                 .last_byte = first_byte + bit_field(origin, kCountShift, kLoadShift - kCountShift),
                 .count = static_cast<uint64_t>(std::max(std::popcount(lanes), 1))});
}

// Only the operand's first `bytes` bytes matter.
void UninitialisedChecker::check_operand(const Wave& wave, const Operand& operand, LaneMask lanes, uint32_t bytes,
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
void UninitialisedChecker::check_mask(const Wave& wave, const Operand& mask, bool only_if_zero) {
  UndefinedRegisters& registers = waves_[wave.index].registers;
  const Shadow* const halves[] = {registers.find(mask, 0), mask.words > 1 ? registers.find(mask, 1) : nullptr};
  const LaneMask undefined = (halves[0] ? halves[0]->bits[0] : 0) | LaneMask{halves[1] ? halves[1]->bits[0] : 0} << 32;
  if (undefined == 0 || (only_if_zero && (wave.mask(mask.reg) & ~undefined) != 0)) return;
  const unsigned lane = first_lane(undefined);
  report(wave, undefined, halves[lane / kHalfRow]->origin_near(lane), kBranch);
  registers.define(mask, 1);
}

void UninitialisedChecker::executing(Wave& wave, const Instruction& instruction) {
  WaveState& state = waves_[wave.index];
  const Operand& first = instruction.src[0];
  const LaneMask exec = wave.exec();
  if (instruction.memory.action != Action::none) {
    for (const unsigned part : {MemoryOp::kAddress, MemoryOp::kBase, MemoryOp::kScalarOffset})
      check_operand(wave, instruction.src[part], exec, 4, kAddress);
    if (instruction.memory.action == Action::atomic)
      for (const unsigned part : {MemoryOp::kData, MemoryOp::kData2})
        check_operand(wave, instruction.src[part], exec, 4, kStored);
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
  wave.watched = !state.registers.empty() || !state.scratch.empty();
}

bool UninitialisedChecker::is_all_written(const Access& access) {
  while (lds_[written_until_] == 0) ++written_until_;
  if (access.highest + access.bytes <= written_until_) return true;
  // Lanes mostly stay close together, and then one sweep is faster than one for each.
  const uint32_t span = access.highest - access.lowest + access.bytes;
  if (span <= 1024 && !any_set(&lds_[access.lowest], span)) return true;
  for (const unsigned lane : Lanes(access.lanes))
    if (any_set(&lds_[access.offset[lane]], access.bytes)) return false;
  return true;
}

UninitialisedChecker::Shade UninitialisedChecker::shade_at(const Wave& wave, const Access& access, unsigned lane,
                                                           uint32_t byte) {
  if (access.space == Space::scratch) {
    const auto& scratch = waves_[wave.index].scratch;
    const auto found = scratch.find(scratch_key(access, lane, byte));
    return found == scratch.end() ? Shade{} : found->second;
  }
  const uint32_t at = access.offset[lane] + byte;
  if (lds_[at] == 0) return {};
  if (const auto found = copied_.find(at); found != copied_.end()) return {lds_[at], found->second};
  // The whole run of unwritten bytes that lands in the same register.
  uint32_t first = byte, last = byte;
  while (first % 4 != 0 && lds_[at - byte + first - 1] != 0) --first;
  while (last % 4 != 3 && last + 1 < access.bytes && lds_[at - byte + last + 1] != 0) ++last;
  return {lds_[at], origin_of(wave.pc, at - byte + first, last - first + 1)};
}

void UninitialisedChecker::set_shade(const Wave& wave, const Access& access, unsigned lane, uint32_t byte,
                                     Shade shade) {
  if (access.space == Space::lds) {
    lds_[access.offset[lane] + byte] = shade.bits;
    if (shade.bits == 0) return;
    copied_[access.offset[lane] + byte] = shade.origin;
    written_until_ = std::min(written_until_, access.offset[lane] + byte);
  } else if (shade.bits) {
    waves_[wave.index].scratch[scratch_key(access, lane, byte)] = shade;
  } else {
    waves_[wave.index].scratch.erase(scratch_key(access, lane, byte));
  }
}

void UninitialisedChecker::load(const Wave& wave, const Instruction& instruction, const Access& access) {
  WaveState& state = waves_[wave.index];
  if (access.space == Space::lds ? is_all_written(access) : state.scratch.empty()) return;
  for (const unsigned lane : Lanes(access.lanes)) {
    for (uint32_t byte = 0; byte < access.bytes; ++byte) {
      const Shade shade = shade_at(wave, access, lane, byte);
      if (shade.bits == 0) continue;
      const uint32_t bits = uint32_t{shade.bits} << byte % 4 * 8;
      state.registers.mark(instruction.dst, byte / 4, lane,
                           access.bytes < 4 ? place_loaded(instruction, 0, bits) : bits, shade.origin);
    }
  }
}

void UninitialisedChecker::store(const Wave& wave, const Instruction& instruction, const Access& access) {
  const WaveState& state = waves_[wave.index];
  const Operand& data = instruction.src[MemoryOp::kData];
  if (access.space == Space::lds && !wave.watched) {
    if (is_all_written(access)) return;
    for (const unsigned lane : Lanes(access.lanes)) std::fill_n(&lds_[access.offset[lane]], access.bytes, 0);
    return;
  }
  for (uint32_t byte = 0; byte < access.bytes; ++byte) {
    const Shadow* shadow = state.registers.find(data, byte / 4);
    if (!shadow && access.space == Space::scratch && state.scratch.empty()) continue;
    for (const unsigned lane : Lanes(access.lanes)) {
      const auto bits = static_cast<uint8_t>(shadow ? stored_byte(&shadow->bits, data, lane, byte % 4) : std::byte{});
      set_shade(wave, access, lane, byte, {bits, bits ? shadow->origin_near(lane) : 0});
    }
  }
}

// The memory stays undefined unless the operation does not depend on it, as an exchange does not.
void UninitialisedChecker::update(const Wave& wave, const Instruction& instruction, const Access& access) {
  if (instruction.dst) load(wave, instruction, access);
  if (access.space != Space::lds || is_all_written(access)) return;
  for (const unsigned lane : Lanes(access.lanes)) {
    const uint32_t data = wave.v[instruction.src[MemoryOp::kData].reg][lane];
    const auto result = [&](uint64_t old) { return instruction.memory.update(old, data, 0); };
    if (result(0) == result(~uint64_t{0}) && result(0) == result(0x7f7f'7f7f'7f7f'7f7f))
      std::fill_n(&lds_[access.offset[lane]], access.bytes, 0);
  }
}

void UninitialisedChecker::accessing(Wave& wave, const Instruction& instruction, const Access& access) {
  const Action action = instruction.memory.action;
  if (access.space != Space::lds && !wave.watched) return;
  if (access.space == Space::global) {
    if (action == Action::store)
      check_operand(wave, instruction.src[MemoryOp::kData], access.lanes, access.bytes, kStored);
    return;
  }
  if (action == Action::load) load(wave, instruction, access);
  if (action == Action::store) store(wave, instruction, access);
  if (action == Action::atomic) update(wave, instruction, access);
  wave.watched = wave.watched || !waves_[wave.index].registers.empty();
}

}  // namespace aqlet::sim
