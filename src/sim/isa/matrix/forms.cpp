// Matrix instructions: their shapes, formats and modifiers, and where each element lies in the registers.
#include <algorithm>

#include "sim/isa/families.hpp"
#include "sim/isa/matrix/product.hpp"

namespace aqlet::sim {
namespace {

using Format = MatrixOp::Format;
using Matrix = MatrixOp::Matrix;

constexpr unsigned kA = MatrixOp::kA, kB = MatrixOp::kB, kC = MatrixOp::kC;

uint16_t place(unsigned lane, unsigned item) { return item * kMaxLanes + lane; }

// Groups of `lanes` lanes take turns to hold a run of k. A run is all that a lane has, but at most 16 bytes where there
// are several groups and the items are whole bytes.
std::vector<uint16_t> places_by_k(const Matrix& matrix, unsigned depth, unsigned lanes) {
  const unsigned groups = std::max(depth / matrix.items, 1U);
  if (groups * lanes > kMaxLanes) throw Refusal{"its operands do not hold its matrices"};
  const unsigned run = groups > 1 && matrix.bits >= 8 ? std::min(matrix.items, 128 / matrix.bits) : matrix.items;
  std::vector<uint16_t> places;
  for (unsigned k = 0; k < depth; ++k)
    places.push_back(place(k / run % groups * lanes, k / (run * groups) * run + k % run));
  return places;
}

void lay_out_factors(MatrixOp& op, unsigned depth, unsigned lanes) {
  op.a_by_k = places_by_k(op.a, op.is_sparse ? depth / 2 : depth, lanes);
  op.b_by_k = places_by_k(op.b, depth, lanes);
}

// `blgp` makes lanes read B from other lanes.
unsigned regrouped(unsigned lane, unsigned pattern) {
  switch (pattern) {
    case 1: return lane % 32;
    case 2: return lane % 32 + 32;
    case 3: return (lane + 16) % 64;
    default: return lane % 16 + (pattern - 4) * 16;
  }
}

void lay_out_mfma(Syntax& syntax, unsigned depth, MatrixOp& op) {
  const unsigned m = op.m, n = op.n, blocks = op.c.items * kMaxLanes / (m * n);
  lay_out_factors(op, depth, m * blocks);
  // Groups of blocks may share the A of one of them.
  const unsigned sharing = (1U << syntax.number("cbsz")) - 1, shared = syntax.number("abid") & sharing;
  if (sharing >= blocks) throw Refusal{"it has too few blocks to share A between so many"};
  const auto pattern = static_cast<unsigned>(syntax.number("blgp"));
  for (unsigned lane = 0; pattern != 0 && lane < kMaxLanes; ++lane) op.b_lanes.push_back(regrouped(lane, pattern));
  if (pattern != 0 && op.c.format == Format::f64) throw Refusal{"doubles cannot be taken from other lanes"};
  const unsigned negated = syntax.bits("neg");
  Matrix* const matrices[] = {&op.a, &op.b, &op.c};
  for (unsigned source = 0; source < 3; ++source) std::fill_n(matrices[source]->negate, 2, has_lane(negated, source));

  // A lane holds runs of four rows of one column, or of one row for doubles. Small blocks lie side by side.
  const unsigned run = op.c.format == Format::f64 ? 1 : 4, abreast = m == 4 ? blocks : 1;
  const unsigned runs = kMaxLanes / (n * abreast), passes = m / (run * runs);
  for (unsigned block = 0; block < blocks; ++block)
    for (unsigned i = 0; i < m; ++i)
      op.rows.push_back({place(i + m * ((block & ~sharing) + shared), 0), place(n * block, 0),
                         place(n * (block % abreast + abreast * (i / run % runs)),
                               i % run + run * (i / (run * runs) + passes * (block / abreast)))});
}

void take_wmma_modifiers(Syntax& syntax, MatrixOp& op) {
  const unsigned low = syntax.bits("neg_lo"), high = syntax.bits("neg_hi");
  syntax.bits("op_sel_hi");
  op.saturates = syntax.flag("clamp");
  for (Matrix* matrix : {&op.a, &op.b}) {
    const unsigned source = matrix == &op.b;
    if (matrix->format == Format::integer) {
      matrix->is_signed = has_lane(low, source);
    } else {
      matrix->negate[0] = has_lane(low, source);
      matrix->negate[1] = has_lane(high, source);
    }
  }
  if (op.c.format == Format::integer) return;
  std::fill_n(op.c.negate, 2, has_lane(low, 2));
  op.c.absolute = has_lane(high, 2);
}

// On gfx11 each lane has a whole row of A. gfx12 splits it, and any order will do that A and B have in common.
void lay_out_wmma(Syntax& syntax, unsigned depth, MatrixOp& op) {
  take_wmma_modifiers(syntax, op);
  const unsigned groups = syntax.isa().lanes / 16, rows = 16 / groups;
  lay_out_factors(op, depth, 16);
  if (op.is_sparse) {
    // B has twice what A has in each lane. If it has no more, the upper half of a wave64 holds the rest.
    const unsigned covered = 2 * op.a.items;
    for (unsigned k = 0; k < depth; ++k)
      op.b_by_k[k] = place(k / covered * 16 + k % covered / op.b.items * kHalfRow, k % op.b.items);
  }

  const bool is_replicated = syntax.isa().processor->wmma == abi::WmmaLayout::replicated;
  if (is_replicated && op.c.bits == 16) {
    op.c_item_step = 2;
    op.first_c_item = has_lane(syntax.bits("op_sel"), 2);
  }
  for (unsigned i = 0; i < 16; ++i)
    op.rows.push_back({place(i, 0), 0,
                       is_replicated ? place(16 * (i % groups), i / groups * op.c_item_step + op.first_c_item)
                                     : place(16 * (i / 8) + 32 * (i % 8 / rows), i % rows)});
}

std::optional<Matrix> matrix_named(std::string_view name, const Isa& isa) {
  const bool flushes = isa.has(abi::kFlushesHalfFactors);
  const std::pair<std::string_view, Matrix> known[] = {
      {"f64", {Format::f64, 64}},
      {"f32", {Format::f32, 32}},
      {"xf32", {Format::xf32, 32}},
      {"f16", {.format = Format::f16, .bits = 16, .flushes_denormals = flushes}},
      {"bf16", {.format = Format::bf16, .bits = 16, .flushes_denormals = flushes}},
      {"i32", {Format::integer, 32}},
      {"i8", {Format::integer, 8}},
      {"iu8", {Format::integer, 8}},
      {"iu4", {Format::integer, 4}}};
  for (const auto& [text, matrix] : known)
    if (text == name) return matrix;
  const std::optional<NarrowFloat> narrow = narrow_float_named(name, isa.processor->fp8);
  return narrow ? std::optional(Matrix{Format::narrow, narrow->bits(), *narrow}) : std::nullopt;
}

// Takes "f16", "bf16_1k", "fp8_bf8", or "f8f6f4", whose formats are in two modifiers.
bool take_formats(Syntax& syntax, std::string_view names, MatrixOp& op) {
  constexpr std::string_view kChoices[] = {"fp8", "bf8", "fp6", "bf6", "fp4"};
  const auto chosen = [&](std::string_view modifier) {
    const auto number = static_cast<size_t>(syntax.number(modifier));
    return number < std::size(kChoices) ? kChoices[number] : "";
  };
  const bool chooses = names == "f8f6f4";
  const std::string_view first = chooses ? chosen("cbsz") : split_off(names, '_');
  const std::string_view second = chooses ? chosen("blgp") : names.empty() || names == "1k" ? first : names;
  const auto a = matrix_named(first, syntax.isa()), b = matrix_named(second, syntax.isa());
  if (!a || !b) return false;
  op.a = *a;
  op.b = *b;
  return true;
}

// The register has several sets of indices, if they fit, and the instruction picks one.
Operand take_indices(Syntax& syntax, const MatrixOp& op) {
  Operand indices = syntax.take_vector();
  const int64_t set = syntax.number("abid") + syntax.number("index_key");
  indices.width = 2 * op.a.items;
  indices.shift = syntax.number("cbsz") == 0 ? set * indices.width % 32 : 0;
  return indices;
}

// Each scale is one byte of a vector register, or the exponent of a constant.
void take_scales(Syntax& syntax, Instruction& out) {
  const unsigned low = syntax.bits("op_sel"), high = syntax.bits("op_sel_hi", 7);
  for (unsigned side = 0; side < 2; ++side) {
    Operand& scale = out.src[MatrixOp::kScaleOfA + side] = syntax.take(Type::f32);
    scale.width = 8;
    scale.shift = 8 * has_lane(low, side) + 16 * has_lane(high, side);
  }
}

void count_items(Matrix& matrix, const Operand& operand) {
  matrix.items = operand.words * 32 / matrix.bits;
  if (matrix.items == 0 || matrix.items > MatrixOp::kMostItems) throw Refusal{"its operands do not fit its matrices"};
}

unsigned take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return parse_integer(digits);
}

}  // namespace

