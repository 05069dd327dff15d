#include "sim/check/hazards.hpp"

#include <algorithm>
#include <ranges>

#include "sim/check/register_uses.hpp"
#include "sim/decode/spellings.hpp"
#include "sim/decode/syntax.hpp"

namespace aqlet::sim {
namespace {

using Rules = abi::Hazards;

// What the rules ask about an instruction.
struct Facts {
  Facts(const Instruction& instruction, Rules rules);

  bool is(std::string_view prefix) const { return name.starts_with(prefix); }
  bool is_any(std::initializer_list<std::string_view> prefixes) const {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return is(prefix); });
  }
  bool is_vector_alu() const { return is("v_"); }
  bool is_vector_memory() const { return in->counting.is_vector_memory(); }
  bool is_memory() const { return is_vector_memory() || is("ds_"); }
  bool is_mfma() const { return passes != 0; }
  bool is_dpp() const { return in->vector.dpp || (!in->halves.empty() && in->halves[0].vector.dpp); }
  bool is_transcendental() const {
    return is_any({"v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_"});
  }
  bool selects_lane() const { return is_any({"v_readlane", "v_writelane"}); }
  // The result is moved to its place in the register after it has been computed.
  bool shifts_result() const {
    const auto has = [&](std::string_view part) { return in->text.find(part) != std::string::npos; };
    return has("dst_sel:BYTE") || has("dst_sel:WORD") || (in->dst.shift != 0 && !is("v_fma_mix"));
  }

  const Instruction* in;
  std::string_view name;
  std::vector<RegisterUse> uses;
  // For MFMA: the passes through the matrix core, and whether it multiplies doubles, or types narrower than a float.
  unsigned passes = 0;
  bool is_double = false, is_narrow = false;
};

Facts::Facts(const Instruction& instruction, Rules rules)
    : in(&instruction),
      name(without_encoding(std::string_view(in->text).substr(0, in->text.find(' ')))),
      uses(register_uses(instruction)) {
  if (!in->matrix || rules == Rules::rdna3) return;
  const unsigned size = name.find("_32x32") != name.npos ? 32 : name.find("_16x16") != name.npos ? 16 : 4;
  is_double = is("v_mfma_f64");
  is_narrow = !is_double && (!name.ends_with("f32") || name.ends_with("xf32"));
  const bool has_one_block = in->dst.words * kMaxLanes == size * size;
  passes = is_double ? (size == 4 ? 4 : 8) : size / (rules >= Rules::cdna3 && is_narrow && has_one_block ? 4 : 2);
}

// One register that two instructions both name, and how each uses it.
struct Dependence {
  const Facts &earlier, &later;
  const RegisterUse &first, &second;

  bool is_read_after_write() const { return first.writes() && !second.writes(); }
  // Of the later instruction, if it is a matrix product or a dot product.
  bool reads_addend() const { return second.source == 2; }
};

unsigned on_scalar_register(Rules rules, const Dependence& pair) {
  const auto& [earlier, later, first, second] = pair;
  if (!pair.is_read_after_write()) return 0;
  if (!earlier.is_vector_alu()) {
    const bool is_direct_copy = later.is_any({"global_", "scratch_"});
    const bool reads_m0_early = is_direct_copy || later.is("s_movrel") || later.name.find("_addtid") != later.name.npos;
    return first == RegisterRange::scalar(kM0) && earlier.in->counting.counts_on == ByCounter<bool>{} && reads_m0_early;
  }
  if (later.is_vector_memory()) return 5;
  if (later.selects_lane() && second.source == 1) return 4;
  if (second.is_lane_mask) return later.is("v_div_fmas") ? 4 : 0;
  return rules >= Rules::cdna3 && later.is_vector_alu() ? 2 : 0;
}

// The same for the EXEC that an instruction obeys without naming it.
unsigned after_vector_write_to_exec(Rules rules, const Facts& later) {
  if (rules == Rules::rdna3) return later.is_any({"v_permlane16", "v_permlanex16"});
  if (later.is_dpp()) return 5;
  if (later.is_mfma() || (rules == Rules::cdna1 && later.is("v_accvgpr_write"))) return 4;
  if (rules >= Rules::cdna3 && (later.selects_lane() || later.is_any({"v_readfirstlane", "v_permlane"}))) return 4;
  return 0;
}

