#include "sim/exec/initial_state.hpp"

#include <algorithm>

namespace aqlet::sim {
namespace {

// With preloading, firmware skips a prologue that loads the same arguments on older firmware.
constexpr uint64_t kPreloadPrologue = 256;

class ScalarWriter {
 public:
  explicit ScalarWriter(Wave& wave) : wave_(wave) {}
  void seek(unsigned index) { next_ = index; }
  void word(uint32_t value) {
    if (next_ < kGeneralSgprs) wave_.s[next_++] = value;
  }
  void pair(uint64_t value) {
    word(static_cast<uint32_t>(value));
    word(value >> 32);
  }

 private:
  Wave& wave_;
  unsigned next_ = 0;
};

uint32_t preloaded_words(const Launch& launch) {
  return launch.isa().has(abi::kKernargPreload) ? bit_field(launch.descriptor.kernarg_preload, 0, 7) : 0;
}

void preload_arguments(const Wave& wave, const Launch& launch, ScalarWriter& out) {
  const uint64_t first = launch.kernarg + 4 * bit_field(launch.descriptor.kernarg_preload, 7, 9);
  for (uint64_t address = first; address < first + 4 * preloaded_words(launch); address += 4) {
    const Window window = wave.around->memory->window(address);
    if (!window.holds(address, 4)) throw Halt{Halt::Cause::preload, address};
    out.word(load_unaligned<uint32_t>(window.at(address)));
  }
}

void set_user_registers(const Wave& wave, const Launch& launch, ScalarWriter& out) {
  const auto wants = [&](unsigned bit) { return has_lane(launch.descriptor.properties, bit); };
  if (wants(0)) {
    // A buffer descriptor that interleaves the lanes and has no limit of its own.
    out.pair(kScratchDescriptorBase | uint64_t{1} << 63);
    out.word(~0U);
    out.word(1U << 23);
  }
  if (wants(1)) out.pair(launch.memory.packet.begin);
  if (wants(2)) out.pair(launch.memory.queue);
  if (wants(3)) out.pair(launch.kernarg);
  if (wants(4)) out.pair(launch.packet_index);
  if (wants(5)) out.pair(kScratchDescriptorBase);
  if (wants(6)) out.word(align_up(launch.packet.private_segment_size, 4));
  if (launch.fault != Fault::skipped_kernarg_preload) preload_arguments(wave, launch, out);
}

void set_system_registers(Wave& wave, const Launch& launch, Triple id, uint32_t waves, ScalarWriter& out) {
  const auto wants = [&](unsigned bit) { return has_lane(launch.descriptor.rsrc2, bit); };
  if (launch.fault == Fault::swapped_group_ids) std::swap(id[0], id[1]);
  if (launch.isa().has(abi::kGroupIdsInTtmps)) {
    wave.s[kTtmp + 7] = (id[1] & 0xffff) | (wants(9) ? id[2] << 16 : 0);
    wave.s[kTtmp + 8] = wave.index << 25;
    wave.s[kTtmp + 9] = id[0];
    return;
  }
  // The count may be larger than the registers in use.
  out.seek(bit_field(launch.descriptor.rsrc2, 1, 5));
  for (unsigned axis = 0; axis < 3; ++axis)
    if (wants(7 + axis)) out.word(id[axis]);
  if (wants(10)) out.word((wave.index == 0 ? 1U << 31 : 0) | wave.index << 20 | waves);
  // The wave's offset in scratch memory. Each wave has its own here.
  if (wants(0) && !launch.isa().has(abi::kArchitectedScratch)) out.word(0);
}

void set_work_item_ids(Wave& wave, const Launch& launch, const Triple& shape) {
  const unsigned last_axis = bit_field(launch.descriptor.rsrc2, 11, 2);
  const bool packed = launch.isa().has(abi::kPackedIds);
  Triple id = coordinates(uint64_t{wave.index} * wave.lanes, shape);
  for (const unsigned lane : Lanes(wave.exec())) {
    if (packed)
      wave.v[0][lane] = id[0] | (last_axis >= 1 ? id[1] << 10 : 0) | (last_axis >= 2 ? id[2] << 20 : 0);
    else
      for (unsigned axis = 0; axis <= std::min(last_axis, 2U); ++axis) wave.v[axis][lane] = id[axis];
    for (unsigned axis = 0; axis < 3 && ++id[axis] == shape[axis]; ++axis) id[axis] = 0;
  }
}

Mode initial_mode(uint32_t rsrc1) {
  return {bit_field(rsrc1, 12, 8) | bit_field(rsrc1, 21, 1) << 8 | bit_field(rsrc1, 23, 1) << 9 |
          bit_field(rsrc1, 26, 1) << Mode::kSaturateBit};
}

}  // namespace

void start_wave(Wave& wave, const Launch& launch) {
  const GroupPlace& place = wave.around->place;
  const uint32_t items = place.shape[0] * place.shape[1] * place.shape[2];
  wave.pc = launch.packet.kernel_object + launch.descriptor.entry_offset;
  wave.next_pc = wave.pc + (preloaded_words(launch) != 0 ? kPreloadPrologue : 0);
  wave.mode = initial_mode(launch.descriptor.rsrc1);
  wave.state = Wave::State::running;
  wave.indexing = false;
  wave.watchers = 0;
  wave.issued = {};
  wave.resume_at = 0;
  wave.calls.clear();

  std::memset(wave.s, kPoisonByte, sizeof wave.s);
  wave.set_scalar<uint64_t>(kScc, 0);
  wave.set_scalar(kExec, low_bits(items - wave.index * wave.lanes) & wave.all_lanes);
  set_work_item_ids(wave, launch, place.shape);
  ScalarWriter out(wave);
  set_user_registers(wave, launch, out);
  set_system_registers(wave, launch, place.id, ceil_div(items, wave.lanes), out);
}

}  // namespace aqlet::sim
