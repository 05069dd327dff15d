// Global memory is shared with other threads and with the host, so each of its words is loaded with acquire order and
// stored with release order. That is at least what any fence in the kernel asks for, and costs nothing on x86.
// An aligned access of 8 or 16 bytes is made in one piece, because kernels publish a flag with its value that way.
#include "sim/isa/memory/transfer.hpp"

#include <atomic>
#include <utility>

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;

template <class T>
std::atomic_ref<T> shared(std::byte* at) {
  return std::atomic_ref<T>(*reinterpret_cast<T*>(at));
}

template <class T>
bool is_aligned(const std::byte* at) {
  return address_of(at) % sizeof(T) == 0;
}

// Whether a T at this byte of a lane's access can be moved at once. Private memory is interleaved word by word.
template <class T>
bool is_one_piece(const Access& access, unsigned lane, unsigned byte) {
  if (access.space == Space::scratch && sizeof(T) > 4) return false;
  return access.space == Space::lds || is_aligned<T>(access.host(lane, byte));
}

template <class T>
T read(const Access& access, unsigned lane, unsigned byte) {
  std::byte* const at = access.host(lane, byte);
  if (is_one_piece<T>(access, lane, byte))
    return access.space == Space::global ? shared<T>(at).load(std::memory_order_acquire) : load_unaligned<T>(at);
  T value = 0;
  if constexpr (sizeof(T) > 1)
    for (unsigned i = 0; i < sizeof(T); ++i) value |= T{read<uint8_t>(access, lane, byte + i)} << 8 * i;
  return value;
}

template <class T>
void write(const Access& access, unsigned lane, unsigned byte, T value) {
  std::byte* const at = access.host(lane, byte);
  if (is_one_piece<T>(access, lane, byte))
    return access.space == Space::global ? shared<T>(at).store(value, std::memory_order_release)
                                         : store_unaligned(at, value);
  if constexpr (sizeof(T) > 1)
    for (unsigned i = 0; i < sizeof(T); ++i) write<uint8_t>(access, lane, byte + i, value >> 8 * i);
}

// x86 processors with AVX move an aligned vector atomically, where the library's routine would add a fence.
#ifndef AQLET_SIM_LIBATOMIC
Quad load_quad(std::byte* at) {
  const Quad quad = *reinterpret_cast<const volatile Quad*>(at);
  std::atomic_signal_fence(std::memory_order_acquire);
  return quad;
}
void store_quad(std::byte* at, Quad quad) {
  std::atomic_signal_fence(std::memory_order_release);
  *reinterpret_cast<volatile Quad*>(at) = quad;
}
#else
Quad load_quad(std::byte* at) { return std::bit_cast<Quad>(shared<__uint128_t>(at).load(std::memory_order_acquire)); }
void store_quad(std::byte* at, Quad quad) {
  shared<__uint128_t>(at).store(std::bit_cast<__uint128_t>(quad), std::memory_order_release);
}
#endif

bool moves_quad(const Access& access, unsigned lane) {
  return access.space == Space::global && access.bytes == sizeof(Quad) && is_aligned<Quad>(access.host(lane));
}

bool moves_pairs(const Access& access, unsigned lane) {
  return access.space == Space::global && access.bytes % 8 == 0 && is_aligned<uint64_t>(access.host(lane));
}

void load_lane(const Instruction& in, const Access& access, unsigned lane, Row* out) {
  if (access.bytes < 4) {
    const uint32_t value = access.bytes == 1 ? read<uint8_t>(access, lane, 0) : read<uint16_t>(access, lane, 0);
    out[0][lane] = place_loaded(in, out[0][lane], value);
  } else if (moves_quad(access, lane)) {
    const Quad quad = load_quad(access.host(lane));
    for (unsigned word = 0; word < 4; ++word) out[word][lane] = quad[word];
  } else if (moves_pairs(access, lane)) {
    for (unsigned byte = 0; byte < access.bytes; byte += 8) {
      const auto pair = read<uint64_t>(access, lane, byte);
      out[byte / 4][lane] = static_cast<uint32_t>(pair);
      out[byte / 4 + 1][lane] = pair >> 32;
    }
  } else {
    for (unsigned byte = 0; byte < access.bytes; byte += 4) out[byte / 4][lane] = read<uint32_t>(access, lane, byte);
  }
}

