// The table of lane-wise operations. It is built once and then only read.
//
// An operation is compiled only for 32- and 64-bit values. Its 16-bit, packed, SDWA, DPP and scalar forms all use the
// same function, and differ in how the operands are fetched and the result is written.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "sim/isa/signature.hpp"

namespace aqlet::sim {

struct VectorOpcode {
  // The third source is the destination's old value, and is not printed.
  VectorOpcode& accumulating() {
    accumulates = true;
    return *this;
  }
  // The first `count` sources are taken as bits, but an inline constant among them has this float format.
  VectorOpcode& with_raw_sources(unsigned count, Type format) {
    raw_sources = count;
    raw_format = format;
    return *this;
  }

  RowFunction function = nullptr;
  // Sources beyond the printed ones are VCC if they are masks, and otherwise a word of control bits.
  Shape shape;
  bool accumulates = false;
  unsigned raw_sources = 0;
  Type raw_format = Type::u32;
};

template <class T>
T lane_value(const Row* rows, size_t lane) {
  if constexpr (std::is_same_v<T, bool>)
    return rows[0].lane[lane] != 0;
  else if constexpr (sizeof(T) == 8)
    return std::bit_cast<T>(rows[0].lane[lane] | uint64_t{rows[1].lane[lane]} << 32);
  else
    return std::bit_cast<T>(rows[0].lane[lane]);
}

template <class Lambda, size_t... I>
void compute_rows(Row* out, const Row* const* in, unsigned lanes) {
  using Op = Signature<Lambda>;
  constexpr size_t kValueRows = Op::kHasValue ? sizeof(typename Op::Value) / 4 : 0;
  const Row* const sources[] = {in[I]...};
  for (size_t base = 0; base < lanes; base += kHalfRow) {
    AQLET_INDEPENDENT_LANES
    for (size_t i = 0; i < kHalfRow; ++i) {
      const size_t lane = base + i;
      const auto result = Lambda()(lane_value<typename Op::template Param<I>>(sources[I], lane)...);
      if constexpr (kValueRows == 1) out[0].lane[lane] = std::bit_cast<uint32_t>(Op::value(result));
      if constexpr (kValueRows == 2) {
        const auto bits = std::bit_cast<uint64_t>(Op::value(result));
        out[0].lane[lane] = static_cast<uint32_t>(bits);
        out[1].lane[lane] = static_cast<uint32_t>(bits >> 32);
      }
      if constexpr (Op::kHasFlag) out[kValueRows].lane[lane] = Op::flag(result);
    }
  }
}

class VectorTable {
 public:
  static const VectorTable& instance();

  // Null if there is none. The saturating form of an integer operation is under "NAME clamp".
  const VectorOpcode* find(std::string_view name) const;

  VectorOpcode& insert(std::string_view name, RowFunction function, const Shape& shape);
  template <class Lambda>
  VectorOpcode& add(std::string_view name, Lambda) {
    return insert(name, function_of<Lambda>(typename Signature<Lambda>::Indices()), Signature<Lambda>::kShape);
  }
  // The function of `base` under another name. `types` lists those of the result, if there is one, and of the sources,
  // as far as they differ: "f16 f16 i16". The last one stands for all that follow it.
  VectorOpcode& add_like(std::string_view name, std::string_view base, std::string_view types = "");
  template <class Lambda>
  VectorOpcode& add(std::string_view name, std::string_view types, Lambda lambda) {
    add(name, lambda);
    return add_like(name, name, types);
  }

 private:
  template <class Lambda, size_t... I>
  static RowFunction function_of(std::index_sequence<I...>) {
    return tuned<compute_rows<Lambda, I...>>();
  }

  std::unordered_map<std::string, VectorOpcode> opcodes_;
};

void add_integer_operations(VectorTable& table);
void add_float_operations(VectorTable& table);
void add_conversions(VectorTable& table);
void add_division_helpers(VectorTable& table);
void add_media_operations(VectorTable& table);

// The control word of a dot product: a group of four bits for each of its modifiers, with one bit for each source.
constexpr unsigned kNegLowShift = 0, kNegHighShift = 4, kSelectLowShift = 8, kSelectHighShift = 12;
// One more bit takes denormal factors for zero.
constexpr unsigned kFlushShift = 16;

}  // namespace aqlet::sim
