// What a Recorder takes for a kernel's argument, or for an end of a copy. Plain values, which own their buffers.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "aqlet/args.hpp"
#include "aqlet/expression.hpp"
#include "aqlet/memory.hpp"

namespace aqlet {

namespace detail {

enum class Use : uint8_t { undeclared, read, written };

struct Operand {
  // With both, the expression counts elements from the pointer.
  std::optional<Arg> value = {};
  std::optional<Expression> expression = {};
  uint64_t element_size = 1;
  // The bytes from the pointer to the end of its buffer, and those from the offset on that are meant.
  std::optional<uint64_t> extent = {}, length = {};
  Use use = Use::undeclared;
};

}  // namespace detail

// A fixed value, a parameter, an expression, or a Slice.
class RecordedArg {
 public:
  RecordedArg(Parameter parameter) : RecordedArg(Expression(parameter)) {}
  RecordedArg(const Expression& expression) : state_{.expression = expression} {}
  template <KernelArgument T>
  RecordedArg(const T& value) : state_{.value = Arg(value)} {
    if constexpr (std::is_base_of_v<Memory, T>) state_.extent = value.size_bytes();
  }
  explicit RecordedArg(detail::Operand operand) : state_(std::move(operand)) {}

  // These say all that a launch does through a pointer, so that it may overlap launches that cannot conflict with it.
  // Writing includes reading. They cover the whole Memory, also with an offset; of a bare pointer, its allocation.
  friend RecordedArg reads(RecordedArg memory);
  friend RecordedArg writes(RecordedArg memory);

 protected:
  friend struct detail::Access;
  detail::Operand state_;
};

inline RecordedArg reads(RecordedArg memory) {
  memory.state_.use = detail::Use::read;
  return memory;
}
inline RecordedArg writes(RecordedArg memory) {
  memory.state_.use = detail::Use::written;
  return memory;
}

// A place in a buffer, as `buffer + expression` gives it. Offsets and counts are in elements. A submit is refused if
// the place is not inside the buffer.
template <class T>
class Slice : public RecordedArg {
 public:
  Slice(const Buffer<std::remove_const_t<T>>& buffer) : RecordedArg(buffer) { state_.element_size = sizeof(T); }
  // For memory from hipMalloc. Without a count, it ends where its allocation does.
  explicit Slice(T* pointer, std::optional<uint64_t> count = {}) : RecordedArg(pointer) {
    state_.element_size = sizeof(T);
    if (count) state_.extent = detail::saturating_product(*count, sizeof(T));
  }

  Slice operator+(const Expression& offset) const {
    Slice moved = *this;
    moved.state_.expression = state_.expression ? *state_.expression + offset : offset;
    return moved;
  }
  // So many elements from here on, all of which must lie in the buffer.
  Slice first(uint64_t count) const {
    Slice part = *this;
    part.state_.length = detail::saturating_product(count, sizeof(T));
    return part;
  }
};

template <class T, detail::Variable Offset>
Slice<T> operator+(const Buffer<T>& buffer, const Offset& offset) {
  return Slice<T>(buffer) + offset;
}
template <class T, detail::Variable Offset>
Slice<T> operator+(T* pointer, const Offset& offset) {
  return Slice<T>(pointer) + offset;
}

// For `count` elements behind a bare pointer.
template <class T>
RecordedArg reads(T* pointer, uint64_t count) {
  return reads(Slice<T>(pointer, count));
}
template <class T>
RecordedArg writes(T* pointer, uint64_t count) {
  return writes(Slice<T>(pointer, count));
}

}  // namespace aqlet
