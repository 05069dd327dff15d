// D = A * B + C across a whole wave: MFMA on CDNA and WMMA on RDNA. Both ignore EXEC.
//
// Decoding works out where each element of each matrix lies in the registers, so one routine multiplies them all.
// Products are summed in double precision and rounded once. Hardware's order of summation is not documented.
#include <algorithm>
#include <vector>

#include "sim/isa/families.hpp"
#include "sim/isa/floats.hpp"

namespace aqlet::sim {

struct MatrixOp {
  // xf32 is a float with ten bits of mantissa.
  enum class Format : uint8_t { f64, f32, xf32, f16, bf16, i32, i8, u8, i4, u4 };

  // Counted in elements from the start of the operand's registers in that lane.
  struct Place {
    uint8_t lane, item;
  };
  struct Matrix {
    Format format = Format::f32;
    // Block by block, then row by row.
    std::vector<Place> places;
    // For even and for odd items.
    bool negate[2] = {};
    bool absolute = false;
  };

  unsigned m = 0, n = 0, k = 0, blocks = 1;
  // D lies as C does.
  Matrix a, b, c;
  bool saturate = false;
};

namespace {

using Format = MatrixOp::Format;
using Matrix = MatrixOp::Matrix;
using Place = MatrixOp::Place;

constexpr unsigned kMostElements = 2048;

constexpr unsigned bits_in(Format format) {
  constexpr unsigned kBits[] = {64, 32, 32, 16, 16, 32, 8, 8, 4, 4};
  return kBits[static_cast<unsigned>(format)];
}

double widen(Format format, uint64_t bits) {
  const auto word = static_cast<uint32_t>(bits);
  switch (format) {
    case Format::f64: return std::bit_cast<double>(bits);
    case Format::f32: return as_float(word);
    case Format::xf32: return as_float(word & ~0x1fffU);
    case Format::f16: return from_half(word);
    case Format::bf16: return from_bfloat(word);
    case Format::u8:
    case Format::u4: return word & low_bits(bits_in(format));
    default: return sign_extend(word, bits_in(format));
  }
}

uint64_t narrow(Format format, double value, bool saturate) {
  switch (format) {
    case Format::f64: return bits_of(value);
    case Format::f16: return to_half(round_to_odd(value));
    case Format::bf16: return to_bfloat(round_to_odd(value));
    case Format::i32: return saturate ? to_integer<int32_t>(value) : static_cast<int64_t>(value);
    default: return bits_of(static_cast<float>(value));
  }
}

void unpack(const Wave& wave, const Operand& operand, const Matrix& matrix, double* out) {
  const unsigned width = bits_in(matrix.format);
  const uint64_t uniform = operand.is_vector() ? 0 : read_scalar<uint64_t>(wave, operand);
  for (const Place place : matrix.places) {
    uint64_t bits = uniform;
    if (operand.is_vector()) {
      const Row* rows = &wave.v[operand.reg + place.item * width / 32];
      bits = rows[0][place.lane] >> place.item * width % 32 | (width == 64 ? uint64_t{rows[1][place.lane]} << 32 : 0);
    }
    const double value = widen(matrix.format, bits), magnitude = matrix.absolute ? std::abs(value) : value;
    *out++ = matrix.negate[place.item % 2] ? -magnitude : magnitude;
  }
}

void pack(Wave& wave, const Operand& dst, const MatrixOp& op, const double* values) {
  const unsigned width = bits_in(op.c.format);
  for (const Place place : op.c.places) {
    const uint64_t bits = narrow(op.c.format, *values++, op.saturate);
    Row* rows = &wave.v[dst.reg + place.item * width / 32];
    const unsigned shift = place.item * width % 32;
    const auto field = static_cast<uint32_t>(low_bits(width) << shift);
    rows[0][place.lane] = (rows[0][place.lane] & ~field) | (static_cast<uint32_t>(bits) << shift & field);
    if (width == 64) rows[1][place.lane] = bits >> 32;
  }
}

void multiply(Wave& wave, const Instruction& in) {
  const MatrixOp& op = *in.matrix;
  double a[kMostElements], b[kMostElements], d[kMostElements];
  unpack(wave, in.src[0], op.a, a);
  unpack(wave, in.src[1], op.b, b);
  unpack(wave, in.src[2], op.c, d);
  const size_t m = op.m, n = op.n, depth = op.k;
  for (size_t row = 0; row < op.blocks * m; ++row) {
    double* const sums = &d[row * n];
    for (size_t k = 0; k < depth; ++k) {
      const double factor = a[row * depth + k];
      const double* const terms = &b[(row / m * depth + k) * n];
      for (size_t j = 0; j < n; ++j) sums[j] = std::fma(factor, terms[j], sums[j]);
    }
  }
  pack(wave, in.dst, op, d);
}

// Lists place_of(block, row, column) for every element, and checks that the operand is large enough.
template <class PlaceOf>
void lay_out(Matrix& matrix, const Operand& operand, unsigned blocks, unsigned rows, unsigned columns,
             PlaceOf place_of) {
  if (blocks * rows * columns > kMostElements) throw Refusal{"its matrices are too large"};
  for (unsigned i = 0; i < blocks * rows * columns; ++i) {
    const auto [lane, item] = place_of(i / (rows * columns), i / columns % rows, i % columns);
    if (lane >= kMaxLanes || (operand.is_vector() && (item + 1) * bits_in(matrix.format) > operand.words * 32U))
      throw Refusal{"its operands do not hold its matrices"};
    matrix.places.push_back({static_cast<uint8_t>(lane), static_cast<uint8_t>(item)});
  }
}

unsigned items_in(const Operand& operand, const Matrix& matrix) { return operand.words * 32 / bits_in(matrix.format); }

// `blgp` makes lanes read B from other lanes.
unsigned regrouped(unsigned lane, unsigned pattern) {
  switch (pattern) {
    case 0: return lane;
    case 1: return lane % 32;
    case 2: return lane % 32 + 32;
    case 3: return (lane + 16) % 64;
    default: return lane % 16 + (pattern - 4) * 16;
  }
}

void lay_out_mfma(Syntax& syntax, const Instruction& in, MatrixOp& op) {
  const unsigned m = op.m, n = op.n, items = items_in(in.src[0], op.a);
  op.blocks = items_in(in.dst, op.c) * kMaxLanes / (m * n);
  // Groups of blocks may share the A of one of them.
  const unsigned sharing = (1U << syntax.number("cbsz")) - 1, shared = syntax.number("abid") & sharing;
  const auto pattern = static_cast<unsigned>(syntax.number("blgp"));
  const unsigned negated = syntax.bits("neg");
  for (Matrix* matrix : {&op.a, &op.b, &op.c})
    std::fill_n(matrix->negate, 2, has_lane(negated, matrix == &op.a ? 0 : matrix == &op.b ? 1 : 2));

  const auto input = [&](unsigned block, unsigned index, unsigned k) {
    return std::pair(index + m * (block + op.blocks * (k / items)), k % items);
  };
  lay_out(op.a, in.src[0], op.blocks, m, op.k,
          [&](unsigned block, unsigned i, unsigned k) { return input((block & ~sharing) + shared, i, k); });
  lay_out(op.b, in.src[1], op.blocks, op.k, n, [&](unsigned block, unsigned k, unsigned j) {
    const auto [lane, item] = input(block, j, k);
    return std::pair(regrouped(lane, pattern), item);
  });

  // A lane holds runs of four rows of one column, or of one row for doubles. Small blocks lie side by side.
  const unsigned run = op.c.format == Format::f64 ? 1 : 4, abreast = m == 4 ? op.blocks : 1;
  const unsigned runs = kMaxLanes / (n * abreast), passes = m / (run * runs);
  lay_out(op.c, in.dst, op.blocks, m, n, [&](unsigned block, unsigned i, unsigned j) {
    return std::pair(j + n * (block % abreast + abreast * (i / run % runs)),
                     i % run + run * (i / (run * runs) + passes * (block / abreast)));
  });
}

void take_wmma_modifiers(Syntax& syntax, MatrixOp& op) {
  const unsigned low = syntax.bits("neg_lo"), high = syntax.bits("neg_hi");
  syntax.bits("op_sel_hi");
  op.saturate = syntax.flag("clamp");
  for (Matrix* matrix : {&op.a, &op.b}) {
    const unsigned source = matrix == &op.b;
    if (op.c.format != Format::i32) {
      matrix->negate[0] = has_lane(low, source);
      matrix->negate[1] = has_lane(high, source);
    } else if (has_lane(low, source)) {
      matrix->format = matrix->format == Format::u8 ? Format::i8 : Format::i4;
    }
  }
  if (op.c.format == Format::i32) return;
  std::fill_n(op.c.negate, 2, has_lane(low, 2));
  op.c.absolute = has_lane(high, 2);
}

void lay_out_wmma(Syntax& syntax, const Instruction& in, MatrixOp& op) {
  take_wmma_modifiers(syntax, op);
  // On gfx11 each lane has a whole row of A. gfx12 splits it, and any order will do that A and B have in common.
  const unsigned items = items_in(in.src[0], op.a);
  const auto input = [&](unsigned index, unsigned k) { return std::pair(index + 16 * (k / items), k % items); };
  lay_out(op.a, in.src[0], 1, 16, op.k, [&](unsigned, unsigned i, unsigned k) { return input(i, k); });
  lay_out(op.b, in.src[1], 1, op.k, 16, [&](unsigned, unsigned k, unsigned j) { return input(j, k); });

  const unsigned groups = syntax.isa().lanes / 16, rows = 16 / groups;
  const unsigned spacing = 32 / bits_in(op.c.format), half = spacing == 2 && has_lane(syntax.bits("op_sel"), 2);
  lay_out(op.c, in.dst, 1, 16, 16, [&](unsigned, unsigned i, unsigned j) {
    if (syntax.isa().processor->wmma == abi::WmmaLayout::replicated)
      return std::pair(j + 16 * (i % groups), i / groups * spacing + half);
    return std::pair(j + 16 * (i / 8) + 32 * (i % 8 / rows), i % rows);
  });
}

std::optional<Format> format_named(std::string_view name) {
  constexpr std::pair<std::string_view, Format> kFormats[] = {
      {"f64", Format::f64},   {"f32", Format::f32},      {"xf32", Format::xf32}, {"f16", Format::f16},
      {"bf16", Format::bf16}, {"bf16_1k", Format::bf16}, {"i32", Format::i32},   {"i8", Format::i8},
      {"iu8", Format::u8},    {"iu4", Format::u4}};
  for (const auto& [text, format] : kFormats)
    if (text == name) return format;
  return std::nullopt;
}

unsigned take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return parse_integer(digits);
}

}  // namespace