uint64_t pair_in(const Row* rows, unsigned lane) { return rows[0][lane] | uint64_t{rows[1][lane]} << 32; }

void store_lane(const Operand& data, const Access& access, unsigned lane, const Row* in) {
  if (access.bytes == 1) {
    write<uint8_t>(access, lane, 0, in[0][lane] >> data.shift);
  } else if (access.bytes == 2) {
    write<uint16_t>(access, lane, 0, in[0][lane] >> data.shift);
  } else if (moves_quad(access, lane)) {
    store_quad(access.host(lane), Quad{in[0][lane], in[1][lane], in[2][lane], in[3][lane]});
  } else if (moves_pairs(access, lane)) {
    for (unsigned byte = 0; byte < access.bytes; byte += 8) write(access, lane, byte, pair_in(&in[byte / 4], lane));
  } else {
    for (unsigned byte = 0; byte < access.bytes; byte += 4) write(access, lane, byte, in[byte / 4][lane]);
  }
}

// Spills, and nearly all of unoptimised code: every lane at the same word of its private memory.
bool is_whole_rows(const Access& access) {
  return access.space == Space::scratch && access.lowest == access.highest && (access.lowest | access.bytes) % 4 == 0;
}
Row* rows_of(const Access& access) { return reinterpret_cast<Row*>(access.memory) + access.lowest / 4; }

// The commonest accesses, of one aligned word or of four, need none of the distinctions above.
template <class T>
bool is_aligned_throughout(const Access& access) {
  if (access.bytes != sizeof(T) || access.space == Space::scratch) return false;
  const auto start = static_cast<uint32_t>(address_of(access.memory));
  const auto is_misaligned = [&](size_t lane) { return (start + access.offset.lane[lane]) % sizeof(T) != 0; };
  return (lanes_where(lanes_to_cover(access.lanes), is_misaligned) & access.lanes) == 0;
}
bool is_single_words(const Access& access) { return is_aligned_throughout<uint32_t>(access); }
bool is_quads(const Access& access) {
  return access.lanes == low_bits(lanes_to_cover(access.lanes)) && is_aligned_throughout<Quad>(access);
}

template <class Move>
void for_each_word(const Access& access, Move move) {
  std::byte* const memory = access.memory;
  const LaneMask lanes = access.lanes;
  const unsigned count = lanes_to_cover(lanes);
  if (lanes != low_bits(count)) {
    for (const unsigned lane : Lanes(lanes)) move(lane, shared<uint32_t>(memory + access.offset[lane]));
    return;
  }
  for (size_t base = 0; base < count; base += kChunkLanes)
    for (size_t i = 0; i < kChunkLanes; ++i) move(base + i, shared<uint32_t>(memory + access.offset.lane[base + i]));
}

void load(Wave& wave, const Instruction& in, const Access& access) {
  Row* const out = &wave.v[in.dst.reg];
  if (is_whole_rows(access))
    for (unsigned word = 0; word < access.bytes / 4; ++word) blend(out[word], rows_of(access)[word], access.lanes);
  else if (is_single_words(access))
    for_each_word(access, [=](size_t lane, auto word) { out->lane[lane] = word.load(std::memory_order_acquire); });
  else if (is_quads(access))
    gather_quads(out, lanes_to_cover(access.lanes),
                 [&](size_t lane) { return load_quad(access.memory + access.offset.lane[lane]); });
  else
    for (const unsigned lane : Lanes(access.lanes)) load_lane(in, access, lane, out);
}

void store(Wave& wave, const Instruction& in, const Access& access) {
  const Operand& data = in.src[MemoryOp::kData];
  const Row* const rows = &wave.v[data.reg];
  if (is_whole_rows(access))
    for (unsigned word = 0; word < access.bytes / 4; ++word) blend(rows_of(access)[word], rows[word], access.lanes);
  else if (access.space == Space::lds && access.bytes == 4 && access.pattern == Spread::Pattern::consecutive_in_chunks)
    for (size_t base = 0; base < lanes_to_cover(access.lanes); base += kChunkLanes)
      std::memcpy(access.host(base), &rows->lane[base], sizeof(Chunk));
  else if (is_single_words(access))
    for_each_word(access, [=](size_t lane, auto word) { word.store(rows->lane[lane], std::memory_order_release); });
  else if (is_quads(access))
    scatter_quads(rows, lanes_to_cover(access.lanes),
                  [&](size_t lane, Quad quad) { store_quad(access.memory + access.offset.lane[lane], quad); });
  else
    for (const unsigned lane : Lanes(access.lanes)) store_lane(data, access, lane, rows);
}

