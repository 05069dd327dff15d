// The descriptor through which a buffer instruction reaches memory: where each element lies, and which are in range.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/isa/instruction.hpp"

namespace aqlet::sim {

struct BufferDescriptor {
  // RDNA's descriptors select one of the first four by its number.
  enum class RangeCheck : uint8_t { index_and_offset, index, not_empty, raw, none };

  BufferDescriptor(const Wave& wave, const Instruction& in) {
    const MemoryOp& op = in.memory;
    const unsigned reg = in.src[MemoryOp::kBase].reg;
    const uint32_t options = wave.s[reg + 3], swizzle = wave.s[reg + 1] >> (op.selects_interleaving ? 30 : 31);
    base = wave.scalar<uint64_t>(reg) & low_bits(48);
    scalar_offset = read_scalar(wave, in.src[MemoryOp::kScalarOffset]);
    stride = bit_field(wave.s[reg + 1], 16, 14);
    records = wave.s[reg + 2];
    element = swizzle == 0 ? 0 : swizzle == 3 ? 16 : 4;
    interleaved_records = 8 << bit_field(options, 21, 2);
    adds_lane = bit_field(options, 23, 1) != 0;
    if (op.selects_range_check) {
      check = RangeCheck(bit_field(options, 28, 2));
      if (check == RangeCheck::raw && element != 0 && stride != 0) check = RangeCheck::index_and_offset;
    } else if (adds_lane) {
      // The bits of the data format then extend the stride.
      stride |= bit_field(options, 15, 4) << 14;
      check = RangeCheck::none;
    } else {
      check = stride != 0 && op.has_index ? RangeCheck::index : RangeCheck::raw;
    }
    is_plain = !op.has_index && !adds_lane && element == 0;
  }

  uint64_t start() const { return base + scalar_offset; }

  uint64_t address(uint64_t index, uint64_t offset) const {
    if (element == 0) return start() + index * stride + offset;
    const uint64_t slice = index / interleaved_records * stride + align_down(offset, element);
    return start() + slice * interleaved_records + index % interleaved_records * element + offset % element;
  }

  // How many bytes are in range, from that offset of that record on.
  uint32_t room(uint32_t index, uint32_t offset) const {
    const auto left = [](uint32_t limit, uint64_t used) { return limit - std::min<uint64_t>(limit, used); };
    switch (check) {
      case RangeCheck::index_and_offset: return index < records ? left(stride, offset) : 0;
      case RangeCheck::index: return index < records ? UINT32_MAX : 0;
      case RangeCheck::not_empty: return records != 0 ? UINT32_MAX : 0;
      case RangeCheck::raw: return left(records, uint64_t{offset} + scalar_offset);
      default: return UINT32_MAX;
    }
  }

  uint64_t base;
  uint32_t scalar_offset, stride, records;
  // Groups of so many records take turns, each with so many bytes. The latter is zero if they do not.
  uint32_t interleaved_records, element;
  // The lane's number is added to its index.
  bool adds_lane;
  // Every lane is in the first record, whose bytes lie together.
  bool is_plain;
  RangeCheck check;
};

}  // namespace aqlet::sim
