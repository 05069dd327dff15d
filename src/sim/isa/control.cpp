// Branches, calls, barriers, traps, messages, hardware registers, and the hints that do nothing here.
#include <algorithm>
#include <chrono>

#include "sim/isa/families.hpp"
#include "sim/isa/observer.hpp"
#include "sim/machine.hpp"

namespace aqlet::sim {
namespace {

bool is_hint(std::string_view name) {
  constexpr std::string_view kPrefixes[] = {
      // Scheduling.
      "s_nop", "v_nop", "ds_nop", "s_delay_alu", "s_clause", "s_setprio", "s_wakeup", "v_pipeflush", "s_version",
      // Prefetches and the instruction cache.
      "s_prefetch_", "s_buffer_prefetch_", "s_inst_prefetch", "s_set_inst_prefetch_", "s_atc_probe", "s_icache_inv",
      // Profiling, exception flags, and branches that are taken only under a debugger.
      "s_ttracedata", "s_incperflevel", "s_decperflevel", "v_clrexcp", "s_cbranch_cdbg"};
  return std::any_of(std::begin(kPrefixes), std::end(kPrefixes), [&](auto prefix) { return name.starts_with(prefix); });
}

void announce_no_op(Wave& wave, const Instruction& /*in*/) {
  for (Observer* observer : wave.around->subscribers->to(Event::no_op)) observer->no_op(wave);
}

void jump(Wave& wave, const Instruction& in) { wave.next_pc += in.immediate; }

template <bool Wanted>
void jump_on_scc(Wave& wave, const Instruction& in) {
  if ((wave.s[kScc] != 0) == Wanted) jump(wave, in);
}

template <bool Wanted>
void jump_on_mask(Wave& wave, const Instruction& in) {
  if ((wave.mask(in.src[0].reg) != 0) == Wanted) jump(wave, in);
}

void call_relative(Wave& wave, const Instruction& in) {
  wave.set_scalar(in.dst.reg, wave.next_pc);
  wave.calls.call(wave.next_pc);
  jump(wave, in);
}

void call_absolute(Wave& wave, const Instruction& in) {
  const auto target = read_scalar<uint64_t>(wave, in.src[0]);
  wave.set_scalar(in.dst.reg, wave.next_pc);
  if (in.dst.reg == kNull)
    wave.calls.jump(target);
  else
    wave.calls.call(wave.next_pc);
  wave.next_pc = align_down(target, 4);
}

bool decode_branch(Syntax& syntax, Instruction& out) {
  std::string_view name = syntax.name();
  if (name == "s_setpc_b64" || name == "s_swappc_b64") {
    out.dst = name == "s_setpc_b64" ? Operand::scalar(kNull, 2) : syntax.take_scalar_result(Type::u64);
    out.src[0] = syntax.take_uniform(Type::u64);
    out.run = call_absolute;
    return true;
  }
  if (name == "s_branch") {
    out.run = jump;
  } else if (name == "s_call_b64") {
    out.dst = syntax.take_scalar_result(Type::u64);
    out.run = call_relative;
  } else if (name == "s_cbranch_scc0" || name == "s_cbranch_scc1") {
    out.src[0] = Operand::scalar(kScc);
    out.run = name.ends_with('1') ? jump_on_scc<true> : jump_on_scc<false>;
  } else if (name.starts_with("s_cbranch_vcc") || name.starts_with("s_cbranch_exec")) {
    out.src[0] = Operand::scalar(name.starts_with("s_cbranch_vcc") ? kVcc : kExec, syntax.isa().mask_words());
    out.run = name.ends_with("nz") ? jump_on_mask<true> : jump_on_mask<false>;
  } else {
    return false;
  }
  syntax.skip_operand();
  out.immediate = 4 * sign_extend(syntax.raw_immediate(), 16);
  return true;
}

template <Wave::State State>
void enter(Wave& wave, const Instruction&) {
  wave.state = State;
}

void trap(Wave&, const Instruction&) { throw Halt{Halt::Cause::trap}; }

void signal_barrier(Wave& wave, const Instruction& in) {
  if (in.flag) wave.s[kScc] = wave.around->barrier_signals == 0;
  ++wave.around->barrier_signals;
  for (Observer* observer : wave.around->subscribers->to(Event::barrier_signalled)) observer->barrier_signalled(wave);
}

void whole_barrier(Wave& wave, const Instruction& in) {
  signal_barrier(wave, in);
  wave.state = Wave::State::at_barrier;
}

bool decode_barrier(Syntax& syntax, Instruction& out) {
  const std::string_view name = syntax.name();
  if (name == "s_barrier") {
    out.run = whole_barrier;
    return true;
  }
  if (name != "s_barrier_wait" && !name.starts_with("s_barrier_signal")) return false;
  constexpr int32_t kWorkGroupBarrier = -1;
  if (sign_extend(syntax.take_integer(), 16) != kWorkGroupBarrier) throw Refusal{"named barriers are not simulated"};
  out.run = name == "s_barrier_wait" ? enter<Wave::State::at_barrier> : signal_barrier;
  if (name.ends_with("_isfirst")) out.flag = Operand::scalar(kScc);
  return true;
}

// The instructions after which the scheduler may have something to do.
bool decode_state_change(Syntax& syntax, Instruction& out) {
  const std::string_view name = syntax.name();
  const uint32_t immediate = syntax.raw_immediate();
  if (name == "s_endpgm") {
    out.run = enter<Wave::State::ended>;
  } else if (name == "s_sleep" || name == "s_sleep_var") {
    out.run = enter<Wave::State::sleeping>;
  } else if (name == "s_trap") {
    // With no debugger attached, a breakpoint returns at once.
    constexpr uint32_t kDebugTrap = 3;
    if ((immediate & 0xff) != kDebugTrap) out.run = trap;
  } else if (name == "s_sethalt") {
    if (immediate & 1) out.run = trap;
  } else if (name == "s_sendmsg") {
    constexpr uint32_t kInterrupt = 1, kReleaseRegisters = 3;
    if (immediate == kInterrupt)
      out.run = enter<Wave::State::interrupting>;
    else if (immediate != kReleaseRegisters || !syntax.isa().has(abi::kReleasesVgprs))
      throw Refusal{"this message is not simulated"};
  } else {
    return false;
  }
  syntax.ignore_rest();
  return true;
}

// Both clocks tick at 100 MHz.
uint64_t clock_ticks() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(10); }

void write_result(Wave& wave, const Instruction& in, uint64_t value) {
  if (in.dst.type == Type::u64)
    wave.set_scalar(in.dst.reg, value);
  else
    wave.s[in.dst.reg] = static_cast<uint32_t>(value);
}

bool decode_query(Syntax& syntax, Instruction& out) {
  const std::string_view name = syntax.name();
  constexpr uint32_t kGetDoorbell = 128, kGetRealTime = 131;
  const bool is_message = name.starts_with("s_sendmsg_rtn_");
  const uint32_t message = is_message ? syntax.raw_immediate() & 0xff : 0;
  if (name == "s_getpc_b64")
    out.run = [](Wave& wave, const Instruction& in) { write_result(wave, in, wave.pc + in.size); };
  else if (name == "s_memtime" || name == "s_memrealtime" || message == kGetRealTime)
    out.run = [](Wave& wave, const Instruction& in) { write_result(wave, in, clock_ticks()); };
  else if (message == kGetDoorbell)
    out.run = [](Wave& wave, const Instruction& in) { write_result(wave, in, 0); };
  else
    return false;
  out.dst = syntax.take_scalar_result(name.ends_with("_b32") ? Type::u32 : Type::u64);
  if (is_message) syntax.skip_operand();
  return true;
}

// The operand of s_getreg and s_setreg.
struct HardwareField {
  static constexpr uint32_t kMode = 1;

