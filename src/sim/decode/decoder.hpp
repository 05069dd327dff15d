// Machine code to Instructions, for one instruction set. Thread-safe.
//
// Instructions are remembered by their bytes and not by their address, so an entry cannot go stale, and they live as
// long as the decoder.
#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "sim/decode/disassembler.hpp"
#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

class Decoder {
 public:
  explicit Decoder(const Isa& isa) : isa_(isa), disassembler_(isa) {}

  const Isa& isa() const { return isa_; }

  // The instruction at the start of `code`, which has at least one word. One that cannot run has a refusal, and halts
  // the wave that reaches it.
  const Instruction& decode(std::span<const std::byte> code);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  const Isa isa_;
  std::mutex mutex_;
  Disassembler disassembler_;
  std::unordered_map<std::string, Instruction, Hash, std::equal_to<>> known_;
  // Kept apart, because the same first word may also begin a valid instruction.
  std::unordered_map<uint32_t, Instruction> invalid_;
};

}  // namespace aqlet::sim
