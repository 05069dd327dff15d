// A decoded instruction. It depends only on its bytes, never on its address, and is immutable once it is built.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/isa/wave.hpp"

namespace aqlet::sim {

// How an instruction reads an operand. Signless bits are unsigned, and a `mask` has one bit for each lane.
enum class Type : uint8_t { u32, i32, f32, u64, i64, f64, u16, i16, f16, bf16, mask };

constexpr bool is_64_bit(Type type) { return type == Type::u64 || type == Type::i64 || type == Type::f64; }
constexpr bool is_16_bit(Type type) { return type >= Type::u16 && type <= Type::bf16; }
constexpr bool is_float(Type type) {
  return type == Type::f32 || type == Type::f64 || type == Type::f16 || type == Type::bf16;
}

struct Operand {
  enum class Kind : uint8_t { none, vector, scalar, constant };
  // What a result does to the bits of its register that lie outside its field.
  enum class Rest : uint8_t { keep, zero, sign };

  static Operand vector(unsigned first, unsigned count = 1, Type as = Type::u32) {
    return {
        .kind = Kind::vector, .type = as, .words = static_cast<uint8_t>(count), .reg = static_cast<uint16_t>(first)};
  }
  static Operand scalar(unsigned first, unsigned count = 1, Type as = Type::u32) {
    return {
        .kind = Kind::scalar, .type = as, .words = static_cast<uint8_t>(count), .reg = static_cast<uint16_t>(first)};
  }
  static Operand constant(uint64_t bits, Type as = Type::u32) {
    return {.kind = Kind::constant, .type = as, .value = bits};
  }

  explicit operator bool() const { return kind != Kind::none; }
  bool is_vector() const { return kind == Kind::vector; }
  bool is_register() const { return kind == Kind::vector || kind == Kind::scalar; }
  bool overlaps(const Operand& other) const {
    return is_register() && kind == other.kind && reg < other.reg + other.words && other.reg < reg + words;
  }
  // Some of the registers, or of a constant's words.
  Operand slice(unsigned first, unsigned count = 1) const {
    Operand part = *this;
    part.reg += first;
    part.words = count;
    if (first) part.value >>= 32;
    return part;
  }

  Kind kind = Kind::none;
  Type type = Type::u32;
  uint8_t words = 1;
  // The bits of the register that hold the value.
  uint8_t shift = 0, width = 32;
  bool sign_extends = false;
  Rest rest = Rest::keep;
  bool neg = false, abs = false;
  // Needs no conversion, selection or modifier.
  bool plain = false;
  uint16_t reg = 0;
  uint64_t value = 0;
};

// The value of a scalar register or a constant.
template <class T = uint32_t>
T read_scalar(const Wave& wave, const Operand& operand) {
  return operand.kind == Operand::Kind::scalar ? wave.scalar<T>(operand.reg) : static_cast<T>(operand.value);
}

// Computes `lanes` lanes of one operation. A 64-bit value is two rows, and a flag is a row after the value.
using RowFunction = void (*)(Row* out, const Row* const* in, unsigned lanes);

// Data-parallel primitives: each lane takes its first source from another lane.
struct Dpp {
  static constexpr uint8_t kNoLane = 0xff;

  std::array<uint8_t, kMaxLanes> source{};
  LaneMask enabled = ~LaneMask{0};
  // A lane with no active source reads zero instead of being skipped.
  bool zero_fill = false;
  bool fetch_inactive = false;
};

struct VectorOp {
  RowFunction function = nullptr;
  uint8_t sources = 0;
  bool clamp = false;
  bool round_toward_zero = false;
  // v_cmpx also writes its result to EXEC.
  bool writes_exec = false;
  float scale = 1;
  std::shared_ptr<const Dpp> dpp;
};

// The first three are memories, and the others are ways to address them.
enum class Space : uint8_t { lds, scratch, global, flat, buffer };

// What an atomic operation leaves in memory.
using Update = uint64_t (*)(uint64_t old, uint64_t data, uint64_t data2);
// The bits of a word that one can change, whatever was there.
using ChangedBits = uint32_t (*)(uint32_t data, uint32_t data2);

struct MemoryOp {
  enum class Action : uint8_t { none, load, store, atomic };
  // Where the operands are in Instruction::src.
  static constexpr unsigned kAddress = 0, kBase = 1, kScalarOffset = 2, kData = 3, kData2 = 4;

  bool writes() const { return action == Action::store || action == Action::atomic; }

  Action action = Action::none;
  Space space = Space::global;
  // For each lane.
  uint8_t bytes = 0;
  // Adds this much times the lane to the address.
  uint8_t lane_stride = 0;
  // Buffers: what the address registers hold, and the generation of the descriptor's layout.
  bool has_index = false, has_offset = false, selects_range_check = false, selects_interleaving = false;
  // Bypasses a cache, as atomic loads do.
  bool coherent = false;
  bool compares = false;
  CachePolicy policy = {};
  // For an instruction that has no other action.
  CacheAction cache_action = CacheAction::none;
  int32_t offset = 0;
  Update update = nullptr;
  // Null if it can change them all.
  ChangedBits changed_bits = nullptr;
};

struct ConversionOp;
struct MatrixOp;
struct Instruction;
using Handler = void (*)(Wave&, const Instruction&);

struct Instruction {
  // Register numbers that are relative to M0: the whole of it, or two fields of it.
  enum class Relative : uint8_t { none, source, destination, both, split };

  // Null for waits and hints. An instruction that has steps may have a handler too, which runs them all faster.
  Handler run = nullptr;
  // `flag` is a second result: a carry, a comparison or SCC.
  Operand dst, flag;
  std::array<Operand, 5> src;
  // A branch's distance in bytes, or whatever else the handler needs.
  int32_t immediate = 0;
  uint8_t size = 0;
  // May jump, or change the wave's state.
  bool ends_block = false;
  Relative relative = Relative::none;

  VectorOp vector;
  MemoryOp memory;
  Counting counting;
  std::shared_ptr<const ConversionOp> conversion;
  std::shared_ptr<const MatrixOp> matrix;
  // Two vector operations that both read before either writes: packed maths, dual issue and swaps.
  std::vector<Instruction> halves;
  // Simpler instructions that run one after the other in place of this one.
  std::vector<Instruction> steps;

  // As LLVM prints it.
  std::string text;
  // Why the simulator cannot run it; empty if it can.
  std::string refusal;
};

}  // namespace aqlet::sim