  static constexpr int32_t encode(uint32_t id, uint32_t offset, uint32_t width) {
    return static_cast<int32_t>(id | offset << 6 | (width - 1) << 11);
  }
  explicit HardwareField(uint32_t encoded)
      : id(bit_field(encoded, 0, 6)), offset(bit_field(encoded, 6, 5)), width(bit_field(encoded, 11, 5) + 1) {}

  uint32_t id, offset, width;
};

template <uint32_t (*Read)(const Wave&)>
void get_register(Wave& wave, const Instruction& in) {
  const HardwareField field(in.immediate);
  wave.s[in.dst.reg] = bit_field(Read(wave), field.offset, field.width);
}

uint32_t mode_bits(const Wave& wave) { return wave.mode.bits; }
uint32_t aperture_bases(const Wave&) { return kLdsAperture >> 48 << 16 | kPrivateAperture >> 48; }
uint32_t clock_low(const Wave&) { return static_cast<uint32_t>(clock_ticks()); }
uint32_t clock_high(const Wave&) { return clock_ticks() >> 32; }
uint32_t all_zero(const Wave&) { return 0; }

Handler register_reader(const Isa& isa, uint32_t id) {
  constexpr uint32_t kTrapStatus = 3, kHardwareId = 4, kMemoryBases = 15, kDieId = 20, kHardwareId1 = 23,
                     kHardwareId2 = 24, kCyclesLow = 29, kCyclesHigh = 30;
  switch (id) {
    case HardwareField::kMode: return get_register<mode_bits>;
    case kMemoryBases: return get_register<aperture_bases>;
    case kCyclesLow: return get_register<clock_low>;
    case kCyclesHigh: return get_register<clock_high>;
    // No exception has been recorded, and every wave is in the first slot of the first unit.
    case kTrapStatus:
    case kHardwareId:
    case kHardwareId1:
    case kHardwareId2: return get_register<all_zero>;
    case kDieId: return isa.has(abi::kDieIdRegister) ? get_register<all_zero> : nullptr;
    default: return nullptr;
  }
}

void set_mode(Wave& wave, const Instruction& in) {
  const HardwareField field(in.immediate);
  // Only s_setvskip, which ends its block, changes that bit.
  const auto mask = static_cast<uint32_t>(low_bits(field.width) << field.offset) & ~(1U << Mode::kSkipBit);
  wave.mode.bits = (wave.mode.bits & ~mask) | (read_scalar(wave, in.src[0]) << field.offset & mask);
}

void set_skipping(Wave& wave, const Instruction& in) {
  const uint32_t skips = bit_field(read_scalar(wave, in.src[0]), read_scalar(wave, in.src[1]) % 32, 1);
  wave.mode.bits = (wave.mode.bits & ~(1U << Mode::kSkipBit)) | skips << Mode::kSkipBit;
}

bool decode_hardware_register(Syntax& syntax, Instruction& out) {
  const std::string_view name = syntax.name();
  if (name == "s_setvskip") {
    for (unsigned i = 0; i < 2; ++i) out.src[i] = syntax.take_uniform();
    out.run = set_skipping;
    out.ends_block = true;
    return true;
  }
  if (name == "s_round_mode" || name == "s_denorm_mode") {
    out.immediate = HardwareField::encode(HardwareField::kMode, name == "s_round_mode" ? 0 : 4, 4);
    out.src[0] = syntax.take_uniform();
    out.run = set_mode;
    return true;
  }
  const bool reads = name == "s_getreg_b32";
  if (!reads && !name.starts_with("s_setreg_")) return false;
  out.immediate = static_cast<int32_t>(syntax.raw_immediate());
  const uint32_t id = HardwareField(out.immediate).id;
  if (reads) out.dst = syntax.take_scalar_result();
  syntax.skip_operand();
  if (!reads) out.src[0] = syntax.take_uniform();

  // Private memory is found without the flat scratch base, and instructions are not scheduled.
  constexpr uint32_t kFlatScratchLow = 20, kFlatScratchHigh = 21, kSchedulingMode = 26;
  const Isa& isa = syntax.isa();
  const bool is_flat_scratch = isa.has(abi::kFlatScratchRegister) && (id == kFlatScratchLow || id == kFlatScratchHigh);
  if (!reads && (is_flat_scratch || (isa.has(abi::kSchedulingModeRegister) && id == kSchedulingMode))) return true;
  out.run = reads ? register_reader(isa, id) : id == HardwareField::kMode ? set_mode : nullptr;
  if (!out.run) throw Refusal{"hardware register " + std::to_string(id) + " is not simulated"};
  return true;
}

// M0 holds the index in bits 0 to 7, and in bits 12 to 15 the operands that it applies to.
void set_index(Wave& wave, const Instruction& in) {
  wave.s[kM0] = (wave.s[kM0] & ~0xffU) | (read_scalar(wave, in.src[0]) & 0xff);
}
void set_indexed_operands(Wave& wave, const Instruction& in) {
  wave.s[kM0] = (wave.s[kM0] & ~0xf000U) | (in.immediate & 0xf) << 12;
}
void start_indexing(Wave& wave, const Instruction& in) {
  set_index(wave, in);
  set_indexed_operands(wave, in);
  wave.indexing = true;
}

bool decode_indexing(Syntax& syntax, Instruction& out) {
  std::string_view name = syntax.name();
  if (!consume(name, "s_set_gpr_idx_")) return false;
  if (name == "off") {
    out.run = [](Wave& wave, const Instruction&) { wave.indexing = false; };
    return true;
  }
  out.dst = Operand::scalar(kM0);
  if (name != "mode") out.src[0] = syntax.take_uniform();
  out.immediate = static_cast<int32_t>(syntax.raw_immediate() >> (name == "on" ? 8 : 0));
  out.run = name == "on" ? start_indexing : name == "idx" ? set_index : set_indexed_operands;
  syntax.ignore_rest();
  return true;
}

}  // namespace

bool decode_control(Syntax& syntax, Instruction& out) {
  if (is_hint(syntax.name())) {
    if (syntax.name() == "s_nop") out.immediate = static_cast<int32_t>(syntax.raw_immediate());
    if (syntax.name() == "s_nop" && out.immediate == 0) out.run = announce_no_op;
    syntax.ignore_rest();
    return true;
  }
  out.ends_block = decode_branch(syntax, out) || decode_barrier(syntax, out) || decode_state_change(syntax, out) ||
                   decode_indexing(syntax, out);
  return out.ends_block || decode_query(syntax, out) || decode_hardware_register(syntax, out);
}

}  // namespace aqlet::sim
