// Runs waves. It belongs to one thread.
//
// Straight-line code is decoded into blocks when it is first reached. A block keeps the bytes that it was made from and
// is compared with memory once in each dispatch, so code can be replaced without any notice. The registers that it
// names are compared with the dispatch's at the same time.
//
// What must be announced to observers is built into the blocks, so that it costs nothing when nobody listens.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/decode/decoder.hpp"
#include "sim/isa/observer.hpp"
#include "sim/isa/registers.hpp"

namespace aqlet::sim {

// The code of one dispatch.
struct CodeContext {
  Decoder* decoder = nullptr;
  // No two dispatches have the same one, and none has zero.
  uint64_t serial = 0;
  // Changes when code is announced or removed.
  uint64_t generation = 0;
  // What each wave has.
  RegisterCounts registers = {};
  // Further vector registers, which are its first accumulation registers too. A kernel may use either name, not both.
  uint32_t aliased_vgprs = 0;
};

class Interpreter {
 public:
  // Runs the wave from next_pc until its state changes, it comes to a load into LDS, or about `limit` instructions have
  // run, and returns how many did. Throws Halt or Postponed, with the wave's pc on the instruction. A postponed wave
  // can be run again.
  uint32_t run(Wave& wave, const CodeContext& code, uint32_t limit);

 private:
  struct Step {
    Handler run;
    const Instruction* instruction;
    uint32_t offset;
    // It only tells observers of the instruction.
    bool is_notice = false;
  };
  // The events for which a block is built.
  enum Notices : uint8_t { kOrdering = 1, kEntering = 2 };
  struct Block : CodeBlock {
    // The last dispatch for which the block is known to be right.
    CodeContext checked;
    std::vector<std::byte> bytes;
    std::vector<Step> steps;
    RegisterCounts registers;
    bool has_relative = false, is_refused = false, starts_with_load_into_lds = false;
    // In the dispatch of `checked`: the waves lack some of `registers`; and that, or `has_relative`.
    bool lacks_registers = false, needs_care = false;
  };

  const Block& block_at(Wave& wave, const CodeContext& code);
  const Block& look_up(Wave& wave, const CodeContext& code);
  void settle_aliases(Block& block);
  static void run_carefully(Wave& wave, const Block& block, const Step& step);
  static void run_steps(Wave& wave, const Block& block, const Step*& step);
  static void build(Block& block, std::span<const std::byte> memory, Decoder& decoder, unsigned notices);

  // By address, with the Notices in its low bits.
  std::unordered_map<uint64_t, Block> blocks_;
  std::array<const Block*, 2048> recent_{};
  // What the blocks of the latest dispatch have named so far.
  struct {
    uint64_t serial = 0;
    bool has_agprs = false, has_aliases = false;
  } named_;
};

}  // namespace aqlet::sim
