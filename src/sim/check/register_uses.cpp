#include "sim/check/register_uses.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace aqlet::sim {
namespace {

void add(std::vector<RegisterUse>& uses, const Operand& operand, uint8_t source, bool is_narrow) {
  // Staging rows, SCC and the sink are the simulator's own, or are never late.
  if (!operand.is_register() || operand.reg >= (operand.is_vector() ? kFirstStaging : kScc)) return;
  RegisterUse use;
  use.first = operand.reg + (operand.is_vector() ? 0 : kFirstScalarId);
  use.words = operand.words;
  if (is_narrow) use.halves = operand.shift < 16 ? RegisterRange::kLowHalf : RegisterRange::kHighHalf;
  use.source = source;
  use.is_lane_mask = operand.type == Type::mask;
  uses.push_back(use);
}

void add_all(std::vector<RegisterUse>& uses, const Instruction& in) {
  using Relative = Instruction::Relative;
  const bool is_relative = in.relative != Relative::none;
  for (size_t i = is_relative && in.relative != Relative::destination; i < in.src.size(); ++i) {
    const bool is_short_store = i == MemoryOp::kData && in.memory.writes() && in.memory.bytes <= 2;
    add(uses, in.src[i], i, in.src[i].width <= 16 || is_short_store);
  }
  if (in.text.starts_with("v_permlane") && in.text.find("_swap") != std::string::npos) {
    add(uses, in.dst, 1, false);
    add(uses, in.src[0], RegisterUse::kResult, false);
  }
  if (is_relative) add(uses, Operand::scalar(kM0), 1, false);
  if (!is_relative || in.relative == Relative::source)
    add(uses, in.dst, RegisterUse::kResult, in.dst.width <= 16 && in.dst.rest == Operand::Rest::keep);
  add(uses, in.flag, RegisterUse::kResult, false);
  if (in.vector.writes_exec) add(uses, Operand::scalar(kExec, in.flag.words), RegisterUse::kResult, false);
  for (const auto* parts : {&in.halves, &in.steps})
    for (const Instruction& part : *parts) add_all(uses, part);
}

}  // namespace

std::vector<RegisterUse> register_uses(const Instruction& instruction) {
  std::vector<RegisterUse> uses;
  uses.reserve(4);
  add_all(uses, instruction);
  if (!instruction.halves.empty() || !instruction.steps.empty())
    std::ranges::stable_partition(uses, [](const RegisterUse& use) { return !use.writes(); });
  return uses;
}

std::string register_name(unsigned id) {
  if (id < kFirstScalarId) return id < kFirstAgpr ? fmt::format("v{}", id) : fmt::format("a{}", id - kFirstAgpr);
  const unsigned reg = id - kFirstScalarId;
  if (reg < kVcc) return fmt::format("s{}", reg);
  if (reg == kM0) return "m0";
  if (reg >= kTtmp && reg < kM0) return fmt::format("ttmp{}", reg - kTtmp);
  return fmt::format("{}_{}", reg < kTtmp ? "vcc" : "exec", reg % 2 == 0 ? "lo" : "hi");
}

}  // namespace aqlet::sim
