// Memory instructions, decoded as the product of a space, an operation and a type.
#include <algorithm>
#include <string>
#include <utility>

#include "sim/isa/families.hpp"
#include "sim/isa/memory/addressing.hpp"
#include "sim/isa/memory/transposition.hpp"
#include "sim/isa/memory/updates.hpp"

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;
constexpr unsigned kAddress = MemoryOp::kAddress, kBase = MemoryOp::kBase, kScalarOffset = MemoryOp::kScalarOffset,
                   kData = MemoryOp::kData, kData2 = MemoryOp::kData2;

// A name without its space, such as "load_d16_hi_u8" or "add_rtn_f32".
struct Form {
  explicit Form(std::string_view name) {
    while (name.find('_') != std::string_view::npos) {
      const std::string_view word = split_off(name, '_');
      if (bool* const option = option_named(word))
        *option = true;
      else if (word != "atomic")
        operation.append(operation.empty() ? "" : "_").append(word);
    }
    type = name;
  }

  bool* option_named(std::string_view word) {
    const std::pair<std::string_view, bool*> options[] = {
        {"d16", &in_half},       {"hi", &in_high_half}, {"rtn", &returns}, {"2addr", &two_addresses},
        {"stride64", &stride64}, {"addtid", &by_lane},  {"lds", &to_lds},  {"tr", &transposes}};
    for (const auto& [name, option] : options)
      if (name == word) return option;
    return nullptr;
  }

  std::string operation;
  std::string_view type;
  bool in_half = false, in_high_half = false, returns = false, two_addresses = false, stride64 = false, by_lane = false,
       to_lds = false, transposes = false;
};

bool set_operation(const Form& form, MemoryOp& op) {
  if (form.operation == "load" || form.operation == "store") {
    op.action = form.operation == "load" ? Action::load : Action::store;
    if (form.type.size() < 2 || form.type.find_first_not_of("0123456789", 1) != std::string_view::npos) return false;
    op.bytes = parse_integer(form.type.substr(1)) / 8;
    return true;
  }
  const std::string_view operation = form.operation == "cmpst" ? "cmpswap" : std::string_view(form.operation);
  op.action = Action::atomic;
  op.update = find_update(operation, form.type);
  op.changed_bits = find_changed_bits(operation, form.type);
  op.bytes = form.type.ends_with("64") ? 8 : 4;
  op.compares = operation == "cmpswap";
  return op.update != nullptr;
}

unsigned words_in(const MemoryOp& op) { return ceil_div(op.bytes, 4); }

// Says which part of its register a value of less than a word has.
Operand in_place(Operand operand, const Form& form) {
  operand.width = form.in_half ? 16 : 32;
  operand.shift = form.in_high_half ? 16 : 0;
  operand.sign_extends = form.type == "i8" || form.type == "i16";
  return operand;
}

// A load's result. ECC covers whole registers, so with it a load cannot keep the other half.
Operand take_result(Syntax& syntax, const Form& form, unsigned words) {
  Operand dst = in_place(form.to_lds ? Operand() : syntax.take_vector(form.transposes ? 0 : words), form);
  if (syntax.isa().sram_ecc) dst.rest = Operand::Rest::zero;
  return dst;
}

// Returns whether an atomic operation is to return the old value.
bool take_policy(Syntax& syntax, MemoryOp& op) {
  op.policy = take_cache_policy(syntax);
  op.coherent = op.policy.glc || op.policy.scc || op.policy.scope != 0;
  return op.policy.glc || (op.policy.temporal_hint & 1) != 0;
}

// A compare-and-swap has the new value and the expected one in consecutive registers.
void take_data(Syntax& syntax, const Form& form, Instruction& out) {
  const unsigned words = words_in(out.memory);
  const Operand data = syntax.take_vector(out.memory.compares ? 2 * words : words);
  out.src[kData] = in_place(data.slice(0, words), form);
  if (out.memory.compares) out.src[kData2] = data.slice(words, words);
}

// Turns a load into two steps: into staging registers, and from there to consecutive LDS addresses from M0 on.
void redirect_to_lds(Instruction& out) {
  Instruction load = out, store;
  load.dst.kind = Operand::Kind::vector;
  load.dst.reg = kFirstStaging;
  load.dst.words = words_in(load.memory);
  store.memory = {.action = Action::store, .space = Space::lds, .offset = load.memory.offset};
  store.memory.bytes = 4 * load.dst.words;
  store.memory.lane_stride = std::bit_ceil(store.memory.bytes);
  store.src[kBase] = Operand::scalar(kM0);
  store.src[kData] = Operand::vector(kFirstStaging, load.dst.words);
  store.run = vector_memory_handler(Space::lds);
  out = {};
  out.steps = {std::move(load), std::move(store)};
}

