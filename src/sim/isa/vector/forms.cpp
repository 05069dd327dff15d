// From the many printed forms of a lane-wise instruction to one operation of the table and its operands.
#include <string>

#include "sim/isa/families.hpp"
#include "sim/isa/vector/pipeline.hpp"
#include "sim/isa/vector/table.hpp"

namespace aqlet::sim {
namespace {

using Rest = Operand::Rest;

const VectorOpcode* find(std::string_view name) { return VectorTable::instance().find(name); }
bool has_bit(unsigned bits, unsigned index) { return (bits >> index & 1) != 0; }

bool remove_part(std::string& name, std::string_view part) {
  const size_t at = name.find(part);
  if (at != std::string::npos) name.erase(at, part.size());
  return at != std::string::npos;
}

// An operation of the table, while its operands are being worked out.
struct Draft : Instruction {
  Draft(std::string_view name, const VectorOpcode& entry, bool clamp) : opcode(&entry) {
    const VectorOpcode* saturating = clamp ? find(std::string(name) + " clamp") : nullptr;
    const Shape& shape = entry.shape;
    // On comparisons and conversions to integers, the bit only concerns exceptions.
    const bool modifies = shape.has_value && (is_float(shape.result) || !is_float(shape.source[0]));
    vector.function = (saturating ? saturating : opcode)->function;
    vector.sources = shape.sources;
    vector.clamp = clamp && !saturating && modifies;
    if (vector.clamp && !is_float(shape.result) && !is_16_bit(shape.result))
      throw Refusal{"its saturating form is not simulated"};
  }

  Operand take_source(Syntax& syntax, unsigned index) const {
    const Type type = opcode->shape.source[index];
    Operand source = syntax.take(index < opcode->raw_sources ? opcode->raw_format : type);
    if (type == Type::mask && source.is_vector()) throw Refusal{"a lane mask must be in scalar registers"};
    source.type = type;
    return source;
  }

  // Gives 16-bit operands their half of the register, unless SDWA has chosen less.
  Instruction finished() && {
    for (Operand& source : src) {
      if (source.width >= 16 && (is_16_bit(source.type) || source.shift != 0)) {
        source.width = 16;
        source.sign_extends = source.type == Type::i16 || (source.sign_extends && !is_16_bit(source.type));
      }
    }
    if (is_16_bit(dst.type) && dst.width == 32) dst.width = 16;
    choose_vector_handler(*this);
    return std::move(*this);
  }

