// Values of less than a word, which lie one after the other in consecutive registers. One of six bits may span two.
#pragma once

#include "sim/isa/simd.hpp"

namespace aqlet::sim {

// The `width` bits from bit `first` on, in one lane.
inline uint32_t packed_value(const Row* rows, size_t lane, unsigned first, unsigned width) {
  const Row* const row = &rows[first / 32];
  const unsigned shift = first % 32;
  const uint32_t high = shift + width > 32 ? row[1].lane[lane] << (32 - shift) : 0;
  return (row[0].lane[lane] >> shift | high) & static_cast<uint32_t>(low_bits(width));
}

// The same for each lane, passed through convert(bits).
template <class Convert>
void unpack_row(Row& out, unsigned lanes, const Row* rows, unsigned first, unsigned width, Convert convert) {
  const Row& row = rows[first / 32];
  const unsigned shift = first % 32;
  const auto mask = static_cast<uint32_t>(low_bits(width));
  if (shift + width > 32)
    generate(out, lanes, [&](size_t i) { return convert(packed_value(rows, i, first, width)); });
  else
    generate(out, lanes, [&](size_t i) { return convert(row.lane[i] >> shift & mask); });
}

// Replaces the `width` bits from bit `first` on by `values`, which have no more bits than that.
inline void pack_row(Row* rows, unsigned lanes, unsigned first, unsigned width, const Row& values) {
  Row* const row = &rows[first / 32];
  const unsigned shift = first % 32;
  const uint64_t kept = ~(low_bits(width) << shift);
  const auto kept_low = static_cast<uint32_t>(kept), kept_high = static_cast<uint32_t>(kept >> 32);
  generate(row[0], lanes, [&](size_t i) { return (row[0].lane[i] & kept_low) | values.lane[i] << shift; });
  if (shift + width > 32)
    generate(row[1], lanes, [&](size_t i) { return (row[1].lane[i] & kept_high) | values.lane[i] >> (32 - shift); });
}

}  // namespace aqlet::sim
