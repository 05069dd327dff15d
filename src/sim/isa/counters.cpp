#include "sim/isa/counters.hpp"

#include <algorithm>

#include "sim/isa/families.hpp"

namespace aqlet::sim {
namespace {

using Scheme = abi::WaitCounters;

// By counter.
constexpr std::string_view kSharedNames[] = {"vmcnt", "vscnt", "lgkmcnt", "lgkmcnt"},
                           kNamesByKind[] = {"loadcnt", "storecnt", "dscnt", "kmcnt"};

// Nothing for the counters of exports, images and the ALUs.
std::optional<Counter> counter_named(std::string_view name) {
  for (const Counter counter : kCounters)
    if (const auto index = static_cast<unsigned>(counter); name == kSharedNames[index] || name == kNamesByKind[index])
      return counter;
  return std::nullopt;
}

bool decode_wait(Syntax& syntax, Counting& out) {
  const Scheme scheme = syntax.isa().processor->wait_counters;
  const auto wait = [&](std::string_view name, uint32_t count) {
    if (const auto counter = counter_named(name))
      out.waits_until[*counter] = std::min(count, counter_limit(scheme, *counter));
  };
  std::string_view name = syntax.name();
  // gfx12 ignores the operand of the older instruction.
  if (name == "s_wait_idle" || (name == "s_waitcnt" && scheme == Scheme::by_kind)) {
    out.waits_until.fill(0);
  } else if (name == "s_waitcnt") {
    for (std::string_view field : syntax.words()) {
      const std::string_view counter = split_off(field, '(');
      if (!field.empty()) wait(counter, parse_integer(split_off(field, ')')));
    }
  } else if (consume(name, "s_waitcnt_") || consume(name, "s_wait_")) {
    // A wait on two counters has a byte for each.
    const std::string_view first = split_off(name, '_');
    wait(first, name.empty() ? syntax.raw_immediate() : bit_field(syntax.raw_immediate(), 8, 6));
    wait(name, bit_field(syntax.raw_immediate(), 0, 6));
  } else {
    return false;
  }
  syntax.ignore_rest();
  return true;
}

CacheAction cache_action(std::string_view name) {
  using enum CacheAction;
  constexpr std::pair<std::string_view, CacheAction> kPrefixes[] = {
      {"buffer_wbinvl1", invalidate_l1},   {"buffer_gl0_inv", invalidate_gl0},
      {"buffer_gl1_inv", invalidate_gl1},  {"s_gl1_inv", invalidate_gl1},
      {"buffer_invl2", invalidate_l2},     {"buffer_inv", invalidate},
      {"global_inv", invalidate},          {"global_wbinv", write_back_and_invalidate},
      {"global_wb", write_back},           {"buffer_wbl2", write_back},
      {"s_dcache_inv", invalidate_scalar}, {"s_dcache_wb", write_back_scalar}};
  for (const auto& [prefix, action] : kPrefixes)
    if (name.starts_with(prefix)) return action;
  return none;
}

// Takes "TH_LOAD_NT" or "TH_ATOMIC_NT_RETURN".
uint8_t temporal_hint(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (consume(name, "TH_ATOMIC_")) return (has("RETURN") ? 1 : 0) | (has("NT") ? 2 : 0) | (has("CASCADE") ? 4 : 0);
  if (!consume(name, "TH_LOAD_") && !consume(name, "TH_STORE_"))
    return name.starts_with("0x") ? parse_integer(name) : 0;
  constexpr std::string_view kNames[] = {"RT", "NT", "HT", "BYPASS", "NT_RT", "RT_NT", "NT_HT", "NT_WB"};
  const auto* const found = std::ranges::find(kNames, name);
  // Below system scope the fourth has other names.
  return found == std::end(kNames) ? 3 : found - kNames;
}

}  // namespace

unsigned counter_limit(Scheme scheme, Counter counter) {
  if (counter == Counter::scalar) return 31;
  return counter == Counter::lds && scheme == Scheme::shared ? 15 : 63;
}

std::string wait_text(Scheme scheme, Counter counter, unsigned count) {
  const auto index = static_cast<unsigned>(counter);
  const std::string number = std::to_string(count);
  if (scheme == Scheme::by_kind) return "s_wait_" + std::string(kNamesByKind[index]) + " " + number;
  if (counter == Counter::store) return "s_waitcnt_vscnt null, " + number;
  return "s_waitcnt " + std::string(kSharedNames[index]) + "(" + number + ")";
}

CachePolicy take_cache_policy(Syntax& syntax) {
  constexpr std::string_view kScopes[] = {"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"};
  const std::string_view scope = syntax.text("scope").value_or(kScopes[0]);
  syntax.flag("nv");
  return {.glc = syntax.flag("glc") || syntax.flag("sc0"),
          .slc = syntax.flag("slc") || syntax.flag("nt"),
          .scc = syntax.flag("scc") || syntax.flag("sc1"),
          .dlc = syntax.flag("dlc"),
          .scope = static_cast<uint8_t>(std::ranges::find(kScopes, scope) - kScopes),
          .temporal_hint = temporal_hint(syntax.text("th").value_or(""))};
}

bool decode_ordering(Syntax& syntax, Instruction& out) {
  out.memory.cache_action = cache_action(syntax.name());
  if (out.memory.cache_action == CacheAction::none) return decode_wait(syntax, out.counting);
  syntax.expect_no_operands();
  out.memory.policy = take_cache_policy(syntax);
  syntax.ignore_rest();
  return true;
}

void assign_counters(const Syntax& syntax, Instruction& out) {
  const Scheme scheme = syntax.isa().processor->wait_counters;
  const std::string_view name = syntax.name();
  const auto access = std::ranges::find_if(
      out.steps, [](const Instruction& step) { return step.memory.action != MemoryOp::Action::none; });
  const MemoryOp& op = access == out.steps.end() ? out.memory : access->memory;
  const bool reaches_memory = op.action != MemoryOp::Action::none || op.cache_action != CacheAction::none;
  Counting& counting = out.counting;
  if (name.starts_with("ds_")) {
    counting.counts_on[Counter::lds] = name != "ds_nop";
  } else if (name.starts_with("s_")) {
    if (!reaches_memory && !name.starts_with("s_mem") && !name.starts_with("s_sendmsg")) return;
    counting.counts_on[scheme == Scheme::by_kind ? Counter::scalar : Counter::lds] = true;
    counting.out_of_order = true;
  } else if (reaches_memory) {
    const bool only_stores = (op.writes() && !out.dst) || op.cache_action == CacheAction::write_back ||
                             op.cache_action == CacheAction::write_back_and_invalidate;
    counting.counts_on[only_stores && scheme != Scheme::shared ? Counter::store : Counter::load] = true;
    counting.counts_on[Counter::lds] = op.space == Space::flat;
    counting.out_of_order = op.space == Space::flat && scheme == Scheme::shared;
  }
  for (Instruction& step : out.steps) step.counting = counting;
}

}  // namespace aqlet::sim