void take_flat_operands(Syntax& syntax, const Form& form, bool returns, Instruction& out) {
  MemoryOp& op = out.memory;
  const bool has_result = op.action == Action::load || (op.action == Action::atomic && returns);
  if (has_result) out.dst = take_result(syntax, form, words_in(op));
  if (form.by_lane)
    op.lane_stride = 4;
  else if (!syntax.take_off())
    out.src[kAddress] = syntax.take_vector(0);
  if (op.writes()) take_data(syntax, form, out);
  if (op.space != Space::flat && !syntax.take_off())
    out.src[kBase] = syntax.take_uniform(op.space == Space::global ? Type::u64 : Type::u32);
}

void take_buffer_operands(Syntax& syntax, const Form& form, bool returns, Instruction& out) {
  MemoryOp& op = out.memory;
  if (op.writes()) take_data(syntax, form, out);
  if (op.action == Action::load) out.dst = take_result(syntax, form, words_in(op));
  if (op.action == Action::atomic && returns) out.dst = out.src[kData];
  if (!syntax.take_off()) out.src[kAddress] = syntax.take_vector(0);
  out.src[kBase] = syntax.take_scalars(4);
  out.src[kScalarOffset] = syntax.take_uniform();
  op.has_index = syntax.flag("idxen");
  op.has_offset = syntax.flag("offen");
  op.selects_range_check = syntax.isa().has(abi::kSelectableRangeCheck);
  op.selects_interleaving = syntax.isa().has(abi::kSelectableInterleaving);
}

void take_vector_memory(Syntax& syntax, Form form, Instruction& out) {
  MemoryOp& op = out.memory;
  form.to_lds |= syntax.flag("lds");
  if (form.to_lds && op.action != Action::load) throw Refusal{"only loads can go straight to LDS"};
  const bool returns = take_policy(syntax, op);
  op.offset = static_cast<int32_t>(syntax.number("offset"));
  (op.space == Space::buffer ? take_buffer_operands : take_flat_operands)(syntax, form, returns, out);
  if (form.to_lds) redirect_to_lds(out);
}

// Two addresses are two steps. The one that overwrites a register that the other needs goes second.
void split_addresses(Syntax& syntax, const Form& form, Instruction& out) {
  const unsigned words = words_in(out.memory);
  std::vector<Instruction> steps(2, out);
  for (unsigned i = 0; i < 2; ++i) {
    const int64_t elements = syntax.number(i == 0 ? "offset0" : "offset1") * (form.stride64 ? 64 : 1);
    steps[i].memory.offset = static_cast<int32_t>(elements * out.memory.bytes);
    steps[i].src[kData] = out.src[i == 0 ? kData : kData2];
    steps[i].src[kData2] = {};
    if (out.dst) steps[i].dst = out.dst.slice(i * words, words);
  }
  if (steps[0].dst.overlaps(out.src[kAddress]) || steps[0].dst.overlaps(out.src[kData2])) std::swap(steps[0], steps[1]);
  out = {};
  if (steps[0].memory.action == Action::load) out.run = steps[0].run;
  out.steps = std::move(steps);
}

void take_lds(Syntax& syntax, const Form& form, Instruction& out) {
  MemoryOp& op = out.memory;
  const unsigned words = words_in(op);
  if (op.action == Action::load || form.returns)
    out.dst = take_result(syntax, form, form.two_addresses ? 2 * words : words);
  if (form.by_lane) {
    op.lane_stride = 4;
    out.src[kBase] = Operand::scalar(kM0);
  } else {
    out.src[kAddress] = syntax.take_vector();
  }
  if (op.writes()) out.src[kData] = in_place(syntax.take_vector(words), form);
  if (op.writes() && syntax.operands_left() != 0) out.src[kData2] = syntax.take_vector(words);
  // Before gfx11 the expected value comes first.
  if (form.operation == "cmpst") std::swap(out.src[kData], out.src[kData2]);
  op.offset = static_cast<int32_t>(syntax.number("offset"));
  if (op.action == Action::load && !form.by_lane) out.run = lds_load_handler(op.bytes);
  if (form.two_addresses) split_addresses(syntax, form, out);
}