// gfx908 reaches its accumulation registers only by MFMA and two moves.
unsigned on_separate_accumulators(const Dependence& pair) {
  const auto& [earlier, later, first, second] = pair;
  if (!first.writes())
    return earlier.passes > 2 && first.source == 2 && later.is("v_accvgpr_write") ? earlier.passes - 3 : 0;
  if (!earlier.is_mfma()) return second.writes() ? 0 : later.is_mfma() && pair.reads_addend() ? 1 : 3;
  if (!later.is_mfma()) return second.writes() ? earlier.passes - 1 : earlier.passes + 2;
  if (second.writes() || static_cast<const RegisterRange&>(first) == second) return 0;
  return pair.reads_addend() ? 2 : 4;
}

// Until any instruction may use the result of an MFMA.
unsigned result_latency(Rules rules, const Facts& mfma) {
  if (mfma.is_double) return mfma.passes == 4 ? 6 : rules == Rules::cdna4 ? 19 : 11;
  if (rules >= Rules::cdna3 && !mfma.is_narrow) return mfma.passes + 2;
  return mfma.passes + 3 + (rules == Rules::cdna4 && mfma.passes != 2);
}

// An MFMA takes the result of another as its C, which is forwarded if it is the very same registers.
unsigned on_chained_addend(Rules rules, const Dependence& pair) {
  const auto& [earlier, later, first, second] = pair;
  const bool is_cdna3 = rules >= Rules::cdna3;
  if (earlier.is_double && !later.is_double && !is_cdna3) return 0;
  if (static_cast<const RegisterRange&>(first) == second) {
    if (earlier.is_double && later.is_double && earlier.passes == 4 && later.passes == 4) return 4;
    return is_cdna3 && earlier.passes == 2 ? 2 : 0;
  }
  if (!is_cdna3) return earlier.is_double ? (earlier.passes == 4 ? 4 : 9) : earlier.passes + later.is_double;
  if (!earlier.is_narrow && later.is_narrow) return 0;
  if (earlier.is_double) return earlier.passes == 4 ? 4 : rules == Rules::cdna4 ? 17 : 9;
  if (!earlier.is_narrow) return earlier.passes;
  return earlier.passes + 1 + (rules == Rules::cdna4 && (later.is_narrow || earlier.passes != 2));
}

unsigned after_mfma(Rules rules, const Dependence& pair) {
  const auto& [earlier, later, first, second] = pair;
  if (!first.writes()) {
    // C is read over all the passes.
    const bool reads_late = first.source == 2 && (rules >= Rules::cdna3 ? earlier.is_narrow : !earlier.is_double);
    return reads_late && second.writes() && later.is_vector_alu() && !later.is_mfma() ? earlier.passes - 1 : 0;
  }
  if (later.is_mfma() && second.writes()) return 0;
  if (later.is_mfma() && pair.reads_addend()) return on_chained_addend(rules, pair);
  // A load returns long after any product is done.
  if (later.is_memory() && second.writes()) return 0;
  if (earlier.is_double && later.is_memory()) return earlier.passes == 4 ? 9 : 18;
  if (earlier.is_double && second.writes()) return earlier.passes == 4 ? 6 : 11;
  return result_latency(rules, earlier);
}

