#include "sim/check/undefined_registers.hpp"

#include <algorithm>

#include "sim/isa/registers.hpp"

namespace aqlet::sim {
namespace {

unsigned id_of(const Operand& operand, unsigned word) {
  return operand.reg + word + (operand.is_vector() ? 0 : kVectorRegisters);
}

bool is_zero(std::span<const uint32_t> words) {
  return std::all_of(words.begin(), words.end(), [](uint32_t word) { return word == 0; });
}

// The extremes of each integer and float type, for which comparisons and saturation go either way.
constexpr uint32_t kExtremes[] = {0, ~0U, 0x7fff'ffff, 0x8000'0000, 0x7b7f'7b7f, 0xfb80'fb80, 0x3f80'3c00, 1};
// Each of them shows a bit of an arithmetic result to be undefined with even odds.
constexpr uint32_t kRandomTrials = 8;

uint32_t scramble(uint32_t seed) {
  seed = (seed + 1) * 0x9e37'79b1;
  seed = (seed ^ seed >> 15) * 0x85eb'ca6b;
  return seed ^ seed >> 13;
}

}  // namespace

Origin UndefinedRegisters::Shadow::origin_near(unsigned lane) const {
  return origins[lane] ? origins[lane] : *std::max_element(std::begin(origins.lane), std::end(origins.lane));
}

const UndefinedRegisters::Shadow* UndefinedRegisters::find(const Operand& operand, unsigned word) const {
  if (!operand.is_register()) return nullptr;
  const auto found = shadows_.find(id_of(operand, word));
  return found == shadows_.end() ? nullptr : &found->second;
}

bool UndefinedRegisters::has_any(const Operand& operand) const {
  for (unsigned word = 0; word < operand.words && !empty(); ++word)
    if (find(operand, word)) return true;
  return false;
}

void UndefinedRegisters::tag(const Operand& operand, LaneMask lanes, Origin bit) {
  for (unsigned word = 0; operand.is_register() && word < operand.words; ++word)
    if (const auto found = shadows_.find(id_of(operand, word)); found != shadows_.end())
      for (const unsigned lane : Lanes(operand.is_vector() ? lanes : ~LaneMask{0}))
        if (Origin& origin = found->second.origins[lane]) origin |= bit;
}

void UndefinedRegisters::mark(const Operand& operand, unsigned word, unsigned lane, uint32_t bits, Origin origin) {
  Shadow& shadow = shadows_[id_of(operand, word)];
  shadow.bits[lane] |= bits;
  shadow.origins[lane] = origin;
}

void UndefinedRegisters::define(const Operand& operand, LaneMask lanes) {
  for (unsigned word = 0; operand.is_register() && word < operand.words; ++word) {
    const auto found = shadows_.find(id_of(operand, word));
    if (found == shadows_.end()) continue;
    Shadow& shadow = found->second;
    const uint64_t written = operand.rest == Operand::Rest::keep ? low_bits(operand.width) << operand.shift : ~0U;
    for (const unsigned lane : Lanes(operand.is_vector() ? lanes : 1)) {
      shadow.bits[lane] &= ~static_cast<uint32_t>(written);
      if (shadow.bits[lane] == 0) shadow.origins[lane] = 0;
    }
    if (is_zero(shadow.bits.lane)) shadows_.erase(found);
  }
}

void UndefinedRegisters::track(Wave& wave, const Operand& operand) {
  for (unsigned word = 0; operand.is_register() && word < operand.words; ++word) {
    const unsigned id = id_of(operand, word), reg = operand.reg + word;
    if (std::any_of(tracked_.begin(), tracked_.end(), [&](const Tracked& known) { return known.id == id; })) continue;
    const std::span lanes = operand.is_vector() ? std::span(wave.v[reg].lane, wave.lanes) : std::span(&wave.s[reg], 1);
    Tracked& added = tracked_.emplace_back(Tracked{id, lanes, find(operand, word), {}, {}, {}});
    std::copy(lanes.begin(), lanes.end(), added.saved.lane);
  }
}

// Saves the registers, and notes what the instruction makes of their real values.
void UndefinedRegisters::track_all(Wave& wave, const Instruction& instruction) {
  tracked_.clear();
  for_each_operand(instruction, [&](const Operand& operand) { track(wave, operand); });
  instruction.run(wave, instruction);
  for (Tracked& reg : tracked_) {
    std::copy(reg.lanes.begin(), reg.lanes.end(), reg.expected.lane);
    std::copy_n(reg.saved.lane, reg.lanes.size(), reg.lanes.begin());
  }
}

// Runs the instruction with pattern(register, lane) in the undefined bits.
template <class Pattern>
void UndefinedRegisters::try_values(Wave& wave, const Instruction& instruction, Pattern pattern) {
  for (Tracked& reg : tracked_)
    for (unsigned lane = 0; reg.shadow && lane < reg.lanes.size(); ++lane)
      reg.lanes[lane] ^= (reg.lanes[lane] ^ pattern(reg, lane)) & reg.shadow->bits[lane];
  instruction.run(wave, instruction);
  for (Tracked& reg : tracked_) {
    for (size_t lane = 0; lane < reg.lanes.size(); ++lane)
      reg.differs.lane[lane] |= reg.lanes[lane] ^ reg.expected.lane[lane];
    std::copy_n(reg.saved.lane, reg.lanes.size(), reg.lanes.begin());
  }
}

// No guess would make a test for equality come out true, so each operand also gets the other one's value.
void UndefinedRegisters::try_equal_operands(Wave& wave, const Instruction& instruction) {
  for (unsigned side = 0; side < 2; ++side) {
    const Operand &mine = instruction.src[side], &other = instruction.src[1 - side];
    try_values(wave, instruction, [&](const Tracked& reg, unsigned lane) {
      const unsigned word = reg.id - id_of(mine, 0);
      if (!mine.is_register() || word >= mine.words) return reg.saved[lane];
      const Operand part = other.slice(word);
      return (part.is_vector() ? wave.v[part.reg][lane] : read_scalar(wave, part)) >> other.shift << mine.shift;
    });
  }
}

void UndefinedRegisters::keep_differences() {
  // Sources come first among the tracked registers, so theirs are the origins that are passed on.
  Shadow inherited;
  for (const Tracked& reg : tracked_)
    for (unsigned lane = 0; reg.shadow && lane < kMaxLanes; ++lane)
      if (!inherited.origins[lane]) inherited.origins[lane] = reg.shadow->origins[lane];
  const Origin any = inherited.origin_near(0);

  for (const Tracked& reg : tracked_) {
    const std::span differs(reg.differs.lane, reg.lanes.size());
    if (is_zero(differs)) {
      shadows_.erase(reg.id);
      continue;
    }
    Shadow& shadow = shadows_[reg.id];
    const bool is_scalar = differs.size() == 1;
    for (unsigned lane = 0; lane < kMaxLanes; ++lane) {
      const unsigned at = is_scalar ? 0 : lane;
      const bool is_untouched = reg.expected[at] == reg.saved[at] && shadow.bits[at] == reg.differs[at];
      if (is_untouched) continue;
      const Origin origin = inherited.origins[lane];
      shadow.origins[lane] = reg.differs[at] == 0 ? 0 : origin || is_scalar ? origin : any;
    }
    shadow.bits = reg.differs;
  }
}

void UndefinedRegisters::propagate(Wave& wave, const Instruction& instruction) {
  bool is_concerned = false;
  for_each_operand(instruction, [&](const Operand& operand) {
    for (unsigned word = 0; word < operand.words; ++word) is_concerned = is_concerned || find(operand, word);
  });
  if (!is_concerned) return;

  track_all(wave, instruction);
  for (const uint32_t extreme : kExtremes)
    try_values(wave, instruction, [=](const Tracked&, unsigned) { return extreme; });
  for (uint32_t trial = 0; trial < kRandomTrials; ++trial)
    try_values(wave, instruction, [=](const Tracked& reg, unsigned lane) {
      return scramble((reg.id * kRandomTrials + trial) * kMaxLanes + lane);
    });
  if (instruction.flag && !instruction.dst) try_equal_operands(wave, instruction);
  keep_differences();
}

}  // namespace aqlet::sim