// Names are like v_mfma_f32_32x32x4f16, v_mfma_f32_32x32x4_2b_f16 and v_wmma_i32_16x16x16_iu8.
bool decode_matrix(Syntax& syntax, Instruction& out) {
  std::string_view rest = syntax.name();
  const bool is_mfma = consume(rest, "v_mfma_");
  if (!is_mfma && !consume(rest, "v_wmma_")) return false;
  const std::string_view result_name = split_off(rest, '_');
  const auto result = format_named(result_name);
  if (!result) return false;
  MatrixOp op;
  op.m = parse_integer(split_off(rest, 'x'));
  op.n = parse_integer(split_off(rest, 'x'));
  op.k = take_number(rest);
  consume(rest, "_");
  if (const size_t blocks = rest.find("b_"); blocks != std::string_view::npos) rest.remove_prefix(blocks + 2);
  const auto input = format_named(rest);
  if (!input) return false;

  op.a.format = op.b.format = *input;
  op.c.format = *result;
  out.dst = syntax.take_vector(0);
  for (unsigned i = 0; i < 2; ++i) out.src[i] = syntax.take_vector(0);
  out.src[2] = syntax.take(type_named(result_name).value());
  if (out.src[2].is_vector() && out.src[2].words != out.dst.words) throw Refusal{"C and D differ in size"};
  (is_mfma ? lay_out_mfma : lay_out_wmma)(syntax, out, op);
  out.matrix = std::make_shared<const MatrixOp>(std::move(op));
  out.run = tuned<multiply>();
  return true;
}

}  // namespace aqlet::sim
