#include "generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <random>
#include <regex>
#include <sstream>
#include <utility>
#include <vector>

namespace aqlet::test {
namespace {

constexpr unsigned kHelpers = 6, kPlainHelpers = 3, kMaxArrays = 12;

// `zero` is one that the compiler cannot see, so that it forwards no store to a load.
constexpr char kPrelude[] = R"(#include "portable/portable.h"
#ifndef GAP
#define GAP
#endif
typedef unsigned char u8;
typedef unsigned short u16;
#define MIX(x) (acc = (acc ^ (u32)(x)) * 0x9e3779b1u + (acc >> 15))
#define FILL(a, n) _Pragma("nounroll") for (u32 i = TX; i < n; i += NTX) a[i] = acc * 0x100000001ull + i
#define PUT(a, n, k) if (TX < n) a[(TX + k) % n] = acc * 0x100000001ull
#define GET(a, n, k) if (TX < n) MIX(a[(TX + k) % n + zero])
#define LOCAL __attribute__((address_space(3)))
#define GLOBAL __attribute__((address_space(1)))
#if defined(__GFX9__) || defined(__GFX10__)
#ifdef __GFX9__
#define WAVE 64
#else
#define WAVE 32
#endif
typedef u32 Resource __attribute__((ext_vector_type(4)));
__device__ void global_copy(const GLOBAL void*, LOCAL void*, u32, u32, u32) __asm("llvm.amdgcn.global.load.lds");
__device__ void buffer_copy(Resource, LOCAL void*, u32, u32, u32, u32, u32) __asm("llvm.amdgcn.raw.buffer.load.lds");
#define ROW(a, i) (LOCAL void*)(a + (i) / WAVE * WAVE)
#define INPUT Resource{(u32)(u64)in, (u32)((u64)in >> 32), 4 * n, WAVE == 64 ? 0x20000 : 0x31014000}
#define BUFFER_COPY(a, i, k) buffer_copy(INPUT, ROW(a, i), 4, 4 * ((i) + k), 0, 0, 0)
#else
#define BUFFER_COPY(a, i, k) (a)[i] = in[(i) + k]
#endif
#if defined(WAVE) && __clang_major__ > 19  // which crashes on it
// LLVM would fold a constant into the offset of the instruction, which moves the target too.
#define GLOBAL_COPY(a, i, k) global_copy((const GLOBAL void*)(in + (((i) + k) ^ (n >> 24))), ROW(a, i), 4, 0, 0)
#else
#define GLOBAL_COPY BUFFER_COPY
#endif
struct Nothing { u16 cells[0]; };
template <class T> NOINLINE u32 peek(const T* array, u32 i) { return array[i]; }
template <class T> NOINLINE void poke(T* array, u32 i, u32 value) { array[i] = value; }
__device__ __attribute__((nodebug)) void fetch(u32* array, const u32* in, u32 n, u32 k) { GLOBAL_COPY(array, TX, k); }
NOINLINE u32 through_dynamic(u32 acc) {
  extern __shared__ __attribute__((aligned(32))) u32 ring[];
  ring[TX] = acc;
  SYNC(); MIX(ring[(TX + 77) % NTX]); SYNC();
  return acc;
}
)";

using Set = std::bitset<kMaxArrays>;

struct Array {
  const char* type = nullptr;
  unsigned length = 0;
  // It is the kernel's `local` argument.
  bool is_given = false;
};

// What holds at a point of a kernel.
struct Facts {
  // On every path.
  Set filled;
  // On some path, since the last barrier.
  Set read, written, added_to;

  void merge(const Facts& other) {
    filled &= other.filled;
    read |= other.read;
    written |= other.written;
    added_to |= other.added_to;
  }
};

class Generator {
 public:
  Generator(unsigned seed, unsigned least_length) : random_(seed), least_length_(least_length) {}

  std::string module(unsigned kernels) {
    std::string text = kPrelude;
    for (unsigned i = 0; i < kHelpers; ++i) text += helper(i);
    for (unsigned i = 0; i < kernels; ++i) text += kernel(i);
    return text;
  }

 private:
  unsigned below(size_t bound) { return random_() % bound; }
  bool percent(unsigned chance) { return below(100) < chance; }

