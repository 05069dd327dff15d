#include "sim/isa/matrix/product.hpp"

#ifdef AQLET_SIM_AVX2
#include <immintrin.h>
#endif

#include <algorithm>
#include <cmath>

#include "sim/isa/packed.hpp"

namespace aqlet::sim {
namespace {

using Format = MatrixOp::Format;
using Matrix = MatrixOp::Matrix;
using Items = Row[MatrixOp::kMostItems];
// Rows are also read as one array of floats.
using Float [[gnu::may_alias]] = float;

Float* floats(Row* rows) { return reinterpret_cast<Float*>(rows); }
const Float* floats(const Row* rows) { return reinterpret_cast<const Float*>(rows); }

template <class Convert>
void unpack_items(Row* out, unsigned lanes, const Matrix& matrix, const Row* rows, Convert convert) {
  for (unsigned item = 0; item < matrix.items; ++item)
    unpack_row(out[item], lanes, rows, item * matrix.bits, matrix.bits,
               [&](uint32_t bits) { return bits_of(float{convert(bits)}); });
}

#ifdef AQLET_SIM_AVX2
// Compilers do not find the host's own conversion, which every processor with AVX2 has. Without it, unpacking halves
// takes nearly as long as multiplying them.
[[gnu::target("avx2,f16c"), gnu::noinline]] void unpack_halves(Row* out, unsigned lanes, const Matrix& matrix,
                                                               const Row* rows) {
  using Halves = int16_t __attribute__((vector_size(sizeof(Chunk)), may_alias));
  const auto kept = static_cast<int16_t>(matrix.flushes_denormals ? 0x8000 : 0xffff);
  for (size_t word = 0, words = matrix.items / 2; word < words; ++word) {
    for (size_t base = 0; base < lanes; base += kChunkLanes) {
      Halves halves = *reinterpret_cast<const Halves*>(&rows[word].lane[base]);
      halves &= ((halves & int16_t{kHalfInfinity}) != 0) | kept;
      const auto sorted = reinterpret_cast<__m256i>(
          __builtin_shufflevector(halves, halves, 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15));
      _mm256_store_ps(floats(&out[2 * word]) + base, _mm256_cvtph_ps(_mm256_castsi256_si128(sorted)));
      _mm256_store_ps(floats(&out[2 * word + 1]) + base, _mm256_cvtph_ps(_mm256_extracti128_si256(sorted, 1)));
    }
  }
}
#endif

// Integer factors become floats too: their products, and the sums of 128 of those, are exact.
void unpack_values(Row* out, unsigned lanes, const Matrix& matrix, const Row* rows) {
  const auto unpack = [&](auto convert) { unpack_items(out, lanes, matrix, rows, convert); };
  const uint32_t sign = matrix.is_signed ? 1U << (matrix.bits - 1) % 32 : 0;
  switch (matrix.format) {
    case Format::xf32: return unpack([](uint32_t bits) { return as_float(bits & ~0x1fffU); });
    case Format::f16:
#ifdef AQLET_SIM_AVX2
      if (uses_avx2()) return unpack_halves(out, lanes, matrix, rows);
#endif
      if (matrix.flushes_denormals) return unpack([](uint32_t bits) { return from_half_or_zero(bits); });
      return unpack([](uint32_t bits) { return from_half(bits); });
    case Format::bf16:
      if (matrix.flushes_denormals) return unpack([](uint32_t bits) { return flush_denormal(from_bfloat(bits)); });
      return unpack([](uint32_t bits) { return from_bfloat(bits); });
    case Format::narrow: return unpack(Widener(matrix.narrow));
    case Format::integer:
      return unpack([=](uint32_t bits) { return static_cast<float>(static_cast<int32_t>((bits ^ sign) - sign)); });
    default: return unpack([](uint32_t bits) { return as_float(bits); });
  }
}

void unpack(Row* out, const Wave& wave, const Operand& operand, const Matrix& matrix) {
  if (operand.is_vector()) {
    unpack_values(out, wave.lanes, matrix, &wave.v[operand.reg]);
  } else {
    const uint32_t bits = read_scalar(wave, operand);
    const float value =
        matrix.bits == 32 ? as_float(bits) : (matrix.format == Format::f16 ? from_half : from_bfloat)(bits);
    for (unsigned item = 0; item < matrix.items; ++item) fill(out[item], wave.lanes, bits_of(value));
  }
  if (!matrix.absolute && !matrix.negate[0] && !matrix.negate[1]) [[likely]]
    return;
  for (unsigned item = 0; item < matrix.items; ++item) {
    const uint32_t kept = matrix.absolute ? ~kSignBit : ~0U, flipped = matrix.negate[item % 2] ? kSignBit : 0;
    generate(out[item], wave.lanes, [&](size_t i) { return (out[item].lane[i] & kept) ^ flipped; });
  }
}

struct Factors {
  Factors(const Wave& wave, const Instruction& in) {
    const MatrixOp& op = *in.matrix;
    unpack(a, wave, in.src[MatrixOp::kA], op.a);
    unpack(b, wave, in.src[MatrixOp::kB], op.b);
    for (unsigned item = 0; !op.b_lanes.empty() && item < op.b.items; ++item) {
      const Row own = b[item];
      for (unsigned lane = 0; lane < kMaxLanes; ++lane) b[item][lane] = own[op.b_lanes[lane]];
    }
  }

