// Rows of lanes, and the choice between the host's instruction sets.
//
// Nothing here uses an intrinsic. Loops over lanes are plain C++ with a fixed trip count, which the host compiler
// vectorises, and tuned<F>() has it do so a second time for AVX2.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

// Before a loop in which a result may share its row with an operand, but no lane reads what another one writes.
#ifdef __clang__
#define AQLET_INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define AQLET_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

namespace aqlet::sim {

// One bit for each lane.
using LaneMask = uint64_t;

constexpr unsigned kMaxLanes = 64;
// Loops take this many lanes at a time, so one piece of code serves both wave sizes.
constexpr unsigned kHalfRow = 32;

// One vector register. A wave32 uses the first half.
struct alignas(64) Row {
  uint32_t& operator[](unsigned index) { return lane[index]; }
  const uint32_t& operator[](unsigned index) const { return lane[index]; }

  uint32_t lane[kMaxLanes];
};

// For the few loops that compilers do not vectorise well by themselves.
constexpr size_t kChunkLanes = 8;
using Chunk = uint32_t __attribute__((vector_size(kChunkLanes * sizeof(uint32_t)), may_alias));

constexpr uint64_t low_bits(unsigned count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }
constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask mask, unsigned lane) { return (mask >> lane & 1) != 0; }
// Lane 0 if there is none.
constexpr unsigned first_lane(LaneMask mask) { return std::countr_zero(mask) % kMaxLanes; }
// How many lanes a loop must cover to reach all of `mask`.
constexpr unsigned lanes_to_cover(LaneMask mask) { return mask >> kHalfRow ? kMaxLanes : kHalfRow; }

constexpr int32_t sign_extend(uint32_t value, unsigned bits) {
  return static_cast<int32_t>(value << (32 - bits)) >> (32 - bits);
}

// for (unsigned lane : Lanes(mask)) visits the set bits, from the lowest.
class Lanes {
 public:
  explicit Lanes(LaneMask mask) : rest_(mask) {}
  Lanes begin() const { return *this; }
  static Lanes end() { return Lanes(0); }
  unsigned operator*() const { return first_lane(rest_); }
  void operator++() { rest_ &= rest_ - 1; }
  bool operator==(const Lanes&) const = default;

 private:
  LaneMask rest_;
};

// Sets the first `lanes` lanes of `out`, 32 or 64, to value_of(lane), which may read the same lane of `out`.
template <class Function>
void generate(Row& out, unsigned lanes, Function value_of) {
  for (size_t base = 0; base < std::min(lanes, kMaxLanes); base += kHalfRow) {
    AQLET_INDEPENDENT_LANES
    for (size_t i = 0; i < kHalfRow; ++i) out.lane[base + i] = value_of(base + i);
  }
}

inline void fill(Row& out, unsigned lanes, uint32_t value) {
  generate(out, lanes, [=](size_t) { return value; });
}

// A plain loop would become a memmove, whose narrow stores stall the wide loads that follow.
inline void copy(Row& out, const Row& in, unsigned lanes) {
  for (size_t base = 0; base < std::min(lanes, kMaxLanes); base += kHalfRow)
    for (size_t at = 0; at < kHalfRow; at += kChunkLanes)
      *reinterpret_cast<Chunk*>(&out.lane[base + at]) = *reinterpret_cast<const Chunk*>(&in.lane[base + at]);
}

// Each lane's bit within its half of a mask. A table vectorises where a shift by the lane would not.
inline constexpr Row kLaneBits = [] {
  Row bits{};
  for (unsigned lane = 0; lane < kMaxLanes; ++lane) bits.lane[lane] = 1U << lane % kHalfRow;
  return bits;
}();

// Sets each lane of `out` to if_set(lane) or if_clear(lane).
template <class IfSet, class IfClear>
void select(Row& out, unsigned lanes, LaneMask mask, IfSet if_set, IfClear if_clear) {
  for (size_t base = 0; base < std::min(lanes, kMaxLanes); base += kHalfRow) {
    const auto half = static_cast<uint32_t>(mask >> base);
    AQLET_INDEPENDENT_LANES
    for (size_t i = 0; i < kHalfRow; ++i) {
      const uint32_t chosen = (half & kLaneBits.lane[i]) ? ~0U : 0;
      out.lane[base + i] = (if_set(base + i) & chosen) | (if_clear(base + i) & ~chosen);
    }
  }
}

// Copies the lanes in `mask`.
inline void blend(Row& out, const Row& in, LaneMask mask) {
  select(out, lanes_to_cover(mask), mask, [&](size_t i) { return in.lane[i]; }, [&](size_t i) { return out.lane[i]; });
}

// The lanes for which test(lane) holds.
template <class Test>
LaneMask lanes_where(unsigned lanes, Test test) {
  LaneMask mask = 0;
  for (size_t base = 0; base < std::min(lanes, kMaxLanes); base += kHalfRow) {
    uint32_t half = 0;
    for (size_t i = 0; i < kHalfRow; ++i) half |= kLaneBits.lane[i] & (test(base + i) ? ~0U : 0);
    mask |= LaneMask{half} << base;
  }
  return mask;
}

// Whether the AVX2 variants are in use. AQLET_SIM_SIMD=baseline turns them off.
bool uses_avx2();

#ifdef AQLET_SIM_AVX2
// Only what is inlined here is compiled for AVX2, so the linker cannot pick such a copy for the baseline's use.
template <auto Function, class... Args>
[[gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt"), gnu::flatten]] void with_avx2(Args... args) {
  Function(args...);
}
#endif

// The best variant of a function that returns nothing.
template <auto Function>
decltype(Function) tuned() {
#ifdef AQLET_SIM_AVX2
  if (uses_avx2()) return &with_avx2<Function>;
#endif
  return Function;
}

}  // namespace aqlet::sim
