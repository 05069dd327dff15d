// Cuts a wave's access to global memory into lines of the shadow. Lanes at a steady stride share a piece.
#pragma once

#include <bit>

#include "sim/isa/observer.hpp"
#include "sim/order/handovers.hpp"
#include "sim/order/shadow.hpp"

namespace aqlet::sim {

struct Piece {
  uint64_t line;
  ByteMask bytes;
  // As in Touch.
  uint8_t lane, stride;
  int8_t origin;
};
using Pieces = llvm::SmallVector<Piece, kMaxLanes>;

// From the first byte to the last.
inline Sighting extent_of(const Pieces& pieces) {
  Sighting extent{UINT64_MAX, 0};
  for (const Piece& piece : pieces)
    extent.widen({piece.line + std::countr_zero(piece.bytes), piece.line + std::bit_width(piece.bytes)});
  return extent;
}

// `count` lanes from `lane` on. The stride is 0, or from `bytes` to the size of a line.
inline void cut_run(uint64_t begin, uint32_t bytes, unsigned lane, unsigned count, uint32_t stride, Pieces& pieces) {
  const uint64_t end = begin + uint64_t{count - 1} * stride + bytes;
  for (uint64_t line = align_down(begin, kLineBytes); line < end; line += kLineBytes) {
    const uint32_t skipped = stride == 0 || line <= begin ? 0 : static_cast<uint32_t>(line - begin) / stride;
    const uint64_t first = begin + uint64_t{skipped} * stride;
    ByteMask mask = 0;
    if (stride <= bytes)
      mask = bytes_between(line, begin, end);
    else
      for (uint64_t at = first; at < std::min(end, line + kLineBytes); at += stride)
        if (at + bytes > line) mask |= bytes_between(line, at, at + bytes);
    const auto origin = static_cast<int8_t>(stride == 0 ? 0 : first - line);
    if (mask != 0)
      pieces.push_back({line, mask, static_cast<uint8_t>(lane + skipped), static_cast<uint8_t>(stride), origin});
  }
}

// Of lanes that store to one address, the last has its way.
inline void cut_into_pieces(const Access& access, bool stores, Pieces& pieces) {
  const uint32_t* const offsets = access.offset.lane;
  const LaneMask adjacent = access.lanes & access.lanes >> 1;
  uint32_t stride = offsets[first_lane(adjacent) + 1] - offsets[first_lane(adjacent)];
  if (adjacent == 0 || stride > kLineBytes || (stride != 0 && stride < access.bytes)) stride = access.bytes;
  // A row has no lane after its last, so the upper half is compared from one lane lower.
  const auto steps_from = [&](const uint32_t* from) {
    return lanes_where(kHalfRow, [&](size_t i) { return from[i + 1] - from[i] == stride; });
  };
  const LaneMask upper = adjacent >> kHalfRow ? steps_from(offsets + kHalfRow - 1) << (kHalfRow - 1) : 0;
  const LaneMask continued = adjacent & (steps_from(offsets) | upper);

  for (LaneMask rest = access.lanes; rest != 0;) {
    const unsigned lane = first_lane(rest), count = std::countr_one(continued >> lane) + 1;
    const uint32_t step = count == 1 ? 0 : stride;
    cut_run(access.address(lane), access.bytes, stores && step == 0 ? lane + count - 1 : lane, count, step, pieces);
    rest &= ~low_bits(lane + count);
  }
}

}  // namespace aqlet::sim
