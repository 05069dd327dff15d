#include "sim/isa/memory/updates.hpp"

#include <algorithm>
#include <initializer_list>
#include <type_traits>

#include "sim/isa/floats.hpp"

namespace aqlet::sim {
namespace {

// Turns a lambda on two or three values of type T into an Update.
template <class T, class Lambda>
Update on(Lambda) {
  return [](uint64_t old, uint64_t data, [[maybe_unused]] uint64_t data2) -> uint64_t {
    const auto value = [](uint64_t bits) { return std::bit_cast<T>(static_cast<BitsOf<T>>(bits)); };
    if constexpr (std::is_invocable_v<Lambda, T, T>)
      return bits_of<T>(Lambda()(value(old), value(data)));
    else
      return bits_of<T>(Lambda()(value(old), value(data), value(data2)));
  };
}

Update pick(std::string_view operation, std::initializer_list<std::pair<std::string_view, Update>> choices) {
  for (const auto& [name, update] : choices)
    if (name == operation) return update;
  return nullptr;
}

template <class T>
Update ordering_update(std::string_view operation) {
  return pick(operation, {{"min", on<T>([](T old, T a) { return std::min(old, a); })},
                          {"max", on<T>([](T old, T a) { return std::max(old, a); })}});
}

template <class T>
Update unsigned_update(std::string_view operation) {
  if (const Update update = ordering_update<T>(operation)) return update;
  return pick(operation, {{"swap", on<T>([](T, T a) { return a; })},
                          {"cmpswap", on<T>([](T old, T a, T expected) { return old == expected ? a : old; })},
                          {"add", on<T>([](T old, T a) { return old + a; })},
                          {"sub", on<T>([](T old, T a) { return old - a; })},
                          {"rsub", on<T>([](T old, T a) { return a - old; })},
                          {"sub_clamp", on<T>([](T old, T a) { return old - std::min(old, a); })},
                          {"cond_sub", on<T>([](T old, T a) { return old >= a ? old - a : old; })},
                          {"wrap", on<T>([](T old, T a, T b) { return old >= a ? old - a : old + b; })},
                          {"inc", on<T>([](T old, T limit) { return old >= limit ? 0 : old + 1; })},
                          {"dec", on<T>([](T old, T limit) { return old == 0 || old > limit ? limit : old - 1; })},
                          {"and", on<T>([](T old, T a) { return old & a; })},
                          {"or", on<T>([](T old, T a) { return old | a; })},
                          {"xor", on<T>([](T old, T a) { return old ^ a; })},
                          {"mskor", on<T>([](T old, T cleared, T set) { return (old & ~cleared) | set; })}});
}

template <class T>
Update float_update(std::string_view operation) {
  return pick(operation, {{"add", on<T>([](T old, T a) { return old + a; })},
                          {"min", on<T>([](T old, T a) { return min_number(old, a); })},
                          {"max", on<T>([](T old, T a) { return max_number(old, a); })},
                          {"cmpswap", on<T>([](T old, T a, T expected) { return old == expected ? a : old; })}});
}

uint32_t add_halves(uint32_t a, uint32_t b) { return to_half(from_half(a) + from_half(b)); }
uint32_t add_bfloats(uint32_t a, uint32_t b) { return to_bfloat(from_bfloat(a) + from_bfloat(b)); }

template <uint32_t (*Add)(uint32_t, uint32_t)>
Update packed_sum() {
  return on<uint32_t>([](uint32_t old, uint32_t a) { return Add(old, a) | Add(old >> 16, a >> 16) << 16; });
}

}  // namespace

Update find_update(std::string_view operation, std::string_view type) {
  if (operation == "pk_add")
    return pick(type, {{"f16", packed_sum<add_halves>()}, {"bf16", packed_sum<add_bfloats>()}});
  if (type == "u32" || type == "b32") return unsigned_update<uint32_t>(operation);
  if (type == "u64" || type == "b64") return unsigned_update<uint64_t>(operation);
  if (type == "i32") return ordering_update<int32_t>(operation);
  if (type == "i64") return ordering_update<int64_t>(operation);
  if (type == "f32") return float_update<float>(operation);
  if (type == "f64") return float_update<double>(operation);
  return nullptr;
}

ChangedBits find_changed_bits(std::string_view operation, std::string_view type) {
  if (operation == "pk_add")
    return [](uint32_t a, uint32_t) { return (a & 0x7fff ? 0xffffU : 0) | (a & 0x7fff'0000 ? 0xffff'0000U : 0); };
  if (type != "u32" && type != "b32") return nullptr;
  if (operation == "cmpswap") return [](uint32_t a, uint32_t expected) { return a ^ expected; };
  if (operation == "and") return [](uint32_t a, uint32_t) { return ~a; };
  if (operation == "or" || operation == "xor") return [](uint32_t a, uint32_t) { return a; };
  return nullptr;
}

uint32_t changed_bytes(const Wave& wave, const Instruction& instruction, unsigned lane) {
  const MemoryOp& op = instruction.memory;
  if (!op.changed_bits) return low_bits(op.bytes);
  const auto operand = [&](unsigned index) { return wave.v[instruction.src[index].reg][lane]; };
  return nonzero_bytes(op.changed_bits(operand(MemoryOp::kData), operand(MemoryOp::kData2)));
}

}  // namespace aqlet::sim