  const VectorOpcode* opcode;
};

// A register or a constant for a result. gfx12 runs some vector operations on scalar registers.
Operand take_destination(Syntax& syntax, Type type, bool scalar) {
  Operand dst = scalar ? syntax.take_scalar_result(type) : syntax.take_vector(is_64_bit(type) ? 2 : 1, type);
  if (scalar) dst.rest = Rest::zero;
  return dst;
}

uint32_t take_control_word(Syntax& syntax, std::string_view name) {
  if (name.starts_with("v_bitop3")) return syntax.number("bitop3");
  // The dot products with a 16-bit result use op_sel in the usual way.
  const bool selects = name.starts_with("v_dot2_f32");
  return syntax.bits("neg_lo") << kNegLowShift | syntax.bits("neg_hi") << kNegHighShift |
         (selects ? syntax.bits("op_sel") : 0) << kSelectLowShift | syntax.bits("op_sel_hi", 7) << kSelectHighShift |
         uint32_t{syntax.isa().has(abi::kFlushesHalfFactors)} << kFlushShift;
}

// The last entry of op_sel is for the result. The others are for the sources, and only 16-bit operands heed them.
void take_half_selectors(Syntax& syntax, Instruction& out) {
  const std::vector<unsigned> selectors = syntax.list("op_sel");
  const size_t sources = out.dst ? selectors.size() - 1 : selectors.size();
  for (size_t i = 0; i < selectors.size(); ++i) {
    Operand& operand = i < sources ? out.src[i] : out.dst;
    if (selectors[i] && is_16_bit(operand.type)) operand.shift = 16;
  }
}

void select_field(Operand& operand, std::string_view selector) {
  if (selector == "DWORD") return;
  operand.width = selector.starts_with("BYTE") ? 8 : 16;
  operand.shift = operand.width * (selector.back() - '0');
}

void take_sdwa(Syntax& syntax, Instruction& out) {
  select_field(out.src[0], syntax.text("src0_sel").value_or("DWORD"));
  select_field(out.src[1], syntax.text("src1_sel").value_or("DWORD"));
  const auto selector = syntax.text("dst_sel");
  const auto unused = syntax.text("dst_unused");
  if (!selector) return;
  select_field(out.dst, *selector);
  out.dst.rest = selector == "DWORD" || unused == "UNUSED_PAD" ? Rest::zero
                 : unused == "UNUSED_SEXT"                     ? Rest::sign
                                                               : Rest::keep;
}

void take_modifiers(Syntax& syntax, Draft& draft) {
  draft.vector.scale = take_output_scale(syntax);
  if (!is_float(draft.dst.type)) draft.vector.scale = 1;
  draft.vector.dpp = decode_dpp(syntax);
  take_half_selectors(syntax, draft);
  take_sdwa(syntax, draft);
}

// The 16-bit operations that gfx9 inherited clear the high half of their result. All later ones keep it.
bool clears_high_half(const Isa& isa, std::string_view name, const Shape& shape) {
  return isa.has(abi::kClearsHighHalf) && shape.sources <= 2 && name != "v_add_i16" && name != "v_sub_i16";
}

bool decode_ordinary(Syntax& syntax, std::string name, bool scalar, Instruction& out) {
  const bool legacy = remove_part(name, "_legacy");
  const bool high_source = scalar && remove_part(name, "_hi");
  const VectorOpcode* opcode = find(name);
  if (!opcode) return false;
  const Shape& shape = opcode->shape;

  Draft draft(name, *opcode, syntax.flag("clamp"));
  draft.dst = take_destination(syntax, shape.result, scalar);
  if (legacy || clears_high_half(syntax.isa(), name, shape)) draft.dst.rest = Rest::zero;
  if (shape.has_flag) draft.flag = syntax.take_scalar_result(Type::mask);
  for (unsigned i = 0; i < shape.sources; ++i) {
    if (syntax.operands_left() != 0)
      draft.src[i] = draft.take_source(syntax, i);
    else if (shape.source[i] == Type::mask)
      draft.src[i] = Operand::scalar(kVcc, syntax.isa().mask_words(), Type::mask);
    else if (i == 3)
      draft.src[i] = Operand::constant(take_control_word(syntax, name));
    else if (!opcode->accumulates)
      throw Refusal{"it has too few operands"};
  }
  take_modifiers(syntax, draft);
  if (high_source) draft.src[0].shift = 16;
  if (opcode->accumulates) draft.src[2] = draft.dst;
  out = std::move(draft).finished();
  return true;
}

// Takes "PREDICATE_TYPE".
bool decode_compare(Syntax& syntax, std::string_view rest, bool scalar, bool writes_exec, Instruction& out) {
  const bool is_class = rest.starts_with("class_");
  const auto predicate = is_class ? 0 : predicate_named(split_off(rest, '_'));
  const std::string name = "v_cmp_" + std::string(rest);
  const VectorOpcode* opcode = find(name);
  if (!opcode || !predicate) return false;

  Draft draft(name, *opcode, syntax.flag("clamp"));
  draft.vector.writes_exec = writes_exec;
  // From gfx10 on, v_cmpx writes only EXEC.
  draft.flag = scalar                        ? Operand::scalar(kScc)
               : syntax.operands_left() == 2 ? Operand::scalar(writes_exec ? kExec : kVcc, syntax.isa().mask_words())
                                             : syntax.take_scalar_result(Type::mask);
  for (unsigned i = 0; i < 2; ++i) draft.src[i] = draft.take_source(syntax, i);
  if (!is_class) draft.src[2] = Operand::constant(*predicate);
  take_modifiers(syntax, draft);
  out = std::move(draft).finished();
  return true;
}

// Each source is a float, or a half where op_sel_hi says so.
bool decode_mixed(Syntax& syntax, std::string_view name, Instruction& out) {
  const VectorOpcode* opcode = find(name);
  if (!opcode) return false;
  Draft draft(name, *opcode, syntax.flag("clamp"));
  draft.dst = syntax.take_vector(1, opcode->shape.result);
  draft.dst.shift = name == "v_fma_mixhi_f16" ? 16 : 0;
  const unsigned is_half = syntax.bits("op_sel_hi"), is_high = syntax.bits("op_sel") & is_half;
  for (unsigned i = 0; i < 3; ++i) {
    draft.src[i] = syntax.take(has_bit(is_half, i) ? Type::f16 : Type::f32);
    draft.src[i].shift = has_bit(is_high, i) ? 16 : 0;
  }
  draft.vector.dpp = decode_dpp(syntax);
  out = std::move(draft).finished();
  return true;
}

// The low or the high one of the two values that a packed operand holds.
Operand element_of(Operand pair, bool high) {
  if (is_16_bit(pair.type)) {
    pair.shift = high ? 16 : 0;
    return pair;
  }
  if (pair.is_register() && pair.words != 2) throw Refusal{"its operands must be pairs of registers"};
  return pair.slice(high);
}

// v_pk_NAME is v_NAME on both values of each operand.
bool decode_packed(Syntax& syntax, std::string_view name, Instruction& out) {
  const VectorOpcode* opcode = find(name);
  if (!opcode) return false;
  Draft low(name, *opcode, syntax.flag("clamp"));
  low.vector.dpp = decode_dpp(syntax);
  Draft high = low;
  const Operand dst = syntax.take_vector(0, opcode->shape.result);
  low.dst = element_of(dst, false);
  high.dst = element_of(dst, true);

  const unsigned select_low = syntax.bits("op_sel"), select_high = syntax.bits("op_sel_hi", 7);
  const unsigned neg_low = syntax.bits("neg_lo"), neg_high = syntax.bits("neg_hi");
  for (unsigned i = 0; i < opcode->shape.sources; ++i) {
    const Operand pair = opcode->accumulates && i == 2 ? dst : low.take_source(syntax, i);
    low.src[i] = element_of(pair, has_bit(select_low, i));
    low.src[i].neg = has_bit(neg_low, i);
    high.src[i] = element_of(pair, has_bit(select_high, i));
    high.src[i].neg = has_bit(neg_high, i);
  }
  // v_pk_mov_b32 takes each value from a source of its own.
  if (opcode->shape.sources == 1) high.src[0] = element_of(syntax.take(), has_bit(select_low, 1));
  pair_up(out, std::move(low).finished(), std::move(high).finished());
  return true;
}

// Each of two sources is converted, and becomes one half of the result.
bool decode_packing(Syntax& syntax, std::string name, bool scalar, Instruction& out) {
  const bool toward_zero = remove_part(name, "_rtz");
  const VectorOpcode* opcode = find(name);
  if (!opcode || !is_16_bit(opcode->shape.result)) return false;
  Draft both(name, *opcode, syntax.flag("clamp"));
  both.vector.round_toward_zero = toward_zero;
  Operand dst = take_destination(syntax, opcode->shape.result, scalar);
  dst.rest = Rest::keep;
  both.dst = dst;
  for (unsigned i = 0; i < 2; ++i) both.src[i] = both.take_source(syntax, 0);
  take_modifiers(syntax, both);
  if (both.vector.dpp) throw Refusal{"its DPP form is not simulated"};

  Draft low = both, high = both;
  low.dst = element_of(dst, false);
  high.dst = element_of(dst, true);
  low.src = {both.src[0]};
  high.src = {both.src[1]};
  pair_up(out, std::move(low).finished(), std::move(high).finished());
  return true;
}

bool decode_swap(Syntax& syntax, std::string_view move, Instruction& out) {
  Draft there(move, *find(move), false), back = there;
  back.src[0] = there.dst = syntax.take_vector(1, there.opcode->shape.result);
  there.src[0] = back.dst = syntax.take_vector(1, there.opcode->shape.result);
  pair_up(out, std::move(there).finished(), std::move(back).finished());
  return true;
}

}  // namespace

bool decode_vector_alu(Syntax& syntax, Instruction& out) {
  std::string_view rest = syntax.name();
  const bool scalar = consume(rest, "v_s_") || (rest.find("_f") != std::string_view::npos && consume(rest, "s_"));
  if (!scalar && !consume(rest, "v_")) return false;
  const std::string name = "v_" + std::string(rest);

  if (consume(rest, "cmp_")) return decode_compare(syntax, rest, scalar, false, out);
  if (consume(rest, "cmpx_")) return decode_compare(syntax, rest, scalar, true, out);
  if (consume(rest, "pk_")) return decode_packed(syntax, "v_" + std::string(rest), out);
  if (consume(rest, "swap_")) return decode_swap(syntax, "v_mov_" + std::string(rest), out);
  if (rest.starts_with("fma_mix")) return decode_mixed(syntax, name, out);
  if (rest == "pack_b32_f16") return decode_packing(syntax, "v_pack_f16", scalar, out);
  if (!find(name) && consume(rest, "cvt_pk_")) return decode_packing(syntax, "v_cvt_" + std::string(rest), scalar, out);
  if (consume(rest, "movrel")) {
    decode_ordinary(syntax, "v_mov_b32", false, out);
    out.relative = relative_named(rest);
    return true;
  }
  return decode_ordinary(syntax, name, scalar, out);
}

}  // namespace aqlet::sim
