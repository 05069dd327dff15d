#include "sim/check/pointer_origins.hpp"

#include <algorithm>

namespace aqlet::sim {
namespace {

// One bit for each source that passes on to the result as a term of a sum.
unsigned terms_of(std::string_view text) {
  constexpr std::pair<std::string_view, unsigned> kTerms[] = {
      {"s_mov_b", 1},      {"v_mov_b", 1},      {"s_add_u32", 3},     {"s_add_co_u32", 3},
      {"s_add_nc_u64", 3}, {"v_add_co_u32", 3}, {"v_mad_u64_u32", 4}, {"v_mad_i64_i32", 4},
      {"v_mad_co_u64", 4}, {"v_mad_co_i64", 4}, {"v_lshl_add_u64", 5}};
  for (const auto& [start, terms] : kTerms)
    if (text.starts_with(start)) return terms;
  return 0;
}

}  // namespace

PointerOrigin PointerOrigins::origin_of(const Operand& operand) const {
  const auto found = std::ranges::find_if(
      known_, [&](const Known& known) { return known.reg.kind == operand.kind && known.reg.reg == operand.reg; });
  return found == known_.end() ? PointerOrigin{} : found->origin;
}

PointerOrigin PointerOrigins::origin_of_result(const Wave& wave, const Instruction& in,
                                               const VariableMap& variables) const {
  if (starts_one(in)) return {.lanes = wave.all_lanes};
  if (known_.empty() || in.vector.dpp) return {};
  PointerOrigin origin;
  for (const unsigned source : Lanes(terms_of(in.text)))
    if (const PointerOrigin term = origin_of(in.src[source]); term.lanes != 0) {
      if (origin.lanes != 0) return {};
      origin = term;
    }
  if (origin.lanes == 0 || origin.variable) {
    origin.lanes &= in.dst.is_vector() ? wave.exec() : wave.all_lanes;
    return origin;
  }

  if (!in.text.starts_with("s_add") || in.src[1].kind != Operand::Kind::constant) return {};
  // The sum lies within 2 GiB of the code, so its low word tells it.
  const uint32_t low = read_scalar(wave, in.src[0]) + read_scalar(wave, in.src[1]);
  const uint64_t address = wave.pc + static_cast<int32_t>(low - static_cast<uint32_t>(wave.pc));
  const VariableMap::Variable* const variable = variables.find(address);
  return variable ? PointerOrigin{wave.pc, variable, wave.all_lanes} : PointerOrigin{};
}

void PointerOrigins::forget_results(const Instruction& in) {
  std::erase_if(known_, [&](const Known& known) { return known.reg.overlaps(in.dst) || known.reg.overlaps(in.flag); });
  for (const std::vector<Instruction>* parts : {&in.halves, &in.steps})
    for (const Instruction& part : *parts) forget_results(part);
}

PointerOrigin PointerOrigins::follow(const Wave& wave, const Instruction& in, const VariableMap& variables) {
  const PointerOrigin result = origin_of_result(wave, in, variables);
  if (known_.empty() && result.lanes == 0) return {};

  PointerOrigin address;
  if (in.memory.action != MemoryOp::Action::none && in.memory.space != Space::buffer && in.steps.empty()) {
    const Operand& base = in.src[MemoryOp::kBase];
    address = origin_of(base.is_register() ? base : in.src[MemoryOp::kAddress]);
  }
  // The distance between two variables, once added to a pointer to one, leads to the other.
  const bool subtracts = in.text.find("_sub") != std::string::npos &&
                         std::ranges::any_of(in.src, [&](const Operand& src) { return origin_of(src).lanes != 0; });
  if (subtracts || wave.indexing || in.relative != Instruction::Relative::none) {
    clear();
    return {};
  }
  forget_results(in);
  if (result.lanes != 0) known_.push_back({in.dst.slice(0), result});
  return address.variable ? address : PointerOrigin{};
}

}  // namespace aqlet::sim