// Names are like v_mfma_f32_32x32x4f16, v_mfma_f32_32x32x4_2b_f16 and v_swmmac_f32_16x16x32_fp8_bf8.
bool decode_matrix(Syntax& syntax, Instruction& out) {
  std::string_view rest = syntax.name();
  if (!consume(rest, "v_")) return false;
  const std::string_view family = split_off(rest, '_');
  const bool is_mfma = family == "mfma" || family == "smfmac";
  if (!is_mfma && family != "wmma" && family != "swmmac") return false;
  MatrixOp op;
  op.is_sparse = family.starts_with('s');
  op.is_scaled = consume(rest, "scale_");
  const std::string_view result_name = split_off(rest, '_');
  const auto result = matrix_named(result_name, syntax.isa());
  if (!result) return false;
  op.c = *result;
  op.m = parse_integer(split_off(rest, 'x'));
  op.n = parse_integer(split_off(rest, 'x'));
  const unsigned depth = take_number(rest);
  consume(rest, "_");
  if (const size_t blocks = rest.find("b_"); blocks != std::string_view::npos) rest.remove_prefix(blocks + 2);
  if (!take_formats(syntax, rest, op)) return false;

  out.dst = syntax.take_vector(0);
  for (const unsigned source : {kA, kB}) out.src[source] = syntax.take_vector(0);
  out.src[kC] = op.is_sparse ? out.dst : syntax.take(type_named(result_name).value());
  if (out.src[kC].is_vector() && out.src[kC].words != out.dst.words) throw Refusal{"C and D differ in size"};
  count_items(op.a, out.src[kA]);
  count_items(op.b, out.src[kB]);
  count_items(op.c, out.dst);
  if (op.is_sparse) out.src[MatrixOp::kIndices] = take_indices(syntax, op);
  if (op.is_scaled) take_scales(syntax, out);
  (is_mfma ? lay_out_mfma : lay_out_wmma)(syntax, depth, op);
  out.matrix = std::make_shared<const MatrixOp>(std::move(op));
  out.run = matrix_handler(out);
  return true;
}

}  // namespace aqlet::sim