void take_lds_counter(Syntax& syntax, std::string_view operation, Instruction& out) {
  out.memory = {.action = Action::atomic, .space = Space::lds, .bytes = 4, .update = find_update(operation, "u32")};
  out.memory.offset = static_cast<int32_t>(syntax.number("offset"));
  out.dst = syntax.take_vector();
  out.src[kBase] = Operand::scalar(kM0);
  out.src[kData] = Operand::vector(kFirstStaging);
  out.run = update_lds_counter;
}

// Copies scalar registers to every lane of vector ones, or back from the first lane.
void copy_across(Wave& wave, const Instruction& in) {
  for (unsigned word = 0; word < in.dst.words; ++word) {
    if (in.dst.is_vector())
      fill(wave.v[in.dst.reg + word], wave.lanes, wave.s[in.src[0].reg + word]);
    else
      wave.s[in.dst.reg + word] = wave.v[in.src[0].reg + word][0];
  }
}

// A scalar store or atomic operation goes through staging registers, so that it is checked as any other is.
void stage_scalar_write(const Operand& data, bool returns, Instruction& out) {
  const auto copying = [](const Operand& to, const Operand& from) {
    Instruction step;
    step.run = copy_across;
    step.dst = to;
    step.src[0] = from;
    return step;
  };
  const unsigned words = words_in(out.memory);
  const Operand staged = Operand::vector(kFirstStaging, data.words), value = staged.slice(0, words);
  Instruction write = std::exchange(out, {});
  write.src[kData] = value;
  if (write.memory.compares) write.src[kData2] = staged.slice(words, words);
  if (returns) write.dst = value;
  out.steps = {copying(staged, data), std::move(write)};
  if (returns) out.steps.push_back(copying(data.slice(0, words), value));
}

bool take_scalar_memory(Syntax& syntax, Space space, const Form& form, Instruction& out) {
  MemoryOp& op = out.memory;
  if (!set_operation(form, op)) return false;
  op.space = space;
  const Operand data = syntax.take_scalars(op.compares ? 2 * words_in(op) : words_in(op));
  out.src[kBase] = syntax.take_scalars(space == Space::buffer ? 4 : 2);
  const Operand offset = syntax.take_uniform();
  if (offset.is_register()) out.src[kScalarOffset] = offset;
  op.offset = static_cast<int32_t>(offset.value + syntax.number("offset"));
  const bool returns = take_policy(syntax, op) && op.action == Action::atomic;
  out.run = scalar_memory_handler(op);
  if (op.writes())
    stage_scalar_write(data, returns, out);
  else
    out.dst = in_place(data, form);
  return true;
}

}  // namespace

bool decode_memory(Syntax& syntax, Instruction& out) {
  std::string_view rest = syntax.name();
  if (rest == "ds_append" || rest == "ds_consume") {
    take_lds_counter(syntax, rest == "ds_append" ? "add" : "sub", out);
    return true;
  }
  if (consume(rest, "s_")) {
    const Space space = consume(rest, "buffer_") ? Space::buffer : Space::global;
    return take_scalar_memory(syntax, space, Form(rest), out);
  }

  // LDS is read as in ds_load_b64_tr_b16, which ends in the size of an element.
  const size_t suffix = rest.starts_with("ds_") ? rest.find("_tr_b") : std::string_view::npos;
  const int64_t element_bits = suffix == std::string_view::npos ? 0 : parse_integer(rest.substr(suffix + 5));
  rest = rest.substr(0, suffix);
  constexpr std::string_view kSpaces[] = {"ds", "scratch", "global", "flat", "buffer"};
  const auto* const space = std::find(std::begin(kSpaces), std::end(kSpaces), split_off(rest, '_'));
  const Form form(rest);
  if (space == std::end(kSpaces) || !set_operation(form, out.memory)) return false;
  out.memory.space = static_cast<Space>(space - kSpaces);
  out.run = vector_memory_handler(out.memory.space);
  if (out.memory.space == Space::lds)
    take_lds(syntax, form, out);
  else
    take_vector_memory(syntax, form, out);
  if (form.transposes) out.run = global_tile_handler();
  // From global memory, each lane loads eight elements.
  if (form.transposes || element_bits != 0)
    follow_with_transposition(out, form.transposes ? out.memory.bytes : element_bits);
  return true;
}

}  // namespace aqlet::sim
