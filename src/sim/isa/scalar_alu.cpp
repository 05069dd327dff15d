// The scalar unit's integer operations. A `bool` parameter is SCC, and so is a flag in the result.
// Its float operations, which gfx12 has, are the vector unit's with a scalar destination.
#include <algorithm>
#include <string>
#include <unordered_map>

#include "sim/isa/families.hpp"
#include "sim/isa/signature.hpp"

namespace aqlet::sim {
namespace {

template <class T>
T read(const Wave& wave, const Operand& operand) {
  if constexpr (std::is_same_v<T, bool>)
    return wave.s[kScc] != 0;
  else
    return read_scalar<T>(wave, operand);
}

template <class Lambda>
void run(Wave& wave, const Instruction& in) {
  using Op = Signature<Lambda>;
  const auto result = [&]<size_t... I>(std::index_sequence<I...>) {
    return Lambda()(read<typename Op::template Param<I>>(wave, in.src[I])...);
  }(typename Op::Indices());
  if constexpr (Op::kHasValue) wave.set_scalar(in.dst.reg, Op::value(result));
  if constexpr (Op::kHasFlag) wave.s[kScc] = Op::flag(result);
}

struct ScalarOpcode {
  Handler run;
  Shape shape;
  // The first source is the destination's old value, and is not printed.
  bool accumulates;
};

class ScalarTable {
 public:
  ScalarTable();

  const ScalarOpcode* find(const std::string& name) const {
    const auto found = opcodes_.find(name);
    return found == opcodes_.end() ? nullptr : &found->second;
  }

 private:
  template <class Lambda>
  void add(const std::string& name, Lambda, bool accumulates = false) {
    opcodes_.emplace(name, ScalarOpcode{run<Lambda>, Signature<Lambda>::kShape, accumulates});
  }
  template <class Lambda>
  void add_in_place(const std::string& name, Lambda lambda) {
    add(name, lambda, true);
  }
  void add_arithmetic();
  void add_packing();
  template <class T>
  void add_logic(const std::string& bits);
  template <class T>
  void add_bit_fields(const std::string& bits);