template <class T>
uint64_t update_lane(const Access& access, unsigned lane, Update update, uint64_t data, uint64_t data2) {
  if (access.space != Space::global) {
    const T old = read<T>(access, lane, 0);
    write<T>(access, lane, 0, update(old, data, data2));
    return old;
  }
  std::byte* const at = access.host(lane);
  if (!is_aligned<T>(at)) throw Halt{Halt::Cause::misaligned, access.address(lane), true};
  T old = shared<T>(at).load(std::memory_order_relaxed);
  while (!shared<T>(at).compare_exchange_weak(old, update(old, data, data2))) continue;
  return old;
}

void update(Wave& wave, const Instruction& in, const Access& access) {
  const bool wide = access.bytes == 8;
  for (const unsigned lane : Lanes(access.lanes)) {
    const auto operand = [&](unsigned index) -> uint64_t {
      const Row* rows = &wave.v[in.src[index].reg];
      return wide ? pair_in(rows, lane) : rows[0][lane];
    };
    const uint64_t old =
        (wide ? update_lane<uint64_t> : update_lane<uint32_t>)(access, lane, in.memory.update, operand(MemoryOp::kData),
                                                               operand(MemoryOp::kData2));
    if (!in.dst) continue;
    wave.v[in.dst.reg][lane] = static_cast<uint32_t>(old);
    if (wide) wave.v[in.dst.reg + 1][lane] = old >> 32;
  }
}

// Orders earlier stores before later loads, which acquire and release do not. ThreadSanitizer does not know fences.
void full_fence() {
  thread_local std::atomic<unsigned> unused;
  unused.fetch_add(1);
#ifndef __x86_64__
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

[[gnu::cold, gnu::noinline]] void transfer_without_strays(Wave& wave, const Instruction& instruction,
                                                          const Access& all) {
  const LaneMask strays = std::exchange(wave.stray_lanes, 0);
  Access access = all;
  access.lanes &= ~strays;
  if (access.lanes != 0) transfer(wave, instruction, access);
  return_zeros(wave, instruction, strays);
}

}  // namespace

void transfer(Wave& wave, const Instruction& instruction, const Access& access) {
  using Move = void (*)(Wave&, const Instruction&, const Access&);
  static const Move kMoves[] = {nullptr, tuned<load>(), tuned<store>(), update};
  const MemoryOp& op = instruction.memory;
  const Surroundings& around = *wave.around;
  const AccessScope scope(wave, access.space);
  for (Observer* observer : around.subscribers->to(access_to(access.space))) {
    observer->accessing(wave, instruction, access);
    if (wave.stray_lanes != 0) [[unlikely]]
      return transfer_without_strays(wave, instruction, access);
  }
  if (around.read_only && op.writes() && access.space != Space::scratch) return;
  if (op.coherent && op.action == Action::load && access.space == Space::global) full_fence();
  kMoves[static_cast<unsigned>(op.action)](wave, instruction, access);
}

void load_words(uint32_t* out, std::byte* at, size_t words) {
  for (size_t word = 0; word < words;) {
    std::byte* const from = at + 4 * word;
    if (words - word >= 4 && is_aligned<Quad>(from)) {
      const Quad quad = load_quad(from);
      std::memcpy(&out[word], &quad, sizeof quad);
      word += 4;
    } else if (words - word >= 2 && is_aligned<uint64_t>(from)) {
      store_unaligned(&out[word], shared<uint64_t>(from).load(std::memory_order_acquire));
      word += 2;
    } else {
      out[word++] = shared<uint32_t>(from).load(std::memory_order_acquire);
    }
  }
}

void return_zeros(Wave& wave, const Instruction& instruction, LaneMask lanes) {
  const Operand& dst = instruction.dst;
  for (unsigned word = 0; dst && word < dst.words; ++word)
    for (const unsigned lane : Lanes(lanes)) {
      uint32_t& value = wave.v[dst.reg + word][lane];
      value = place_loaded(instruction, value, 0);
    }
}

}  // namespace aqlet::sim
