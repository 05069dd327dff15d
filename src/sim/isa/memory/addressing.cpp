#include "sim/isa/memory/addressing.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "sim/isa/memory/buffer.hpp"
#include "sim/isa/memory/transfer.hpp"
#include "sim/isa/memory/updates.hpp"
#include "sim/memory/view.hpp"

namespace aqlet::sim {
namespace {

// A 64-bit address for each lane.
struct Addresses {
  uint64_t operator[](size_t lane) const { return low.lane[lane] | uint64_t{high.lane[lane]} << 32; }

  Row low, high;
};

constexpr Row kZeros{};

// An operand that is left out counts as zero.
const Row& row_or_zeros(const Wave& wave, const Operand& operand, unsigned word = 0) {
  return operand.is_vector() && word < operand.words ? wave.v[operand.reg + word] : kZeros;
}

void measure(Access& access) { static_cast<Spread&>(access) = spread_of(access.offset, access.lanes); }

// Hardware drops a stray access to LDS or private memory, and faults on one to global memory.
template <class AddressOf>
[[gnu::cold, gnu::noinline]] void stray(Wave& wave, const Instruction& in, Space space, LaneMask lanes,
                                        AddressOf address_of) {
  uint64_t addresses[kMaxLanes] = {};
  for (const unsigned lane : Lanes(lanes)) addresses[lane] = address_of(lane);
  if (space == Space::global && !wave.around->read_only)
    wave.around->memory->note_stray(addresses[first_lane(lanes)], in.memory.writes());
  for (Observer* observer : wave.around->subscribers->to(Event::outside))
    observer->outside(wave, in, space, lanes, addresses);
  if (wave.around->drops_strays) return;
  if (space == Space::global || (space == Space::scratch && wave.around->exact_bounds))
    throw memory_fault(space, addresses[first_lane(lanes)], in.memory.writes());
}

// Compilers widen loads, even at the very end of LDS. One that starts inside gets those bytes, and zeros for the rest.
void clear_bytes_outside(Wave& wave, const Instruction& in, const Access& access, LaneMask lanes) {
  for (const unsigned lane : Lanes(lanes))
    for (uint32_t byte = wave.around->lds_size - access.offset[lane]; byte < access.bytes; ++byte)
      wave.v[in.dst.reg + byte / 4][lane] &= ~(0xffU << (byte % 4 * 8 + in.dst.shift));
}

void aim(Access& access, const Wave& wave, const Instruction& in, Space space, LaneMask lanes) {
  access.space = space;
  access.lanes = lanes;
  access.bytes = in.memory.bytes;
  access.origin = 0;
  access.memory = space == Space::lds ? wave.around->lds : reinterpret_cast<std::byte*>(wave.scratch);
}

// For an access to the last word of a memory that ends at `end`: an atomic operation on the bytes inside, or the load
// that prepares one.
[[gnu::cold]] bool is_narrow_atomic(const Wave& wave, const Instruction& in, unsigned lane, uint64_t address,
                                    uint64_t end) {
  if (in.memory.bytes != 4 || address % 4 != 0 || address >= end) return false;
  if (in.memory.writes()) return changed_bytes(wave, in, lane) >> (end - address) == 0;
  const auto allows = [&](Observer* observer) { return observer->allows_last_word(wave, in, lane, address); };
  return std::ranges::all_of(wave.around->subscribers->to(Event::outside), allows);
}

// LDS and private memory. `access` has its offsets.
void reach_own(Wave& wave, const Instruction& in, Space space, LaneMask lanes, Access& access) {
  if (lanes == 0) return;
  const uint32_t size = space == Space::lds ? wave.around->lds_size : wave.around->private_size;
  aim(access, wave, in, space, lanes);
  measure(access);
  if (fits(access.highest, access.bytes, size)) [[likely]]
    return transfer(wave, in, access);

  const auto is_outside = [&](size_t lane) { return !fits(access.offset.lane[lane], access.bytes, size); };
  LaneMask outside = lanes & lanes_where(kMaxLanes, is_outside);
  for (const unsigned lane : Lanes(space == Space::lds && in.memory.writes() ? outside : 0))
    if (is_narrow_atomic(wave, in, lane, access.offset[lane], size)) outside &= ~lane_bit(lane);
  const bool loads_lds = space == Space::lds && !in.memory.writes();
  const LaneMask partly_inside =
      loads_lds ? outside & lanes_where(kMaxLanes, [&](size_t lane) { return access.offset.lane[lane] < size; }) : 0;
  if (outside != 0) stray(wave, in, space, outside, [&](unsigned lane) { return access.offset[lane]; });
  access.lanes &= ~outside | partly_inside;
  measure(access);
  if (access.lanes) transfer(wave, in, access);
  return_zeros(wave, in, outside & ~partly_inside);
  clear_bytes_outside(wave, in, access, partly_inside);
}

// Compilers widen a load of 3 or 6 bytes to whole words, whatever the size of the buffer. A scalar load, which has few
// sizes, may also grow to the next power of two if it is aligned to that.
Window widened(MemoryView& memory, const Window& window, uint64_t address, uint32_t bytes, bool is_scalar) {
  const bool to_words =
      address % 4 == 0 && bytes % 4 == 0 && window.holds(address, std::max(bytes - 3, is_scalar ? 1U : 3U));
  const bool to_power = is_scalar && address % bytes == 0 && window.holds(address, bytes / 2 + 1);
  return to_words || to_power ? memory.mapped(address).within(window.begin, address + bytes) : window;
}

// For a store that reaches several windows: a stray lane closes the gate, and a postponement is thrown, before any
// lane has stored.
[[gnu::noinline]] void look_ahead(const Wave& wave, const Instruction& in, LaneMask lanes, const Addresses& addresses,
                                  uint32_t bytes) {
  MemoryView& memory = *wave.around->memory;
  for (const unsigned lane : Lanes(lanes)) {
    const Window window = memory.window(addresses[lane]);
    if (!window.holds(addresses[lane], bytes) && !is_narrow_atomic(wave, in, lane, addresses[lane], window.end))
      return memory.note_stray(addresses[lane], true);
  }
  for (const unsigned lane : Lanes(lanes)) memory.may_store(memory.window(addresses[lane]));
}

// Takes one window at a time, with all the lanes that are in it.
void reach_global(Wave& wave, const Instruction& in, LaneMask lanes, const Addresses& addresses, uint32_t bytes) {
  const unsigned covered = lanes_to_cover(lanes);
  const bool is_gated = in.memory.writes() && wave.around->exact_bounds && !wave.around->read_only;
  LaneMask outside = 0, unvetted = is_gated ? lanes : 0;
  while (lanes) {
    const uint64_t first = addresses[first_lane(lanes)];
    // Offsets have 32 bits.
    constexpr uint64_t kReach = uint64_t{1} << 30;
    MemoryView& memory = *wave.around->memory;
    const Window whole = memory.window(first);
    Window window = whole.within(first - std::min(first, kReach), first + kReach);
    if (!window.holds(first, bytes) && !in.memory.writes()) [[unlikely]]
      window = widened(memory, window, first, bytes, false);
    LaneMask candidates = lanes;
    if (!window.holds(first, bytes)) [[unlikely]] {
      candidates = lane_bit(first_lane(lanes));
      if (!is_narrow_atomic(wave, in, first_lane(lanes), first, window.end)) {
        outside |= candidates;
        lanes &= ~candidates;
        continue;
      }
      window.end = first + bytes;
    }
    const auto low = static_cast<uint32_t>(window.begin), high = static_cast<uint32_t>(window.begin >> 32);
    const auto last = static_cast<uint32_t>(window.end - window.begin - bytes);
    Access access;
    generate(access.offset, covered, [&](size_t i) { return addresses.low.lane[i] - low; });
    access.lanes = candidates & lanes_where(covered, [&](size_t i) {
                     const uint32_t borrow = addresses.low.lane[i] < low;
                     return (addresses.high.lane[i] - borrow == high) & (access.offset.lane[i] <= last);
                   });
    access.space = Space::global;
    access.bytes = bytes;
    access.origin = window.begin;
    access.memory = window.host;
    if (unvetted != 0 && unvetted != access.lanes) [[unlikely]]
      look_ahead(wave, in, std::exchange(unvetted, 0), addresses, bytes);
    if (!is_gated || memory.may_store(whole)) [[likely]]
      transfer(wave, in, access);
    else
      return_zeros(wave, in, access.lanes);
    lanes &= ~access.lanes;
  }
  if (outside == 0) return;
  stray(wave, in, Space::global, outside, [&](unsigned lane) { return addresses[lane]; });
  return_zeros(wave, in, outside);
}

// `base` plus the 32- or 64-bit values in two rows.
void add(Addresses& sum, uint64_t base, const Row& low, const Row& high, unsigned lanes) {
  const auto base_low = static_cast<uint32_t>(base), base_high = static_cast<uint32_t>(base >> 32);
  generate(sum.low, lanes, [&](size_t i) { return low.lane[i] + base_low; });
  generate(sum.high, lanes, [&](size_t i) { return high.lane[i] + base_high + (sum.low.lane[i] < base_low); });
}

// The address register, or for the forms that have none, a multiple of the lane.
const Row& lane_offsets(const Wave& wave, const Instruction& in, Row& spare) {
  if (in.memory.lane_stride == 0) return row_or_zeros(wave, in.src[MemoryOp::kAddress]);
  generate(spare, kMaxLanes, [&](size_t lane) { return static_cast<uint32_t>(lane) * in.memory.lane_stride; });
  return spare;
}

template <Space Own>
void run_own(Wave& wave, const Instruction& in) {
  const LaneMask exec = wave.exec();
  const uint32_t base = read_scalar(wave, in.src[MemoryOp::kBase]) + in.memory.offset;
  Access access;
  const Row& offsets = lane_offsets(wave, in, access.offset);
  generate(access.offset, wave.lanes, [&](size_t i) { return offsets.lane[i] + base; });
  reach_own(wave, in, Own, exec, access);
}

// Whole words from LDS, for a whole wave, are what kernels spend most of their time on. The address register is
// measured as it is, and only once for the two steps of an instruction with two addresses.
template <size_t Words>
void run_lds_load(Wave& wave, const Instruction& whole) {
  const std::span<const Instruction> steps = whole.steps.empty() ? std::span(&whole, 1) : whole.steps;
  const Surroundings& around = *wave.around;
  const Row& offsets = wave.v[steps[0].src[MemoryOp::kAddress].reg];
  const Spread spread = spread_of(offsets, wave.all_lanes);
  for (const Instruction& in : steps) {
    const uint32_t base = in.memory.offset;
    if (wave.exec() != wave.all_lanes || uint64_t{spread.highest} + base + 4 * Words > around.lds_size) [[unlikely]] {
      static const Handler general = vector_memory_handler(Space::lds);
      general(wave, in);
      continue;
    }
    if (const auto observers = around.subscribers->to(Event::lds_access); !observers.empty()) {
      Access access;
      static_cast<Spread&>(access) = {spread.lowest + base, spread.highest + base, spread.pattern};
      generate(access.offset, wave.lanes, [&](size_t i) { return offsets.lane[i] + base; });
      aim(access, wave, in, Space::lds, wave.all_lanes);
      for (Observer* observer : observers) observer->accessing(wave, in, access);
    }
    gather<Words>(around.lds + base, offsets, spread.pattern, wave.lanes, &wave.v[in.dst.reg]);
  }
}

void global_addresses(const Wave& wave, const Instruction& in, Addresses& addresses) {
  Row spare;
  add(addresses, read_scalar<uint64_t>(wave, in.src[MemoryOp::kBase]) + in.memory.offset, lane_offsets(wave, in, spare),
      row_or_zeros(wave, in.src[MemoryOp::kAddress], 1), wave.lanes);
}

void run_global(Wave& wave, const Instruction& in) {
  Addresses addresses;
  global_addresses(wave, in, addresses);
  reach_global(wave, in, wave.exec(), addresses, in.memory.bytes);
}

// A transposing load takes 32 addresses whatever the size of the wave, unless no lane is active.
void run_global_tile(Wave& wave, const Instruction& in) {
  Addresses addresses;
  global_addresses(wave, in, addresses);
  reach_global(wave, in, wave.exec() ? low_bits(kHalfRow) : 0, addresses, in.memory.bytes);
}

// The high half of the address register picks the memory, lane by lane, before the offset is added.
void run_flat(Wave& wave, const Instruction& in) {
  const LaneMask exec = wave.exec();
  const Row& high = row_or_zeros(wave, in.src[MemoryOp::kAddress], 1);
  const Row& low = row_or_zeros(wave, in.src[MemoryOp::kAddress]);
  // Just below an aperture hardware faults, but a finding does better to name the memory that was meant.
  const uint32_t below = wave.around->exact_bounds ? 1 : 0;
  const auto in_aperture = [&](uint64_t aperture) {
    const auto is_in = [&](size_t i) { return high.lane[i] + (low.lane[i] >> 31 & below) == aperture >> 32; };
    return exec & lanes_where(wave.lanes, is_in);
  };
  const LaneMask lds = in_aperture(kLdsAperture), scratch = in_aperture(kPrivateAperture);
  wave.flat_in_lds = lds;
  Addresses addresses;
  global_addresses(wave, in, addresses);
  // First, because a postponed instruction runs again.
  reach_global(wave, in, exec & ~lds & ~scratch, addresses, in.memory.bytes);
  for (const Space space : {Space::lds, Space::scratch}) {
    const LaneMask lanes = space == Space::lds ? lds : scratch;
    if (lanes == 0) continue;
    Access access;
    copy(access.offset, addresses.low, wave.lanes);
    reach_own(wave, in, space, lanes, access);
  }
}

// An access beyond a buffer's own limit is defined: it reads zeros and writes nothing, word by word. Triton masks so.
void reach_buffer(Wave& wave, const Instruction& in, const BufferDescriptor& buffer, const Row& indices,
                  const Row& offsets) {
  const MemoryOp& op = in.memory;
  const uint32_t piece = op.action == MemoryOp::Action::atomic ? op.bytes : std::min<uint32_t>(op.bytes, 4);
  const uint32_t all = op.bytes / piece;
  Addresses addresses;
  add(addresses, buffer.start(), offsets, kZeros, wave.lanes);
  // By the number of pieces that are in range.
  LaneMask lanes[5] = {};
  if (const uint32_t room = buffer.room(0, 0); buffer.is_plain && room >= op.bytes)
    lanes[all] = wave.exec() & lanes_where(wave.lanes, [&](size_t i) { return offsets.lane[i] <= room - op.bytes; });
  for (const unsigned lane : Lanes(wave.exec() & ~lanes[all])) {
    const uint32_t index = indices[lane] + (buffer.adds_lane ? lane : 0);
    const uint64_t address = buffer.address(index, offsets[lane]);
    addresses.low[lane] = static_cast<uint32_t>(address);
    addresses.high[lane] = address >> 32;
    lanes[std::min(buffer.room(index, offsets[lane]) / piece, all)] |= lane_bit(lane);
  }
  // Whole lanes first, because a postponed instruction runs again and needs its registers as they were.
  reach_global(wave, in, lanes[all], addresses, op.bytes);
  return_zeros(wave, in, wave.exec() & ~lanes[all]);
  for (uint32_t pieces = 1; pieces < all; ++pieces) reach_global(wave, in, lanes[pieces], addresses, pieces * piece);
}

// The words of a lane's access do not lie together, so each is an access of its own. The rows are copies.
[[gnu::cold, gnu::noinline]] void reach_interleaved(Wave& wave, const Instruction& whole,
                                                    const BufferDescriptor& buffer, Row& indices, Row& offsets) {
  Instruction in = whole;
  in.memory.bytes = 4;
  for (unsigned word = 0; word < whole.memory.bytes / 4U; ++word) {
    in.dst = whole.dst.slice(word);
    in.src[MemoryOp::kData] = whole.src[MemoryOp::kData].slice(word);
    reach_buffer(wave, in, buffer, indices, offsets);
    generate(offsets, wave.lanes, [&](size_t i) { return offsets.lane[i] + 4; });
  }
}

void run_buffer(Wave& wave, const Instruction& in) {
  const MemoryOp& op = in.memory;
  const BufferDescriptor buffer(wave, in);
  const Row& offsets = op.has_offset ? row_or_zeros(wave, in.src[MemoryOp::kAddress], op.has_index) : kZeros;
  const bool is_scratch = buffer.base >> 32 == kScratchDescriptorBase >> 32;

  // In private memory the base and the scalar offset count the bytes of the whole wave.
  const uint32_t base = op.offset + (is_scratch ? static_cast<uint32_t>(buffer.start()) / wave.lanes : 0);
  Access access;
  generate(access.offset, wave.lanes, [&](size_t i) { return offsets.lane[i] + base; });
  if (is_scratch) return reach_own(wave, in, Space::scratch, wave.exec(), access);

  Row indices;
  copy(indices, op.has_index ? row_or_zeros(wave, in.src[MemoryOp::kAddress]) : kZeros, wave.lanes);
  if (buffer.element != 0 && op.bytes > 4 && op.action != MemoryOp::Action::atomic) [[unlikely]]
    reach_interleaved(wave, in, buffer, indices, access.offset);
  else
    reach_buffer(wave, in, buffer, indices, access.offset);
}

// After a stray scalar load that the wave survives. A compiler may have merged a sound load into it.
[[gnu::cold]] void load_what_is_inside(Wave& wave, const Instruction& in, const Window& window, uint64_t address,
                                       uint32_t bytes) {
  for (uint64_t word = 0; word < ceil_div(bytes, 4); ++word) {
    const uint64_t at = address + 4 * word;
    wave.s[in.dst.reg + word] = window.holds(at, 4) ? load_unaligned<uint32_t>(window.at(at)) : 0;
  }
}

// Reads `bytes` bytes into the destination. Scalar loads ignore the low bits of their address.
void load_scalars(Wave& wave, const Instruction& in, uint64_t address, uint32_t bytes) {
  address = align_down(address, std::min<uint32_t>(in.memory.bytes, 4));
  MemoryView& memory = *wave.around->memory;
  Window window = memory.window(address);
  if (!window.holds(address, bytes)) window = widened(memory, window, address, bytes, true);
  if (!window.holds(address, bytes)) [[unlikely]] {
    stray(wave, in, Space::global, 1, [&](unsigned) { return address; });
    return load_what_is_inside(wave, in, window, address, bytes);
  }

  const AccessScope scope(wave, Space::global);
  for (Observer* observer : wave.around->subscribers->to(Event::scalar_load))
    observer->loading_scalars(wave, in, address, bytes);
  if (wave.stray_lanes != 0) [[unlikely]] {
    wave.stray_lanes = 0;
    return load_what_is_inside(wave, in, {}, address, bytes);
  }
  std::byte* const at = window.at(address);
  if (bytes < 4) {
    uint32_t value = 0;
    std::memcpy(&value, at, bytes);
    wave.s[in.dst.reg] = place_loaded(in, 0, value);
  }
  load_words(&wave.s[in.dst.reg], at, bytes / 4);
}

// Where a scalar access begins, and how many of its bytes are in range.
std::pair<uint64_t, uint32_t> scalar_extent(const Wave& wave, const Instruction& in) {
  const MemoryOp& op = in.memory;
  const uint64_t offset = read_scalar(wave, in.src[MemoryOp::kScalarOffset]);
  if (op.space != Space::buffer)
    return {read_scalar<uint64_t>(wave, in.src[MemoryOp::kBase]) + op.offset + offset, op.bytes};
  const BufferDescriptor buffer(wave, in);
  const uint64_t first = static_cast<uint32_t>(offset + op.offset),
                 size = uint64_t{buffer.records} * std::max(buffer.stride, 1U);
  const uint32_t piece = op.action == MemoryOp::Action::atomic ? op.bytes : std::min<uint32_t>(op.bytes, 4);
  return {buffer.base + first, std::min<uint64_t>(op.bytes, align_down(size - std::min(size, first), piece))};
}

void run_scalar_load(Wave& wave, const Instruction& in) {
  const auto [address, bytes] = scalar_extent(wave, in);
  if (bytes != in.memory.bytes) [[unlikely]]
    std::fill_n(&wave.s[in.dst.reg], in.dst.words, 0);
  if (bytes != 0) load_scalars(wave, in, address, bytes);
}

// The first lane stands in for the scalar unit, whatever EXEC is.
void run_scalar_write(Wave& wave, const Instruction& in) {
  const auto [address, bytes] = scalar_extent(wave, in);
  if (bytes == 0) return return_zeros(wave, in, 1);
  Addresses addresses;
  add(addresses, align_down(address, 4), kZeros, kZeros, kHalfRow);
  reach_global(wave, in, 1, addresses, bytes);
}

}  // namespace

Handler vector_memory_handler(Space space) {
  switch (space) {
    case Space::lds: return tuned<run_own<Space::lds>>();
    case Space::scratch: return tuned<run_own<Space::scratch>>();
    case Space::global: return tuned<run_global>();
    case Space::flat: return tuned<run_flat>();
    default: return tuned<run_buffer>();
  }
}

Handler lds_load_handler(unsigned bytes) {
  if (bytes == 4) return tuned<run_lds_load<1>>();
  if (bytes == 8) return tuned<run_lds_load<2>>();
  return bytes == 16 ? tuned<run_lds_load<4>>() : vector_memory_handler(Space::lds);
}

Handler global_tile_handler() { return tuned<run_global_tile>(); }

Handler scalar_memory_handler(const MemoryOp& op) { return op.writes() ? run_scalar_write : run_scalar_load; }

// One lane adds the number of active lanes, and they all get the old value.
void update_lds_counter(Wave& wave, const Instruction& instruction) {
  const LaneMask exec = wave.exec();
  if (exec == 0) return;
  const unsigned lane = first_lane(exec);
  wave.v[instruction.src[MemoryOp::kData].reg][lane] = std::popcount(exec);
  Access access;
  fill(access.offset, kMaxLanes, (wave.s[kM0] & 0xffff) + instruction.memory.offset);
  reach_own(wave, instruction, Space::lds, lane_bit(lane), access);
  Row& result = wave.v[instruction.dst.reg];
  for (const unsigned other : Lanes(exec)) result[other] = result[lane];
}

}  // namespace aqlet::sim