  std::unordered_map<std::string, ScalarOpcode> opcodes_;
};

template <class T>
Flagged<T> nonzero(T value) {
  return {value, value != 0};
}

template <class T>
Flagged<T> exact_in(i64 value) {
  return {static_cast<T>(value), value != static_cast<T>(value)};
}

u32 magnitude(u32 value) { return static_cast<i32>(value) < 0 ? -value : value; }

void ScalarTable::add_arithmetic() {
  add("s_add_u32", [](u32 a, u32 b) { return add_with_carry(a, b, false); });
  add("s_addc_u32", [](u32 a, u32 b, bool scc) { return add_with_carry(a, b, scc); });
  add("s_sub_u32", [](u32 a, u32 b) { return subtract_with_borrow(a, b, false); });
  add("s_subb_u32", [](u32 a, u32 b, bool scc) { return subtract_with_borrow(a, b, scc); });
  add("s_add_i32", [](i32 a, i32 b) { return exact_in<i32>(i64{a} + b); });
  add("s_sub_i32", [](i32 a, i32 b) { return exact_in<i32>(i64{a} - b); });
  add("s_add_u64", [](u64 a, u64 b) { return a + b; });
  add("s_sub_u64", [](u64 a, u64 b) { return a - b; });
  add("s_lshl1_add_u32", [](u32 a, u32 b) { return exact_in<u32>(i64{a} * 2 + b); });
  add("s_lshl2_add_u32", [](u32 a, u32 b) { return exact_in<u32>(i64{a} * 4 + b); });
  add("s_lshl3_add_u32", [](u32 a, u32 b) { return exact_in<u32>(i64{a} * 8 + b); });
  add("s_lshl4_add_u32", [](u32 a, u32 b) { return exact_in<u32>(i64{a} * 16 + b); });
  add("s_mul_i32", [](u32 a, u32 b) { return a * b; });
  add("s_mul_u64", [](u64 a, u64 b) { return a * b; });
  add("s_mul_hi_u32", [](u32 a, u32 b) { return multiply_high(a, b); });
  add("s_mul_hi_i32", [](i32 a, i32 b) { return multiply_high(a, b); });
  add("s_min_i32", [](i32 a, i32 b) { return Flagged<i32>{std::min(a, b), a < b}; });
  add("s_min_u32", [](u32 a, u32 b) { return Flagged<u32>{std::min(a, b), a < b}; });
  add("s_max_i32", [](i32 a, i32 b) { return Flagged<i32>{std::max(a, b), a >= b}; });
  add("s_max_u32", [](u32 a, u32 b) { return Flagged<u32>{std::max(a, b), a >= b}; });
  add("s_abs_i32", [](u32 a) { return nonzero(magnitude(a)); });
  add("s_absdiff_i32", [](u32 a, u32 b) { return nonzero(magnitude(a - b)); });

  add("s_movk_i32", [](u32 k) { return sign_extend(k, 16); });
  add_in_place("s_cmovk_i32", [](i32 old, u32 k, bool scc) { return scc ? sign_extend(k, 16) : old; });
  add_in_place("s_addk_i32", [](i32 old, u32 k) { return exact_in<i32>(i64{old} + sign_extend(k, 16)); });
  add_in_place("s_mulk_i32", [](u32 old, u32 k) { return old * sign_extend(k, 16); });

  // The predicate is a third source.
  add("s_cmp_i32", [](i32 a, i32 b, u32 predicate) { return holds(a, b, predicate); });
  add("s_cmp_u32", [](u32 a, u32 b, u32 predicate) { return holds(a, b, predicate); });
  add("s_cmp_u64", [](u64 a, u64 b, u32 predicate) { return holds(a, b, predicate); });
  add("s_cmpk_i32", [](i32 a, u32 k, u32 predicate) { return holds(a, sign_extend(k, 16), predicate); });
  add("s_cmpk_u32", [](u32 a, u32 k, u32 predicate) { return holds(a, k & 0xffff, predicate); });
}

void ScalarTable::add_packing() {
  add("s_sext_i32_i8", [](u32 a) { return sign_extend(a, 8); });
  add("s_sext_i32_i16", [](u32 a) { return sign_extend(a, 16); });
  add("s_pack_ll_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | b << 16; });
  add("s_pack_lh_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff'0000); });
  add("s_pack_hl_b32_b16", [](u32 a, u32 b) { return a >> 16 | b << 16; });
  add("s_pack_hh_b32_b16", [](u32 a, u32 b) { return a >> 16 | (b & 0xffff'0000); });
  add("s_bitreplicate_b64_b32", [](u32 a) {
    u64 doubled = 0;
    for (const unsigned bit : Lanes(a)) doubled |= u64{3} << 2 * bit;
    return doubled;
  });
}

template <class T>
void ScalarTable::add_logic(const std::string& bits) {
  add("s_mov_b" + bits, [](T a) { return a; });
  add("s_cselect_b" + bits, [](T a, T b, bool scc) { return scc ? a : b; });
  add_in_place("s_cmov_b" + bits, [](T old, T a, bool scc) { return scc ? a : old; });
  add("s_not_b" + bits, [](T a) { return nonzero(~a); });
  add("s_and_b" + bits, [](T a, T b) { return nonzero(a & b); });
  add("s_or_b" + bits, [](T a, T b) { return nonzero(a | b); });
  add("s_xor_b" + bits, [](T a, T b) { return nonzero(a ^ b); });
  add("s_nand_b" + bits, [](T a, T b) { return nonzero(~(a & b)); });
  add("s_nor_b" + bits, [](T a, T b) { return nonzero(~(a | b)); });
  add("s_xnor_b" + bits, [](T a, T b) { return nonzero(~(a ^ b)); });
  add("s_and_not0_b" + bits, [](T a, T b) { return nonzero(~a & b); });
  add("s_and_not1_b" + bits, [](T a, T b) { return nonzero(a & ~b); });
  add("s_or_not0_b" + bits, [](T a, T b) { return nonzero(~a | b); });
  add("s_or_not1_b" + bits, [](T a, T b) { return nonzero(a | ~b); });
}

// Sets `Width` bits for each group of four that has one set.
template <unsigned Width, class T>
T for_each_quad(T mask) {
  T result = 0;
  for (const unsigned bit : Lanes(mask)) result |= static_cast<T>(low_bits(Width)) << bit / 4 * Width;
  return result;
}

template <class T>
void ScalarTable::add_bit_fields(const std::string& bits) {
  using Signed = std::make_signed_t<T>;
  add("s_lshl_b" + bits, [](T a, u32 n) { return nonzero(a << n % kBits<T>); });
  add("s_lshr_b" + bits, [](T a, u32 n) { return nonzero(a >> n % kBits<T>); });
  add("s_ashr_i" + bits, [](Signed a, u32 n) { return nonzero(a >> n % kBits<T>); });
  add("s_bfm_b" + bits, [](u32 width, u32 offset) { return field_mask<T>(width, offset); });
  add("s_bfe_u" + bits, [](T a, u32 field) { return nonzero(extract_field(a, field, field >> 16 & 0x7f)); });
  add("s_bfe_i" + bits, [](Signed a, u32 field) { return nonzero(extract_field(a, field, field >> 16 & 0x7f)); });
  add("s_brev_b" + bits, [](T a) { return reverse_bits(a); });
  add("s_bcnt0_i32_b" + bits, [](T a) { return nonzero(std::popcount(~a)); });
  add("s_bcnt1_i32_b" + bits, [](T a) { return nonzero(std::popcount(a)); });
  add("s_ff0_i32_b" + bits, [](T a) { return trailing_zeros(~a); });
  add("s_ctz_i32_b" + bits, [](T a) { return trailing_zeros(a); });
  add("s_clz_i32_u" + bits, [](T a) { return leading_zeros(a); });
  add(sizeof(T) == 8 ? "s_cls_i32_i64" : "s_cls_i32", [](Signed a) { return leading_signs(a); });
  add("s_bitcmp0_b" + bits, [](T a, u32 n) { return !has_lane(a, n % kBits<T>); });
  add("s_bitcmp1_b" + bits, [](T a, u32 n) { return has_lane(a, n % kBits<T>); });
  add_in_place("s_bitset0_b" + bits, [](T old, u32 n) { return old & ~field_mask<T>(1, n); });
  add_in_place("s_bitset1_b" + bits, [](T old, u32 n) { return old | field_mask<T>(1, n); });
  add("s_wqm_b" + bits, [](T a) { return nonzero(for_each_quad<4>(a)); });
  add("s_quadmask_b" + bits, [](T a) { return nonzero(for_each_quad<1>(a)); });
}

ScalarTable::ScalarTable() {
  add_arithmetic();
  add_packing();
  add_logic<u32>("32");
  add_logic<u64>("64");
  add_bit_fields<u32>("32");
  add_bit_fields<u64>("64");
}

const ScalarOpcode* find_opcode(const std::string& name) {
  // Never destroyed: GPU threads may still be decoding while the process exits.
  static const auto* const table = new ScalarTable;
  return table->find(name);
}

Instruction make(const ScalarOpcode& opcode, const Operand& dst, const Operand& a, const Operand& b = {}) {
  Instruction instruction;
  instruction.run = opcode.run;
  instruction.dst = dst;
  if (opcode.shape.has_flag) instruction.flag = Operand::scalar(kScc);
  instruction.src = {a, b};
  return instruction;
}

// Takes the printed sources, up to the `printed`th.
void take_operands(Syntax& syntax, const ScalarOpcode& opcode, Instruction& out, unsigned printed = 4) {
  const Shape& shape = opcode.shape;
  const Operand dst = shape.has_value ? syntax.take_scalar_result(shape.result) : Operand();
  out = make(opcode, dst, dst);
  for (unsigned i = opcode.accumulates; i < std::min<unsigned>(shape.sources, printed); ++i)
    out.src[i] = shape.source[i] == Type::mask ? Operand::scalar(kScc) : syntax.take_uniform(shape.source[i]);
}

bool decode_compare(Syntax& syntax, Instruction& out) {
  std::string_view rest = syntax.name();
  if (!consume(rest, "s_cmp")) return false;
  const std::string form(split_off(rest, '_'));
  const auto predicate = predicate_named(split_off(rest, '_'));
  const ScalarOpcode* opcode = find_opcode("s_cmp" + form + "_" + std::string(rest));
  if (!predicate || !opcode) return false;
  take_operands(syntax, *opcode, out, 2);
  out.src[2] = Operand::constant(*predicate);
  return true;
}

// s_OP_saveexec sets EXEC to `source OP EXEC` and returns its old value. s_OP_wrexec returns the new one.
bool decode_exec_update(Syntax& syntax, Instruction& out) {
  std::string name(syntax.name());
  const bool saves = name.find("_saveexec") != std::string::npos;
  const std::string_view marker = saves ? "_saveexec" : "_wrexec";
  const size_t at = name.find(marker);
  const ScalarOpcode* operation = at == std::string::npos ? nullptr : find_opcode(name.erase(at, marker.size()));
  if (!operation) return false;

  const Type type = operation->shape.result;
  const unsigned words = is_64_bit(type) ? 2 : 1;
  const ScalarOpcode& move = *find_opcode(is_64_bit(type) ? "s_mov_b64" : "s_mov_b32");
  const Operand dst = syntax.take_scalar_result(type), source = syntax.take_uniform(type);
  const Operand exec = Operand::scalar(kExec, words, type), saved = Operand::scalar(kNull, words, type);
  if (saves) out.steps.push_back(make(move, saved, exec));
  out.steps.push_back(make(*operation, exec, source, exec));
  out.steps.push_back(make(move, dst, saves ? saved : exec));
  return true;
}

bool decode_relative_move(Syntax& syntax, Instruction& out) {
  std::string_view rest = syntax.name();
  if (!consume(rest, "s_movrel")) return false;
  take_operands(syntax, *find_opcode(rest.ends_with("64") ? "s_mov_b64" : "s_mov_b32"), out);
  out.relative = relative_named(rest);
  return true;
}

}  // namespace

bool decode_scalar_alu(Syntax& syntax, Instruction& out) {
  if (!syntax.name().starts_with("s_")) return false;
  if (const ScalarOpcode* opcode = find_opcode(std::string(syntax.name()))) {
    take_operands(syntax, *opcode, out);
    return true;
  }
  return decode_compare(syntax, out) || decode_exec_update(syntax, out) || decode_relative_move(syntax, out);
}

}  // namespace aqlet::sim
