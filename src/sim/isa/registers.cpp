#include "sim/isa/registers.hpp"

#include <algorithm>

namespace aqlet::sim {

void RegisterCounts::include(const Instruction& instruction) {
  for (const Instruction& step : instruction.steps) include(step);
  for_each_operand(instruction, [&](const Operand& operand) {
    const uint32_t end = operand.reg + operand.words;
    if (operand.kind == Operand::Kind::scalar && operand.reg < kFlatScratch) sgprs = std::max(sgprs, end);
    if (!operand.is_vector() || operand.reg >= kFirstStaging) return;
    if (operand.reg < kFirstAgpr)
      vgprs = std::max(vgprs, end);
    else
      agprs = std::max(agprs, end - kFirstAgpr);
  });
}

RegisterCounts granted_registers(const abi::KernelDescriptor& descriptor, const abi::Processor& processor, bool exact) {
  uint32_t total = descriptor.vgprs(processor);
  if (!exact) total = round_up(total, processor.per_lane(processor.vgpr_step, descriptor.wave_size()));
  if (processor.has(abi::kPermutesInHalves)) total += descriptor.shared_vgprs();
  const uint32_t vgprs = std::min(total, processor.has(abi::kUnifiedAgprs) ? descriptor.accum_offset() : kVgprs);
  const uint32_t agprs = processor.has(abi::kUnifiedAgprs) ? std::min(total - vgprs, kVgprs) : 0;
  return {.vgprs = vgprs,
          .agprs = processor.has(abi::kSeparateAgprs) ? vgprs : agprs,
          .sgprs = processor.has(abi::kAllocatedSgprs) ? std::min(descriptor.sgprs(), kGeneralSgprs) : kGeneralSgprs};
}

}  // namespace aqlet::sim
