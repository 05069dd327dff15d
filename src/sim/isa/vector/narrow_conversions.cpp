// Conversions from and to floats of 8, 6 and 4 bits, and those that round at random. One instruction converts 1, 2 or
// 32 values in each lane, and may scale them by a power of two.
#include <string_view>

#include "sim/isa/families.hpp"
#include "sim/isa/integers.hpp"
#include "sim/isa/narrow_floats.hpp"
#include "sim/isa/packed.hpp"
#include "sim/isa/vector/pipeline.hpp"

namespace aqlet::sim {

struct ConversionOp {
  // A float has no format here.
  struct Side {
    unsigned bits() const { return format ? format->bits() : 32; }

    std::optional<NarrowFloat> format;
    // Of an inline constant.
    Type type;
  };

  Side from, to;
  unsigned count = 1;
  // Two take turns to give the values. The random word comes after them, and then the scale.
  unsigned sources = 1;
  bool is_stochastic = false, is_scaled = false;
};

namespace {

constexpr unsigned kMostWords = 32;

// The operand's bits. Only one of a few words can be a scalar or a constant.
const Row* rows_of(const Wave& wave, const Operand& operand, Row (&spare)[2]) {
  if (operand.is_vector()) return &wave.v[operand.reg];
  const auto bits = read_scalar<uint64_t>(wave, operand);
  for (unsigned word = 0; word < 2; ++word) fill(spare[word], wave.lanes, static_cast<uint32_t>(bits >> 32 * word));
  return spare;
}

// The `index`th value of a source, as floats.
void fetch(Row& out, unsigned lanes, const ConversionOp::Side& from, const Operand& source, const Row* rows,
           unsigned index) {
  if (from.format) {
    const Widener widen(*from.format);
    unpack_row(out, lanes, rows, source.shift + index * from.bits(), from.bits(),
               [&](uint32_t code) { return bits_of(widen(code)); });
  } else {
    copy(out, rows[index], lanes);
  }
  const uint32_t kept = source.abs ? ~kSignBit : ~0U, flipped = source.neg ? kSignBit : 0;
  generate(out, lanes, [&](size_t i) { return (out.lane[i] & kept) ^ flipped; });
}

Saturation saturation_of(const ConversionOp& op, Mode mode) {
  if (!mode.saturates() || op.to.type == Type::bf16) return Saturation::none;
  return op.is_scaled && op.to.bits() == 8 ? Saturation::infinities_too : Saturation::overflows;
}

void convert(Wave& wave, const Instruction& in) {
  const ConversionOp& op = *in.conversion;
  const unsigned lanes = wave.lanes;
  LaneMask running = wave.exec();
  Row spares[4][2], permuted[2];
  const Row* sources[4];
  for (unsigned i = 0; i < 4 && in.src[i]; ++i) sources[i] = rows_of(wave, in.src[i], spares[i]);
  if (in.vector.dpp) {
    running = permute_source(*in.vector.dpp, sources[0], 1, permuted, running);
    sources[0] = permuted;
  }

  // A scale divides what becomes narrow, and multiplies what was.
  double factors[kMaxLanes];
  std::fill_n(factors, lanes, 1.0);
  for (unsigned lane = 0; op.is_scaled && lane < lanes; ++lane) {
    const double factor = scale_factor(bit_field(sources[op.sources + op.is_stochastic]->lane[lane], 23, 8));
    factors[lane] = op.to.bits() < 16 ? 1 / factor : factor;
  }
  Row random{}, values, result[kMostWords];
  if (op.is_stochastic) copy(random, *sources[op.sources], lanes);
  for (unsigned word = 0; word < in.dst.words; ++word) copy(result[word], wave.v[in.dst.reg + word], lanes);

  const Saturation saturation = saturation_of(op, wave.mode);
  for (unsigned index = 0; index < op.count; ++index) {
    const unsigned source = index % op.sources;
    fetch(values, lanes, op.from, in.src[source], sources[source], index / op.sources);
    const auto scaled = [&](size_t i) { return as_float(values.lane[i]) * factors[i]; };
    if (!op.to.format) {
      generate(values, lanes, [&](size_t i) { return bits_of(static_cast<float>(scaled(i))); });
      apply_output_modifiers(in.vector, Type::f32, wave.mode, &values, lanes);
    } else if (op.is_stochastic) {
      generate(values, lanes,
               [&](size_t i) { return to_narrow(*op.to.format, scaled(i), saturation, random.lane[i] * 0x1p-32); });
      generate(random, lanes, [&](size_t i) { return next_random(random.lane[i]); });
    } else {
      generate(values, lanes, [&](size_t i) { return to_narrow(*op.to.format, scaled(i), saturation); });
    }
    pack_row(result, lanes, in.dst.shift + index * op.to.bits(), op.to.bits(), values);
  }
  for (unsigned word = 0; word < in.dst.words; ++word) blend(wave.v[in.dst.reg + word], result[word], running);
}

std::optional<ConversionOp::Side> side_named(std::string_view name, const Isa& isa) {
  const std::optional<NarrowFloat> format = narrow_float_named(name, isa.processor->fp8);
  if (!format && name != "f32") return std::nullopt;
  return ConversionOp::Side{format, type_named(name).value_or(Type::u32)};
}

// Values that fill less than a register have a half or a byte of it.
void choose_fields(Syntax& syntax, const ConversionOp& op, Instruction& out) {
  const std::vector<unsigned> selectors = syntax.list("op_sel");
  const auto selector = [&](size_t index) { return index < selectors.size() ? selectors[index] : 0; };
  const auto byte = static_cast<unsigned>(syntax.number("byte_sel"));
  const std::string_view sdwa = syntax.text("src0_sel").value_or("");

  Operand& source = out.src[0];
  source.width = std::min(op.count / op.sources * op.from.bits(), 32U);
  if (source.width == 8)
    source.shift = 8 * (sdwa.starts_with("BYTE") ? sdwa.back() - '0' : byte | selector(0) | selector(1) << 1);
  if (source.width == 16 && (selector(0) != 0 || sdwa == "WORD_1")) source.shift = 16;

  out.dst.width = std::min(op.count * op.to.bits(), 32U);
  if (out.dst.width == 8) out.dst.shift = 8 * (byte | selector(2) | selector(3) << 1);
  if (out.dst.width == 16 && !selectors.empty() && selectors.back() != 0) out.dst.shift = 16;
}

}  // namespace

// Names are like v_cvt_pk_fp8_f32 and v_cvt_scalef32_sr_pk32_fp6_bf16.
bool decode_narrow_conversion(Syntax& syntax, Instruction& out) {
  std::string_view rest = syntax.name();
  if (!consume(rest, "v_cvt_")) return false;
  const bool is_scaled = consume(rest, "scalef32_"), is_stochastic = consume(rest, "sr_");
  const bool interleaves = consume(rest, "2xpk16_");
  const unsigned count = interleaves || consume(rest, "pk32_") ? 32 : consume(rest, "pk_") ? 2 : 1;
  const auto to = side_named(split_off(rest, '_'), syntax.isa()), from = side_named(rest, syntax.isa());
  if (!to || !from || (to->bits() >= 16 && from->bits() >= 16 && !is_stochastic)) return false;
  const unsigned sources = interleaves || (count == 2 && !from->format && !is_stochastic) ? 2 : 1;
  const ConversionOp op{*from, *to, count, sources, is_stochastic, is_scaled};

  out.dst = syntax.take_vector(ceil_div(uint64_t{count} * to->bits(), 32), to->type);
  const unsigned words = ceil_div(uint64_t{count} / sources * from->bits(), 32);
  unsigned next = 0;
  while (next < sources) out.src[next++] = words > 1 ? syntax.take_vector(words, from->type) : syntax.take(from->type);
  if (is_stochastic) out.src[next++] = syntax.take();
  if (is_scaled) out.src[next] = syntax.take(Type::f32);
  choose_fields(syntax, op, out);
  out.vector.dpp = decode_dpp(syntax);
  if (!to->format) {
    out.vector.clamp = syntax.flag("clamp");
    out.vector.scale = take_output_scale(syntax);
  }
  out.conversion = std::make_shared<const ConversionOp>(op);
  out.run = tuned<convert>();
  return true;
}

}  // namespace aqlet::sim
