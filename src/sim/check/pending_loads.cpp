#include "sim/check/pending_loads.hpp"

#include <algorithm>
#include <bitset>
#include <optional>
#include <ranges>

namespace aqlet::sim {
namespace {

using Reach = PendingLoads::Claim::Reach;

bool is_flat(const Instruction& in) { return in.memory.space == Space::flat; }

// Zero stands for the active lanes.
LaneMask lanes_reached(const Instruction& in, const RegisterUse& use) {
  if (!use.is_vector() || in.matrix) return ~LaneMask{0};
  if (!in.text.starts_with("v_readlane") && !in.text.starts_with("v_writelane")) return 0;
  return in.src[1].is_register() ? ~LaneMask{0} : lane_bit(in.src[1].value % kMaxLanes);
}

Reach reach_of(const Instruction& in, const RegisterUse& result, Counter counter) {
  if (is_flat(in)) return counter == Counter::lds ? Reach::flat_in_lds : Reach::flat_elsewhere;
  return result.is_vector() ? Reach::active : Reach::all;
}

}  // namespace

// EXEC is the same throughout a block, so its loads share their slots.
class PendingLoads::Slots {
 public:
  explicit Slots(const std::vector<Entry>& loads) {
    for (const Entry& load : loads) taken_.set(load.slot);
  }

  std::optional<uint8_t> claim(Reach reach) {
    if (const auto found = std::ranges::find(claims_, reach, &Claim::reach); found != claims_.end()) return found->slot;
    for (unsigned slot = 0; slot < kSlots; ++slot) {
      if (taken_[slot]) continue;
      taken_.set(slot);
      return claims_.emplace_back(Claim{reach, static_cast<uint8_t>(slot)}).slot;
    }
    return std::nullopt;
  }

  // Those that anything will look at.
  std::vector<Claim> needed(const std::vector<Entry>& loads, const std::vector<Suspect>& suspects) && {
    std::erase_if(claims_, [&](const Claim& claim) {
      return std::ranges::count(loads, claim.slot, &Entry::slot) == 0 &&
             std::ranges::none_of(suspects, [&](const Suspect& suspect) { return suspect.load.slot == claim.slot; });
    });
    return std::move(claims_);
  }

 private:
  std::bitset<kSlots> taken_;
  std::vector<Claim> claims_;
};

bool PendingLoads::is_out_of_order(const Instruction& in) const {
  return in.counting.out_of_order && !(splits_groups_ && is_flat(in));
}

// Loads from one memory write their registers in order, except for those from global memory on gfx12.
bool PendingLoads::overwrites_in_order(const Instruction& in, const Entry& load) const {
  if (load.out_of_order || is_out_of_order(in) || !in.counting.counts_on[load.counter]) return false;
  return load.counter == Counter::lds || scheme_ != abi::WaitCounters::by_kind;
}

void PendingLoads::suspect(const std::vector<Entry>& loads, const Instruction& in, const std::vector<RegisterUse>& uses,
                           uint64_t pc, std::vector<Suspect>& suspects) const {
  for (const Entry& load : loads | std::views::reverse) {
    for (const RegisterUse& use : uses) {
      const std::optional<unsigned> reg = use.shared_with(load.registers);
      if (!reg || (use.halves & load.registers.halves) == 0) continue;
      if (!use.writes() || !overwrites_in_order(in, load))
        suspects.push_back({pc, load, *reg, use.writes(), lanes_reached(in, use)});
    }
  }
}

void PendingLoads::issue(std::vector<Entry>& loads, const Instruction& in, const std::vector<RegisterUse>& uses,
                         uint64_t pc, Slots& slots) const {
  const bool out_of_order = is_out_of_order(in);
  // Nothing but a wait ends such loads, so a loop would pile them up.
  if (out_of_order) std::erase_if(loads, [&](const Entry& load) { return load.pc == pc; });
  // LLVM counts a global load into LDS among the LDS accesses too, which the manuals do not. Its waits are taken as
  // enough.
  if (in.text.starts_with("global_load") && in.text.find("lds") != std::string::npos)
    for (Entry& load : loads) load.younger += load.counter == Counter::lds && !load.out_of_order;
  for (const Counter counter : kCounters) {
    if (!in.counting.counts_on[counter]) continue;
    for (Entry& load : loads) {
      load.younger += load.counter == counter && !load.out_of_order && !out_of_order;
      load.later += load.counter == counter && counter == Counter::load;
    }
    // Compilers count on a full counter even among flat accesses.
    std::erase_if(loads, [&, limit = counter_limit(scheme_, counter)](const Entry& load) {
      return load.counter == counter && std::max(load.younger, load.later) >= limit;
    });
    for (const RegisterUse& use : uses)
      if (const auto slot = use.writes() ? slots.claim(reach_of(in, use, counter)) : std::nullopt)
        loads.push_back({pc, use, counter, out_of_order, 0, 0, *slot});
  }
}

PendingLoads::Effect PendingLoads::advance(std::vector<Entry>& loads, const CodeBlock& block) const {
  Effect effect;
  Slots slots(loads);
  uint64_t pc = block.pc;
  for (const Instruction* in : block.instructions) {
    const Counting& counting = in->counting;
    if (counting.is_wait()) {
      std::erase_if(loads, [&](const Entry& load) {
        const std::optional<uint8_t> count = counting.waits_until[load.counter];
        return count && *count <= load.younger;
      });
    } else if (!loads.empty() || counting.counts_on != ByCounter<bool>{}) {
      const std::vector<RegisterUse> uses = register_uses(*in);
      suspect(loads, *in, uses, pc, effect.suspects);
      issue(loads, *in, uses, pc, slots);
    }
    pc += in->size;
  }
  effect.claims = std::move(slots).needed(loads, effect.suspects);
  return effect;
}

}  // namespace aqlet::sim
