#include "sim/decode/decoder.hpp"

#include <algorithm>

#include "sim/isa/families.hpp"

namespace aqlet::sim {
namespace {

Instruction refused(std::string text, size_t size, std::string reason) {
  Instruction instruction;
  instruction.run = [](Wave&, const Instruction&) { throw Halt{Halt::Cause::unsupported}; };
  instruction.size = size;
  instruction.ends_block = true;
  instruction.text = std::move(text);
  instruction.refusal = std::move(reason);
  return instruction;
}

std::string why_unknown(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kKinds[] = {
      {"image_", "images"},
      {"_format_", "formatted buffer accesses"},
      {"ds_gws_", "global wave synchronisation (GWS) instructions"},
  };
  for (const auto& [part, kind] : kKinds)
    if (name.find(part) != std::string_view::npos) return std::string(kind) + " are not simulated";
  return "it is not simulated";
}

// LLVM remarks on an operand that is outside its register class, although compilers emit some of those.
std::string without_remarks(std::string text) {
  for (size_t open = 0; (open = text.find("/*")) != std::string::npos;)
    text.erase(open, std::min(text.find("*/", open), text.size()) + 2 - open);
  return text;
}

Instruction decode_one(const Isa& isa, std::string_view text, uint32_t first_word) {
  Syntax syntax(isa, text, first_word);
  Instruction instruction;
  const bool known = decode_ordering(syntax, instruction) || decode_control(syntax, instruction) ||
                     decode_scalar_alu(syntax, instruction) || decode_cross_lane(syntax, instruction) ||
                     decode_matrix(syntax, instruction) || decode_narrow_conversion(syntax, instruction) ||
                     decode_vector_alu(syntax, instruction) || decode_memory(syntax, instruction);
  if (!known) throw Refusal{why_unknown(syntax.name())};
  syntax.finish();
  assign_counters(syntax, instruction);
  return instruction;
}

Instruction decode_text(const Isa& isa, std::string_view text, uint32_t first_word) {
  if (text.find(';') != std::string_view::npos) throw Refusal{"it is not a valid encoding"};
  constexpr std::string_view kDual = " :: ";
  const size_t split = text.find(kDual);
  if (split == std::string_view::npos) return decode_one(isa, text, first_word);
  Instruction dual;
  pair_up(dual, decode_one(isa, text.substr(0, split), first_word),
          decode_one(isa, text.substr(split + kDual.size()), first_word));
  return dual;
}

Instruction build(const Isa& isa, const Disassembler::Result& printed, uint32_t first_word) {
  const std::string text = without_remarks(printed.text);
  try {
    Instruction instruction = decode_text(isa, text, first_word);
    instruction.size = printed.size;
    instruction.text = text;
    for (Instruction& step : instruction.steps) step.text = text;
    return instruction;
  } catch (Refusal& refusal) {
    return refused(text, printed.size, std::move(refusal.reason));
  }
}

}  // namespace

const Instruction& Decoder::decode(std::span<const std::byte> code) {
  const std::string_view bytes(reinterpret_cast<const char*>(code.data()), std::min(code.size(), kLongestInstruction));
  const std::lock_guard lock(mutex_);
  // No instruction is the beginning of another.
  for (size_t size = 4; size <= bytes.size(); size += 4)
    if (const auto found = known_.find(bytes.substr(0, size)); found != known_.end()) return found->second;

  const auto first_word = load_unaligned<uint32_t>(code.data());
  const Disassembler::Result printed = disassembler_.disassemble(code);
  if (!printed.text.empty())
    return known_.emplace(bytes.substr(0, printed.size), build(isa_, printed, first_word)).first->second;
  const std::string reason = "it is not a " + std::string(isa_.processor->name) + " instruction";
  return invalid_.emplace(first_word, refused(".long " + hexadecimal(first_word), 4, reason)).first->second;
}

}  // namespace aqlet::sim