unsigned after_vector_alu(Rules rules, const Dependence& pair) {
  const auto& [earlier, later, first, second] = pair;
  if (!first.writes()) return 0;
  if (rules >= Rules::cdna2 && earlier.is("v_dot")) {
    const bool is_chained = later.name == earlier.name && (second.writes() || pair.reads_addend());
    // The manual makes no exception for memory instructions, but llama.cpp's kernels do.
    return is_chained || later.is_mfma() || later.is_memory() ? 0 : 3;
  }
  if (second.writes()) return 0;
  if (later.is_mfma() || (later.is_dpp() && second.source == 0)) return 2;
  if (rules == Rules::cdna1)
    return later.is("v_accvgpr_write") || (earlier.is("v_accvgpr_read") && later.is_memory()) ? 2 : 0;
  if (rules < Rules::cdna3 || !later.is_vector_alu()) return 0;
  if (later.is("v_permlane")) return 2;
  return later.is_any({"v_readlane", "v_readfirstlane"}) || earlier.shifts_result() ||
         (earlier.is_transcendental() && !later.is_transcendental());
}

// A store of more than two words reads the last of them after it has issued.
unsigned after_store(Rules rules, const Dependence& pair) {
  const auto& [earlier, later, first, second] = pair;
  const MemoryOp& op = earlier.in->memory;
  const bool is_wide = op.writes() && op.bytes * (op.compares ? 2 : 1) > 8 && first.source >= MemoryOp::kData;
  if (!is_wide || first.writes() || earlier.in->src[MemoryOp::kScalarOffset].is_register()) return 0;
  return second.writes() && later.is_vector_alu() ? 1 + (rules >= Rules::cdna3) : 0;
}

unsigned wait_states_for(Rules rules, const Dependence& pair) {
  const Facts& earlier = pair.earlier;
  if (rules == Rules::rdna3)
    return earlier.in->matrix && pair.later.in->matrix && pair.is_read_after_write() && pair.second.source < 2;
  if (!pair.first.is_vector()) return on_scalar_register(rules, pair);
  if (earlier.is_vector_memory()) return after_store(rules, pair);
  if (!earlier.is_vector_alu()) return 0;
  if (rules == Rules::cdna1 && pair.first.is_accumulation()) return on_separate_accumulators(pair);
  return earlier.is_mfma() ? after_mfma(rules, pair) : after_vector_alu(rules, pair);
}

struct Need {
  void raise(unsigned count, unsigned id) {
    if (count > wait_states) *this = {count, id};
  }

  unsigned wait_states = 0, reg = RecentInstructions::kNoRegister;
};

Need need_between(Rules rules, const Facts& earlier, const Facts& later) {
  Need need;
  for (const RegisterUse& first : earlier.uses) {
    if (first.writes() && earlier.is_vector_alu() && first.shared_with(RegisterRange::scalar(kExec, 2)))
      need.raise(after_vector_write_to_exec(rules, later), first.first);
    if (first.writes() && first == RegisterRange::scalar(kM0) && earlier.is("s_") && later.is("s_sendmsg"))
      need.raise(1, first.first);
    for (const RegisterUse& second : later.uses)
      if (const auto reg = first.shared_with(second))
        need.raise(wait_states_for(rules, {earlier, later, first, second}), *reg);
  }
  const bool same_hardware_register = bit_field(earlier.in->immediate ^ later.in->immediate, 0, 6) == 0;
  if (earlier.is("s_setreg") && later.is_any({"s_setreg", "s_getreg"}) && same_hardware_register)
    need.raise(2, RecentInstructions::kNoRegister);
  return need;
}

// No rule asks for more wait states after this instruction.
unsigned reach_of(Rules rules, const Facts& facts) {
  const auto writes = [&](auto wanted) {
    return std::ranges::any_of(facts.uses, [&](const RegisterUse& use) { return use.writes() && wanted(use); });
  };
  if (rules == Rules::rdna3) return facts.in->matrix || facts.in->vector.writes_exec;
  if (facts.is_mfma()) return facts.is_double ? 19 : facts.passes + 4;
  if (facts.is_vector_alu()) return writes([](const RegisterUse& use) { return !use.is_vector(); }) ? 5 : 3;
  if (facts.is("s_setreg") || (facts.is_vector_memory() && facts.in->memory.writes())) return 2;
  return writes([](const RegisterUse& use) { return use == RegisterRange::scalar(kM0); });
}