  Items a, b;
};

// One row at a time. For A's `index`th entry in a row, which is at `place`, k_of(place, index) is its column.
template <class T, class KOf>
void add_by_rows(const MatrixOp& op, const T* a, const T* b, T* sums, KOf k_of) {
  for (const MatrixOp::RowPlaces& row : op.rows) {
    for (size_t index = 0; index < op.a_by_k.size(); ++index) {
      const size_t place = row.a + op.a_by_k[index];
      const T factor = a[place];
      const T* const terms = &b[row.b + op.b_by_k[k_of(place, index)]];
      AQLET_INDEPENDENT_LANES
      for (size_t j = 0; j < op.n; ++j) sums[row.c + j] = std::fma(factor, terms[j], sums[row.c + j]);
    }
  }
}
constexpr auto kDense = [](size_t /*place*/, size_t index) { return index; };

// A tile's sums stay in the host's registers, and are just enough to keep its multipliers busy.
constexpr size_t kTileRows = 4, kTileChunks = 2, kTileColumns = kTileChunks * kChunkLanes;
using Floats = float __attribute__((vector_size(sizeof(Chunk)), may_alias));

// This file lets the compiler fuse a product with its sum. That changes nothing for narrow factors, whose products are
// exact, and floats need it.
bool has_tiles(const MatrixOp& op) { return op.n >= kTileColumns && (op.a.bits < 32 || uses_avx2()); }

// Takes the values of k from `first` up to `end`. `d` is `c`, or apart from it.
void add_by_tiles(const MatrixOp& op, const Factors& factors, size_t first, size_t end, const Row* c, Row* d) {
  const uint16_t *const a_by_k = op.a_by_k.data(), *const b_by_k = op.b_by_k.data();
  const size_t columns = op.n;
  for (const MatrixOp::RowPlaces *rows = op.rows.data(), *last = rows + op.rows.size(); rows != last;
       rows += kTileRows) {
    size_t places[kTileRows];
    for (size_t i = 0; i < kTileRows; ++i) places[i] = rows[i].c;
    for (size_t column = 0; column < columns; column += kTileColumns) {
      const Float *a = floats(factors.a) + rows->a, *b = floats(factors.b) + rows->b + column;
      // Otherwise the compiler forms these addresses anew for each k.
      asm("" : "+r"(a), "+r"(b));
      Floats sums[kTileRows][kTileChunks];
      for (size_t i = 0; i < kTileRows; ++i)
        for (size_t j = 0; j < kTileChunks; ++j)
          sums[i][j] = reinterpret_cast<const Floats*>(floats(c) + column + places[i])[j];
      for (size_t k = first; k < end; ++k) {
        const Float* const left = a + a_by_k[k];
        const auto* const right = reinterpret_cast<const Floats*>(b + b_by_k[k]);
        for (size_t i = 0; i < kTileRows; ++i)
          for (size_t j = 0; j < kTileChunks; ++j) sums[i][j] += left[i] * right[j];
      }
      for (size_t i = 0; i < kTileRows; ++i)
        for (size_t j = 0; j < kTileChunks; ++j)
          reinterpret_cast<Floats*>(floats(d) + column + places[i])[j] = sums[i][j];
    }
  }
}

// Each pair of a sparse row stands for four columns, and two bits for each entry say which one it is in.
void add_sparse(const Wave& wave, const Instruction& in, const Factors& factors, Row* sums) {
  const Operand& indices = in.src[MatrixOp::kIndices];
  const Row& bits = wave.v[indices.reg];
  add_by_rows<float>(*in.matrix, floats(factors.a), floats(factors.b), floats(sums), [&](size_t place, size_t index) {
    return index / 2 * 4 + bit_field(bits[place % kMaxLanes], indices.shift + place / kMaxLanes * 2, 2);
  });
}

// Each run of k has a scale for each row and for each column, in the lanes that follow those of the run before.
// They are applied to the run's sum, in double precision, because a factor times its scale may overflow.
void add_scaled(const Wave& wave, const Instruction& in, const Factors& factors, Row* sums) {
  const MatrixOp& op = *in.matrix;
  double scales[2][kMaxLanes];
  for (unsigned side = 0; side < 2; ++side) {
    const Operand& scale = in.src[MatrixOp::kScaleOfA + side];
    for (unsigned lane = 0; lane < kMaxLanes; ++lane)
      scales[side][lane] = scale_factor(scale.is_vector() ? bit_field(wave.v[scale.reg][lane], scale.shift, 8)
                                                          : bit_field(read_scalar(wave, scale), 23, 8));
  }
  for (size_t run = 0; run < op.a_by_k.size() / MatrixOp::kScaledDepth; ++run) {
    Items partial;
    std::fill_n(partial, op.c.items, Row{});
    add_by_tiles(op, factors, run * MatrixOp::kScaledDepth, (run + 1) * MatrixOp::kScaledDepth, partial, partial);
    for (size_t i = 0; i < op.m; ++i) {
      Float* const row = floats(sums) + op.rows[i].c;
      const Float* const terms = floats(partial) + op.rows[i].c;
      for (size_t j = 0; j < op.n; ++j)
        row[j] = static_cast<float>(row[j] + terms[j] * scales[0][run * op.m + i] * scales[1][run * op.n + j]);
    }
  }
}

void add_to_integers(Wave& wave, const Instruction& in, Row* products) {
  const Operand& c = in.src[MatrixOp::kC];
  for (unsigned item = 0; item < in.dst.words; ++item) {
    Row& row = products[item];
    Row old;
    if (c.is_vector())
      copy(old, wave.v[c.reg + item], wave.lanes);
    else
      fill(old, wave.lanes, read_scalar(wave, c));
    const auto product = [&](size_t i) { return static_cast<int32_t>(as_float(row.lane[i])); };
    if (in.matrix->saturates)
      generate(row, wave.lanes, [&](size_t i) {
        return std::clamp<int64_t>(int64_t{product(i)} + static_cast<int32_t>(old.lane[i]), INT32_MIN, INT32_MAX);
      });
    else
      generate(row, wave.lanes, [&](size_t i) { return old.lane[i] + product(i); });
  }
}

void multiply(Wave& wave, const Instruction& in) {
  const MatrixOp& op = *in.matrix;
  const Factors factors(wave, in);
  Items sums;
  if (op.c.format == Format::integer)
    std::fill_n(sums, op.c.items, Row{});
  else
    unpack(sums, wave, in.src[MatrixOp::kC], op.c);

  if (op.is_sparse)
    add_sparse(wave, in, factors, sums);
  else if (op.is_scaled)
    add_scaled(wave, in, factors, sums);
  else if (!has_tiles(op))
    add_by_rows<float>(op, floats(factors.a), floats(factors.b), floats(sums), kDense);
  else
    add_by_tiles(op, factors, 0, op.a_by_k.size(), sums, sums);

  if (op.c.format == Format::integer) add_to_integers(wave, in, sums);
  for (unsigned item = op.first_c_item; item < op.c.items; item += op.c_item_step) {
    Row& row = sums[item];
    if (op.c.format == Format::f16) generate(row, wave.lanes, [&](size_t i) { return to_half(as_float(row.lane[i])); });
    if (op.c.format == Format::bf16)
      generate(row, wave.lanes, [&](size_t i) { return to_bfloat(as_float(row.lane[i])); });
    pack_row(&wave.v[in.dst.reg], wave.lanes, item * op.c.bits, op.c.bits, row);
  }
}

// The usual case: C and D are floats, and are used where they are.
void multiply_in_place(Wave& wave, const Instruction& in) {
  const MatrixOp& op = *in.matrix;
  add_by_tiles(op, Factors(wave, in), 0, op.a_by_k.size(), &wave.v[in.src[MatrixOp::kC].reg], &wave.v[in.dst.reg]);
}

void multiply_doubles(Wave& wave, const Instruction& in) {
  const MatrixOp& op = *in.matrix;
  constexpr size_t kMostDoubles = 4;
  double values[3][kMostDoubles * kMaxLanes];
  const Matrix* const matrices[] = {&op.a, &op.b, &op.c};
  for (unsigned source = 0; source < 3; ++source) {
    const Operand& operand = in.src[source];
    for (size_t place = 0; place < size_t{matrices[source]->items} * kMaxLanes; ++place) {
      const Row* const rows = &wave.v[operand.reg + place / kMaxLanes * 2];
      const uint64_t bits = operand.is_vector()
                                ? rows[0][place % kMaxLanes] | uint64_t{rows[1][place % kMaxLanes]} << 32
                                : read_scalar<uint64_t>(wave, operand);
      values[source][place] = std::bit_cast<double>(bits ^ uint64_t{matrices[source]->negate[0]} << 63);
    }
  }
  add_by_rows<double>(op, values[0], values[1], values[2], kDense);
  for (size_t word = 0; word < in.dst.words; ++word)
    generate(wave.v[in.dst.reg + word], kMaxLanes,
             [&](size_t lane) { return bits_of(values[2][word / 2 * kMaxLanes + lane]) >> word % 2 * 32; });
}

}  // namespace

Handler matrix_handler(const Instruction& instruction) {
  const MatrixOp& op = *instruction.matrix;
  if (op.c.format == Format::f64) return tuned<multiply_doubles>();
  const Operand &c = instruction.src[MatrixOp::kC], &d = instruction.dst;
  const bool is_plain = op.c.format == Format::f32 && c.is_vector() && !op.c.negate[0] && !op.c.absolute &&
                        (c.reg == d.reg || !c.overlaps(d));
  return is_plain && has_tiles(op) && !op.is_sparse && !op.is_scaled ? tuned<multiply_in_place>() : tuned<multiply>();
}

}  // namespace aqlet::sim
