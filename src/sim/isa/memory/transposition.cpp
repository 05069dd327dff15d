#include "sim/isa/memory/transposition.hpp"

#include <utility>

#include "sim/isa/packed.hpp"

namespace aqlet::sim {
namespace {

// Each group of `Columns` lanes has loaded a tile with so many columns, row after row, and each of its lanes gets one
// column. Where the result is smaller than the load, the upper half of the wave gets the later rows of the lower's
// tiles. `immediate` is the size of an element in bits.
template <unsigned Columns>
void transpose(Wave& wave, const Instruction& in) {
  const Row* const loaded = &wave.v[in.src[0].reg];
  const unsigned bits = in.immediate, per_lane = in.src[0].words * 32 / bits, rows = in.dst.words * 32 / bits;
  Row result[4] = {}, elements;
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
      const unsigned upper = rows < per_lane ? lane / kHalfRow : 0, column = lane % Columns;
      const unsigned position = (row + upper * rows) * Columns + column, group = lane - upper * kHalfRow - column;
      // `per_lane` is a power of two.
      const unsigned source = group + (position >> std::countr_zero(per_lane));
      elements[lane] = packed_value(loaded, source, (position & (per_lane - 1)) * bits, bits);
    }
    pack_row(result, wave.lanes, row * bits, bits, elements);
  }
  for (unsigned word = 0; word < in.dst.words; ++word) blend(wave.v[in.dst.reg + word], result[word], wave.exec());
}

}  // namespace

void follow_with_transposition(Instruction& load, unsigned element_bits) {
  Instruction first = std::exchange(load, {}), second;
  second.dst = first.dst;
  second.src[0] = first.dst = Operand::vector(kFirstStaging, first.memory.bytes / 4);
  second.immediate = static_cast<int32_t>(element_bits);
  second.run = first.memory.space == Space::lds ? transpose<16> : transpose<8>;
  load.steps = {std::move(first), std::move(second)};
}

}  // namespace aqlet::sim