// Shipped kernels count on what takes longer than one wait state. Packed floats cannot run beside an MFMA.
unsigned credit_for(const Facts& between, const Facts& earlier) {
  if (earlier.is("v_dot")) return between.is_memory() ? 2 : 0;
  if (!earlier.is_mfma()) return earlier.is("v_permlane") && between.is("v_permlane");
  if (between.is("v_pk_") && between.name.ends_with("_f32")) return earlier.passes - 1;
  return between.is_any({"v_mul_lo_u32", "v_mul_hi_"}) ? 3 : 0;
}
unsigned credit_for_jump(const Facts& earlier) { return earlier.is_mfma() || earlier.is("v_dot") ? 10 : 0; }

// From then on it is the later one's result that matters.
bool supersedes(const Facts& later, const Facts& earlier) {
  const Operand& result = later.in->dst;
  if (later.is("s_")) return result.overlaps(earlier.in->dst) || result.overlaps(earlier.in->flag);
  return later.is_mfma() && earlier.is_mfma() && result.overlaps(earlier.in->dst);
}

// On RDNA only the vector unit's own instructions fill a gap.
unsigned wait_states_of(Rules rules, const Facts& facts) {
  if (rules == Rules::rdna3) return facts.is_vector_alu();
  // Its answer comes from outside the SIMD, and AMD's own kernels put one where they need up to six.
  if (facts.is("s_barrier")) return 8;
  return facts.name == "s_nop" ? bit_field(facts.in->immediate, 0, 4) + 1 : 1;
}

}  // namespace

RecentInstructions::Effect RecentInstructions::advance(std::vector<Entry>& recent, const CodeBlock& block) const {
  struct Earlier {
    Entry entry;
    Facts facts;
    unsigned reach;
  };
  std::vector<Earlier> window;
  const auto remember = [&](const Entry& entry, Facts facts) {
    if (const unsigned reach = reach_of(rules_, facts)) window.push_back({entry, std::move(facts), reach});
  };
  // A state ends with an entry that has no instruction, and says where the code goes on unless it jumps.
  const bool has_jumped = !recent.empty() && recent.back().pc != block.pc;
  for (Entry entry : recent) {
    if (!entry.instruction) continue;
    Facts facts(*entry.instruction, rules_);
    if (has_jumped) entry.age += credit_for_jump(facts);
    remember(entry, std::move(facts));
  }

  Effect hazards;
  uint64_t pc = block.pc;
  for (const Instruction* in : block.instructions) {
    Facts later(*in, rules_);
    // An MFMA stalls until the one before it is through, which that one's own rules already allow for.
    const auto older = window | std::views::reverse;
    const auto previous = std::ranges::find_if(older, [](const Earlier& one) { return one.facts.is_mfma(); });
    const bool stalls = later.is_mfma() && previous != older.end() && previous->entry.age + 1U < previous->facts.passes;
    const unsigned stall = stalls ? previous->facts.passes - 1 - previous->entry.age : 0;
    Hazard worst{};
    for (auto earlier = older.begin(); earlier != older.end(); ++earlier) {
      const Need need = need_between(rules_, earlier->facts, later);
      const unsigned found = earlier->entry.age + (earlier > previous ? stall : 0);
      if (need.wait_states > found + worst.needed - worst.found)
        worst = {pc, earlier->entry.pc, need.reg, need.wait_states, found};
    }
    if (worst.needed != 0) hazards.push_back(worst);

    // As if the gap had been filled, so that one that is missing is one finding.
    const unsigned elapsed = wait_states_of(rules_, later) + stall + worst.needed - worst.found;
    for (Earlier& earlier : window) earlier.entry.age += elapsed + credit_for(later, earlier.facts);
    std::erase_if(window, [&](const Earlier& earlier) {
      return earlier.entry.age >= earlier.reach || supersedes(later, earlier.facts);
    });
    remember({pc, in, 0}, std::move(later));
    pc += in->size;
  }
  recent.clear();
  for (const Earlier& earlier : window) recent.push_back(earlier.entry);
  if (!recent.empty()) recent.push_back({pc, nullptr, 0});
  return hazards;
}

}  // namespace aqlet::sim
