// How the addresses of a wave's lanes lie. One pass over them settles the bounds check and the way to move the data.
#pragma once

#include <cstdint>

#include "sim/isa/simd.hpp"
#include "support/bits.hpp"

namespace aqlet::sim {

struct Spread {
  // Neighbouring lanes mostly reach one word or consecutive ones, and either is far cheaper than a gather.
  // It is `scattered` unless the lanes are a whole wave, or the first half of one.
  enum class Pattern : uint8_t { scattered, same_in_chunks, consecutive_in_chunks };

  uint32_t lowest, highest;
  Pattern pattern;
};

// Compilers do not find these reductions by themselves, so they are written on their generic vector type.
class SpreadMeter {
 public:
  [[gnu::always_inline]] SpreadMeter(const Row& offsets, LaneMask lanes) {
    const unsigned count = lanes_to_cover(lanes);
    const bool is_whole = lanes == low_bits(count);
    for (size_t base = 0; base < count; base += kChunkLanes) {
      Chunk chunk;
      std::memcpy(&chunk, &offsets.lane[base], sizeof chunk);
      if (!is_whole) {
        const Chunk bits = {1, 2, 4, 8, 16, 32, 64, 128};
        chunk = (bits & static_cast<uint32_t>(lanes >> base)) != 0 ? chunk : Chunk{} + offsets[first_lane(lanes)];
      }
      const Chunk from_first = chunk - offsets.lane[base];
      raise(highest_, chunk);
      raise(inverted_lowest_, ~chunk);
      off_same_ |= from_first;
      off_consecutive_ |= from_first ^ Chunk{0, 4, 8, 12, 16, 20, 24, 28};
    }
    if (!is_whole) off_same_ = off_consecutive_ = ~Chunk{};
  }

  [[gnu::always_inline]] Spread result() const {
    // Each step halves four reductions at once.
    Chunk range = __builtin_shufflevector(highest_, inverted_lowest_, 0, 8, 1, 9, 4, 12, 5, 13);
    raise(range, __builtin_shufflevector(highest_, inverted_lowest_, 2, 10, 3, 11, 6, 14, 7, 15));
    Chunk off = __builtin_shufflevector(off_same_, off_consecutive_, 0, 8, 1, 9, 4, 12, 5, 13);
    raise(off, __builtin_shufflevector(off_same_, off_consecutive_, 2, 10, 3, 11, 6, 14, 7, 15));
    Chunk all = __builtin_shufflevector(range, off, 0, 1, 8, 9, 4, 5, 12, 13);
    raise(all, __builtin_shufflevector(range, off, 2, 3, 10, 11, 6, 7, 14, 15));
    raise(all, __builtin_shufflevector(all, all, 4, 5, 6, 7, 0, 1, 2, 3));
    using Pattern = Spread::Pattern;
    return {~all[1], all[0],
            all[2] == 0   ? Pattern::same_in_chunks
            : all[3] == 0 ? Pattern::consecutive_in_chunks
                          : Pattern::scattered};
  }

 private:
  static void raise(Chunk& greatest, const Chunk& other) { greatest = greatest > other ? greatest : other; }

  Chunk highest_{}, inverted_lowest_{}, off_same_{}, off_consecutive_{};
};

// `lanes` is not empty.
inline Spread spread_of(const Row& offsets, LaneMask lanes) { return SpreadMeter(offsets, lanes).result(); }

// The four words of one lane's widest access.
using Quad = uint32_t __attribute__((vector_size(4 * sizeof(uint32_t)), may_alias));

// Transposes the two 4 by 4 matrices that lie in the halves of four chunks.
[[gnu::always_inline]] inline void transpose_quads(Chunk (&chunks)[4]) {
  Chunk pairs[4];
  for (size_t i = 0; i < 4; i += 2) {
    pairs[i] = __builtin_shufflevector(chunks[i], chunks[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(chunks[i], chunks[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  for (size_t i = 0; i < 2; ++i) {
    chunks[2 * i] = __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    chunks[2 * i + 1] = __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
}

// Fills the first `lanes` lanes of four rows from load(lane), which may read the same lane of those rows.
template <class Load>
void gather_quads(Row* out, unsigned lanes, Load load) {
  for (size_t base = 0; base < lanes; base += kChunkLanes) {
    Chunk chunks[4];
    for (size_t i = 0; i < 4; ++i)
      chunks[i] = __builtin_shufflevector(load(base + i), load(base + 4 + i), 0, 1, 2, 3, 4, 5, 6, 7);
    transpose_quads(chunks);
    for (size_t word = 0; word < 4; ++word) *reinterpret_cast<Chunk*>(&out[word].lane[base]) = chunks[word];
  }
}

// Calls store(lane, quad) for the first `lanes` lanes of four rows, in order.
template <class Store>
void scatter_quads(const Row* rows, unsigned lanes, Store store) {
  for (size_t base = 0; base < lanes; base += kChunkLanes) {
    Chunk chunks[4];
    for (size_t word = 0; word < 4; ++word) chunks[word] = *reinterpret_cast<const Chunk*>(&rows[word].lane[base]);
    transpose_quads(chunks);
    for (size_t i = 0; i < 4; ++i) store(base + i, __builtin_shufflevector(chunks[i], chunks[i], 0, 1, 2, 3));
    for (size_t i = 0; i < 4; ++i) store(base + 4 + i, __builtin_shufflevector(chunks[i], chunks[i], 4, 5, 6, 7));
  }
}

// Loads `Words` words for each of the first `lanes` lanes, which must all be in bounds. `out` may be `offsets`.
template <size_t Words>
void gather(const std::byte* memory, const Row& offsets, Spread::Pattern pattern, unsigned lanes, Row* out) {
  const auto word_at = [=](size_t offset) { return load_unaligned<uint32_t>(memory + offset); };
  if (pattern == Spread::Pattern::scattered) {
    if constexpr (Words == 4)
      return gather_quads(out, lanes, [&](size_t lane) {
        Quad quad;
        std::memcpy(&quad, memory + offsets.lane[lane], sizeof quad);
        return quad;
      });
    for (size_t lane = 0; lane < lanes; ++lane) {
      const size_t offset = offsets.lane[lane];
      for (size_t word = 0; word < Words; ++word) out[word].lane[lane] = word_at(offset + 4 * word);
    }
    return;
  }
  for (size_t base = 0; base < lanes; base += kChunkLanes) {
    const size_t first = offsets.lane[base];
    for (size_t word = 0; word < Words; ++word) {
      Chunk chunk;
      if (pattern == Spread::Pattern::same_in_chunks)
        chunk = Chunk{} + word_at(first + 4 * word);
      else
        std::memcpy(&chunk, memory + first + 4 * word, sizeof chunk);
      std::memcpy(&out[word].lane[base], &chunk, sizeof chunk);
    }
  }
}

}  // namespace aqlet::sim