  template <class... Values>
  void emit(fmt::format_string<Values...> format, Values&&... values) {
    body_ += "  " + fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  Array random_array() {
    const char* types[] = {"u8", "u16", "u32", "u32", "u64"};
    const char* type = types[below(std::size(types))];
    return {type, std::max(least_length_, 1 + below(percent(25) ? 9 : 300))};
  }

  // It ends with a barrier, so that it can be called again. The later ones call an earlier one, or themselves.
  std::string helper(unsigned index) {
    const auto [type, length, is_given] = random_array();
    const unsigned next = below(index + 1);
    return fmt::format(
        "NOINLINE u32 helper{0}(u32 acc, u32 depth) {{\n  __shared__ {1} own[{2}];\n"
        "  FILL(own, {2});\n  SYNC(); MIX(own[acc % {2}]); SYNC();\n"
        "  if ({4}depth > 0) MIX(helper{3}(acc, depth - 1));\n  return acc;\n}}\n",
        index, type, length, next, index < kPlainHelpers ? "false && " : "");
  }

  std::string kernel(unsigned index) {
    arrays_.clear();
    live_.clear();
    body_.clear();
    facts_ = {};
    wild_ = percent(40);
    copies_ = percent(35);
    if (percent(30)) arrays_.push_back({"u32", kGeneratedLocalBytes / 4, true});
    // Most are short: they compile faster, and fewer waits of other statements can stand in for a missing one.
    const bool is_long = percent(25);
    for (unsigned phases = is_long ? 2 + below(3) : 2; phases > 0; --phases) {
      next_phase();
      statements(is_long ? 2 + below(4) : 1 + below(2), is_long ? 0 : 1);
    }
    std::string text = fmt::format(
        "extern \"C\" __global__ void kernel{}(u32* __restrict__ out, const u32* __restrict__ in, u32 n{}) {{\n"
        "  u32 acc = in[GID], zero = n >> 24;\n",
        index, arrays_[0].is_given ? ", LOCAL u32* given" : "");
    for (size_t i = 0; i < arrays_.size(); ++i)
      text += arrays_[i].is_given ? "  u32* a0 = (u32*)given;\n"
                                  : fmt::format("  __shared__ {} a{}[{}];\n", arrays_[i].type, i, arrays_[i].length);
    return text + body_ + "  out[GID] = acc;\n}\n";
  }

  void barrier() {
    emit("SYNC();");
    facts_ = {facts_.filled, {}, {}, {}};
  }

  // Leaves the arrays behind, though pick() may still return to one.
  void next_phase() {
    if (percent(60))
      barrier();
    else
      emit("GAP;");
    if (arrays_.size() + 2 > kMaxArrays) return;
    live_.clear();
    for (unsigned count = 1 + below(2); count > 0; --count) {
      live_.push_back(arrays_.size());
      arrays_.push_back(copies_ && percent(60) ? Array{"u32", kGeneratedBlock * (1 + below(2))} : random_array());
    }
    if (arrays_[0].is_given && percent(60)) live_.push_back(0);
  }

  unsigned pick() { return percent(4) ? below(arrays_.size()) : live_[below(live_.size())]; }

  // These three add the barriers and the filling that an access needs, so the whole work-group must be there.
  void prepare_write(unsigned a) {
    if ((facts_.read | facts_.written | facts_.added_to)[a]) barrier();
    facts_.written.set(a);
  }

  void fill(unsigned a) {
    prepare_write(a);
    facts_.filled.set(a);
    const unsigned length = arrays_[a].length;
    if (!takes_copies(a))
      emit("FILL(a{}, {});", a, length);
    else if (length % kGeneratedBlock != 0 || percent(25))
      emit("for (u32 i = TX; i < {}; i += NTX) {}(a{}, i, {});", length, copy_form(), a, below(99));
    else
      for (unsigned row = 0; row < length; row += kGeneratedBlock) copy_row(a, row);
  }

  bool takes_copies(unsigned a) const { return copies_ && std::string_view(arrays_[a].type) == "u32"; }
  const char* copy_form() { return percent(50) ? "GLOBAL_COPY" : "BUFFER_COPY"; }

  void copy_row(unsigned a, unsigned row) {
    const unsigned from = below(99);
    if (percent(10))
      emit("fetch(a{} + {}, in, n, {});", a, row, from);
    else
      emit("{}(a{}, {} + TX, {});", copy_form(), a, row, from);
  }

  // Each work-item changes a cell of its own in two arrays and reads it back, with no barrier to bring a wait.
  void own_cells(unsigned a, unsigned b) {
    for (const unsigned array : {a, b}) {
      if (!facts_.filled[array]) fill(array);
      if (array == a || a != b) prepare_write(array);
    }
    facts_.written.set(a).set(b);
    const auto row_of = [&](unsigned array) {
      return arrays_[array].length >= 2 * kGeneratedBlock ? kGeneratedBlock : 0;
    };
    const auto change = [&](unsigned array) {
      const auto [type, length, is_given] = arrays_[array];
      const unsigned row = row_of(array), kind = below(4);
      if (takes_copies(array) && length >= kGeneratedBlock) {
        if (kind == 0) emit("if {}", uniform_condition());
        return copy_row(array, row);
      }
      emit("if (TX < {}) a{}[TX] = acc;", length, array);
      if (kind < 2)
        emit("if (TX < {}) poke(a{}, TX, acc + 1);", length, array);
      else
        emit("if (TX < {}) ((volatile {}*)a{})[TX + zero] = acc + 2;", length, type, array);
    };
    const auto read_back = [&](unsigned array) {
      emit("if (TX < {}) MIX(a{}[{} + TX]);", arrays_[array].length, array, takes_copies(array) ? row_of(array) : 0);
    };
    // In a loop, the read of one array meets the copy of the trip before.
    const bool repeats = percent(30);
    if (repeats) emit("for (u32 round = in[BX + {}] % 3; round > 0; --round) {{", below(100));
    if (!repeats || percent(50)) change(a);
    if (a != b) change(b);
    read_back(a);
    if (repeats) change(a);
    read_back(b);
    if (repeats) emit("}}");
  }

  void prepare_read(std::initializer_list<unsigned> arrays) {
    for (const unsigned a : arrays)
      if (!facts_.filled[a]) fill(a);
    for (const unsigned a : arrays)
      if ((facts_.written | facts_.added_to)[a]) barrier();
    for (const unsigned a : arrays) facts_.read.set(a);
  }

  void statements(unsigned count, unsigned depth) {
    for (; count > 0; --count) {
      const unsigned kind = below(depth < 2 ? 100 : 76);
      if (kind < 22)
        read(pick());
      else if (kind < 30)
        own_cells(pick(), pick());
      else if (kind < 40)
        fill(pick());
      else if (kind < 50)
        update(pick());
      else if (kind < 60)
        divergent_arms(pick(), pick());
      else if (kind < 70)
        call();
      else if (kind < 76)
        next_phase();
      else if (kind < 88)
        uniform_branch(depth);
      else
        loop(depth);
    }
    read(pick());
  }

  void read(unsigned a) {
    const auto [type, length, is_given] = arrays_[a];
    const unsigned kind = below(100), other = pick();
    if (kind < 10 && arrays_[other].type == type) {
      prepare_read({a, other});
      emit("MIX((acc & 4 ? a{} : a{})[acc % {}]);", a, other, std::min(length, arrays_[other].length));
      return;
    }
    prepare_read({a});
    if (kind < 14)
      emit("MIX(peek(a{}, acc % {}));", a, length);
    else if (kind < 17)
      emit("{{ {}* volatile kept = a{}; MIX(kept[acc % {}]); }}", type, a, length);
    else if (kind < 20)
      emit("MIX((({}*)((u64)a{} + zero))[acc % {}]);", type, a, length);
    else if (kind < 35)
      emit("for (u32 trips = acc % 4; trips > 0; --trips) MIX(a{}[acc % {}]);", a, length);
    else
      emit("MIX(a{}[acc % {}]);", a, length);
  }

  // Changes part of an array, and keeps the rest.
  void update(unsigned a) {
    if (!facts_.filled[a]) fill(a);
    if (std::string_view(arrays_[a].type) != "u32") {
      prepare_write(a);
      emit("if (acc & 8) PUT(a{}, {}, {});", a, arrays_[a].length, below(64));
      return;
    }
    if ((facts_.read | facts_.written)[a]) barrier();
    facts_.added_to.set(a);
    emit("ATOMIC_ADD(&a{}[acc % {}], acc);", a, arrays_[a].length);
  }

  // Each work-item keeps a value in a cell of its own, in one array or the other.
  void divergent_arms(unsigned a, unsigned b) {
    if (a == b) return;
    if ((facts_.read | facts_.written | facts_.added_to)[b]) barrier();
    prepare_write(a);
    facts_.written.set(b);
    const char* conditions[] = {"TX & 1", "TX < 64", "acc & 16", "__builtin_amdgcn_readfirstlane(TX) < 64"};
    const unsigned condition = wild_ && percent(40) ? 3 : below(std::size(conditions));
    // Whole waves may meet at different barrier instructions.
    const char* meet = condition == 3 && wild_ ? "SYNC();" : "";
    const auto arm = [&](unsigned array) {
      return fmt::format("{{ PUT(a{0}, {1}, {2});\n    {3} GET(a{0}, {1}, {2}); }}", array, arrays_[array].length,
                         below(200), meet);
    };
    const std::string first = arm(a);
    emit("if ({}) {}\n  else {}", conditions[condition], first, arm(b));
  }

  void call() {
    const unsigned kind = below(10), first = below(wild_ ? kHelpers : kPlainHelpers), second = below(kHelpers);
    if (kind < (wild_ ? 4 : 7))
      emit("acc = helper{}(acc, {});", first, below(2));
    else if (kind < 7)
      emit("{{ auto* volatile f = {} ? helper{} : helper{}; acc = f(acc, 0); }}", uniform_condition(), first, second);
    else if (kind < 8)
      emit("acc = through_dynamic(acc);");
    else
      dynamic_array(kind == 8 ? "extern __shared__ u16 rest[]"
                              : "__shared__ Nothing none; auto* rest = (volatile u16*)&none");
  }

  // The optimiser would drop plain accesses to an internal variable of size zero.
  void dynamic_array(const char* declaration) {
    emit("{{ {}; rest[TX] = acc;", declaration);
    emit("  SYNC(); MIX(rest[acc % NTX]); SYNC(); }}");
  }

  std::string uniform_condition() {
    const char* values[] = {"BX", "in[BX]", "in[n - 1]"};
    const unsigned value = below(std::size(values));
    return fmt::format("({} >> {} & 1)", values[value], value == 0 ? 0 : below(32));
  }

  void uniform_branch(unsigned depth) {
    const Facts before = facts_;
    emit("if {} {{", uniform_condition());
    statements(1 + below(2), depth + 1);
    const Facts after_first = std::exchange(facts_, before);
    emit("}} else {{");
    if (percent(50)) next_phase();
    if (percent(70)) statements(1 + below(2), depth + 1);
    emit("}}");
    facts_.merge(after_first);
  }

  // A barrier at one end of the body keeps the trips apart. An array that the body only reads carries its data round.
  void loop(unsigned depth) {
    const Facts before = facts_;
    const bool at_start = percent(40);
    emit("for (u32 trip{0} = in[BX + {1}] % 4; trip{0} > 0; --trip{0}) {{", depth, below(100));
    if (at_start) barrier();
    if (percent(50)) {
      read(pick());
      next_phase();
    }
    statements(below(3), depth + 1);
    if (!at_start) barrier();
    emit("}}");
    facts_.merge(before);
  }

  std::mt19937 random_;
  unsigned least_length_;
  std::vector<Array> arrays_;
  std::vector<unsigned> live_;
  Facts facts_;
  // Only such a kernel does the things that rule out every overlay across a barrier.
  bool wild_ = false;
  // Only such a kernel has direct copies, whose targets never share bytes.
  bool copies_ = false;
  std::string body_;
};

}  // namespace

std::string generate_kernels(unsigned seed, unsigned count, unsigned least_length) {
  return Generator(seed, least_length).module(count);
}

std::vector<std::set<std::string>> arrays_by_line(const std::string& text) {
  static const std::regex kArray(R"(\b(a\d+|own|ring|rest)\b)");
  std::vector<std::set<std::string>> arrays(1);
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);)
    arrays.emplace_back(std::sregex_token_iterator(line.begin(), line.end(), kArray), std::sregex_token_iterator());
  return arrays;
}

}  // namespace aqlet::test
