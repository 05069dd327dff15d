#include "sim/order/repeated_loads.hpp"

namespace aqlet::sim {

void RepeatedLoads::note(const Touch& mine, const GlobalShadow::Line& touches, uint64_t line) {
  const auto is_groups_load = [&](const Touch& touch) {
    return touch.is_load() && touch.packet == mine.packet && touch.group == mine.group;
  };
  if (mine.is_load()) {
    for (const Touch& load : touches)
      if (load.pc != mine.pc && load.wave == mine.wave && is_groups_load(load) && (load.bytes & mine.bytes) != 0)
        loaded_before_[{line, unsigned{mine.wave}, load.pc}] |= load.bytes & mine.bytes;
    return;
  }
  const auto excuse = [&](uint32_t pc, ByteMask loaded) {
    if ((loaded & mine.bytes) != 0) updated_in_place_[{line, pc}] |= loaded & mine.bytes;
  };
  const auto end = loaded_before_.upper_bound({line, unsigned{mine.wave}, UINT32_MAX});
  for (auto entry = loaded_before_.lower_bound({line, unsigned{mine.wave}, 0}); entry != end; ++entry)
    excuse(std::get<2>(entry->first), entry->second);
  for (const Touch& load : touches) {
    if (!is_groups_load(load)) continue;
    if (load.wave == mine.wave) excuse(load.pc, load.bytes);
    // The shadow has no place for this wave's load where two others have come first.
    for (const Touch& other : touches)
      if (is_groups_load(other) && other.pc == load.pc && other.wave != load.wave)
        excuse(load.pc, load.bytes & other.bytes);
  }
}

ByteMask RepeatedLoads::excused(uint64_t line, uint32_t pc) const {
  const auto found = updated_in_place_.find({line, pc});
  return found == updated_in_place_.end() ? 0 : found->second;
}

}  // namespace aqlet::sim
