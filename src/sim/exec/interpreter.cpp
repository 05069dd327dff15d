#include "sim/exec/interpreter.hpp"

#include <algorithm>
#include <utility>

#include "sim/memory/view.hpp"

namespace aqlet::sim {
namespace {

constexpr size_t kLongestBlock = 1024;
// Programs that keep loading code would otherwise keep all of it.
constexpr size_t kMostBlocks = 1 << 16;

// Compilers run an indexed access ahead of the test of its index, so one past the wave's registers is no fault. As on
// hardware, it reads the first register and writes none.
void shift_register(Operand& operand, uint32_t by, const RegisterCounts& granted, bool is_written) {
  if (!operand.is_register() || operand.type == Type::mask) return;
  const uint64_t end = !operand.is_vector()       ? granted.sgprs
                       : operand.reg < kFirstAgpr ? granted.vgprs
                                                  : kFirstAgpr + granted.agprs;
  const unsigned sink = operand.is_vector() ? kFirstStaging : kNull;
  operand.reg = fits(by, operand.reg + operand.words, end) ? operand.reg + by : is_written ? sink : 0;
}

// The instruction with the registers that M0 selects.
Instruction resolve(const Wave& wave, Instruction in, const RegisterCounts& granted) {
  using Relative = Instruction::Relative;
  const uint32_t m0 = wave.s[kM0];
  if (in.relative == Relative::none) {
    for (unsigned i = 0; i < 4; ++i) {
      Operand& operand = i < 3 ? in.src[i] : in.dst;
      if (operand.is_vector() && has_lane(m0, 12 + i)) shift_register(operand, m0 & 0xff, granted, i == 3);
    }
    return in;
  }
  const bool split = in.relative == Relative::split;
  if (in.relative != Relative::destination)
    shift_register(in.src[0], split ? bit_field(m0, 0, 10) : m0, granted, false);
  if (in.relative != Relative::source) shift_register(in.dst, split ? bit_field(m0, 16, 10) : m0, granted, true);
  return in;
}

void run_observed(Wave& wave, const Instruction& in) {
  for (Observer* observer : wave.around->subscribers->to(Event::executing))
    if (observer->is_watching(wave)) observer->executing(wave, in);
  in.run(wave, in);
}

void count_issue(Wave& wave, const Instruction& in) {
  ++wave.issued[in.counting.counts_on[Counter::store] ? Counter::store : Counter::load];
}

void announce_ordering(Wave& wave, const Instruction& in) {
  for (Observer* observer : wave.around->subscribers->to(Event::ordering)) observer->ordering(wave, in);
}

// See CodeBlock.
bool must_come_last(const Instruction& in) {
  const Operand exec = Operand::scalar(kExec, 2);
  return in.dst.overlaps(exec) || in.flag.overlaps(exec) || in.vector.writes_exec || in.memory.space == Space::flat ||
         std::ranges::any_of(in.steps, must_come_last);
}

bool loads_into_lds(const Instruction& in) {
  return in.counting.is_vector_memory() && !in.steps.empty() && in.steps.back().memory.space == Space::lds;
}

}  // namespace

void Interpreter::run_carefully(Wave& wave, const Block& block, const Step& step) {
  const Instruction& in = *step.instruction;
  if (wave.mode.skips_vectors() && !in.text.starts_with("s_")) return;
  if (step.is_notice) return step.run(wave, in);
  const RegisterCounts& granted = block.checked.registers;
  if (block.lacks_registers) {
    RegisterCounts named;
    named.include(in);
    if (!granted.covers(named)) throw Halt{Halt::Cause::registers};
  }
  if (!in.steps.empty())
    for (const Instruction& part : in.steps) run_observed(wave, part);
  else if (in.relative != Instruction::Relative::none || (wave.indexing && in.vector.function))
    run_observed(wave, resolve(wave, in, granted));
  else
    run_observed(wave, in);
}

// Runs the block from `step` on, and leaves it at the step that throws.
inline void Interpreter::run_steps(Wave& wave, const Block& block, const Step*& step) {
  const uint64_t start = block.pc;
  const bool careful = block.needs_care || wave.indexing || wave.mode.skips_vectors();
  wave.next_pc = start + block.bytes.size();
  for (const Step* const end = block.steps.data() + block.steps.size(); step != end; ++step) {
    wave.pc = start + step->offset;
    if (careful || wave.watchers != 0) [[unlikely]]
      run_carefully(wave, block, *step);
    else
      step->run(wave, *step->instruction);
  }
}

uint32_t Interpreter::run(Wave& wave, const CodeContext& code, uint32_t limit) {
  const auto observers = wave.around->subscribers->to(Event::entering);
  uint32_t count = 0;
  size_t resume_at = std::exchange(wave.resume_at, 0);
  while (wave.state == Wave::State::running && count < limit) {
    const Block& block = block_at(wave, code);
    // Hardware takes hundreds of cycles over such a load, and shipped kernels let other waves finish reading meanwhile.
    if (block.starts_with_load_into_lds && count != 0) [[unlikely]]
      break;
    const Step* step = block.steps.data();
    if (resume_at != 0) [[unlikely]]
      step += std::min(std::exchange(resume_at, 0) - 1, block.steps.size());
    else
      for (Observer* observer : observers) observer->entering(wave, block);
    try {
      run_steps(wave, block, step);
    } catch (const Postponed&) {
      wave.next_pc = block.pc;
      wave.resume_at = step - block.steps.data() + 1;
      throw;
    }
    count += block.steps.size() + 1;
  }
  return count;
}

inline const Interpreter::Block& Interpreter::block_at(Wave& wave, const CodeContext& code) {
  const Block*& recent = recent_[wave.next_pc / 4 % recent_.size()];
  if (!recent || recent->pc != wave.next_pc || recent->checked.serial != code.serial) [[unlikely]]
    recent = &look_up(wave, code);
  return *recent;
}

const Interpreter::Block& Interpreter::look_up(Wave& wave, const CodeContext& code) {
  if (blocks_.size() >= kMostBlocks) {
    blocks_.clear();
    recent_.fill(nullptr);
  }
  const Subscribers& subscribers = *wave.around->subscribers;
  const unsigned notices = (subscribers.to(Event::ordering).empty() ? 0 : kOrdering) |
                           (subscribers.to(Event::entering).empty() ? 0 : kEntering);
  Block& block = blocks_[wave.next_pc | notices];
  if (block.checked.serial == code.serial) return block;

  const std::span<const std::byte> memory = wave.around->memory->code_at(wave.next_pc);
  if (memory.empty()) throw Halt{Halt::Cause::wild_jump, wave.next_pc};
  const bool unchanged = block.checked.decoder == code.decoder && !block.is_refused &&
                         block.bytes.size() <= memory.size() &&
                         std::memcmp(block.bytes.data(), memory.data(), block.bytes.size()) == 0;
  if (!unchanged) build(block, memory, *code.decoder, notices);
  block.pc = wave.next_pc;
  block.checked = code;
  if (code.aliased_vgprs != 0) settle_aliases(block);
  block.lacks_registers = !block.checked.registers.covers(block.registers);
  block.needs_care = block.lacks_registers || block.has_relative;
  return block;
}

// The two kinds have rows of their own here, so the kind that is named second is withheld.
void Interpreter::settle_aliases(Block& block) {
  RegisterCounts& granted = block.checked.registers;
  if (named_.serial != block.checked.serial) named_ = {block.checked.serial};
  if (named_.has_aliases)
    granted.agprs = 0;
  else
    named_.has_agprs |= block.registers.agprs != 0;
  if (named_.has_agprs) return;
  named_.has_aliases |= block.registers.vgprs > granted.vgprs;
  granted.vgprs += block.checked.aliased_vgprs;
}

void Interpreter::build(Block& block, std::span<const std::byte> memory, Decoder& decoder, unsigned notices) {
  block = {};
  uint32_t size = 0;
  for (bool ended = false; !ended && size < kLongestBlock && memory.size() - size >= 4;) {
    const Instruction& instruction = decoder.decode(memory.subspan(size));
    if (loads_into_lds(instruction)) {
      if (size != 0) break;
      block.starts_with_load_into_lds = true;
    }
    if (notices & kEntering) block.instructions.push_back(&instruction);
    if (notices & kOrdering) {
      if (instruction.counting.is_vector_memory()) block.steps.push_back({count_issue, &instruction, size, true});
      if (instruction.counting.is_wait() || instruction.memory.cache_action != CacheAction::none)
        block.steps.push_back({announce_ordering, &instruction, size, true});
    }
    if (instruction.run)
      block.steps.push_back({instruction.run, &instruction, size});
    else
      for (const Instruction& step : instruction.steps) block.steps.push_back({step.run, &step, size});
    block.registers.include(instruction);
    block.has_relative |= instruction.relative != Instruction::Relative::none;
    block.is_refused = !instruction.refusal.empty();
    ended = instruction.ends_block || ((notices & kEntering) && must_come_last(instruction));
    size += instruction.size;
  }
  block.bytes.assign(memory.begin(), memory.begin() + size);
}

}  // namespace aqlet::sim
