// Memory that kernels can use.
//
// These are shared handles: a copy names the same bytes. Dropping the last one is safe at any time, because the memory
// is freed only after the work that has been submitted so far has finished. Any thread may use a handle.
//
// The blocking transfers here first wait for all the work on the queues of the GPUs that can reach the memory, and
// throw the errors of that work that its queue's own wait has not. Queue::copy does not wait.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "aqlet/args.hpp"
#include "aqlet/export.h"

namespace aqlet {

class Device;
namespace detail {
class Allocation;
}  // namespace detail

// A range of untyped bytes. Transfers that do not fit in it throw invalid_argument.
class AQLET_API Memory {
 public:
  // The address that kernels use. The host may use it only if on_host().
  void* data() const noexcept { return data_; }
  size_t size_bytes() const noexcept { return size_; }
  bool on_host() const noexcept;

  Memory slice_bytes(size_t offset, size_t size) const;

  void write(size_t offset, const void* source, size_t size) const;
  void read(size_t offset, void* destination, size_t size) const;
  // Repeats the pattern, whose size must divide size_bytes().
  void fill_with(const void* pattern, size_t pattern_size) const;
  // The sizes must be equal.
  void copy_from(const Memory& source) const;

  // Lets kernels and copies on another device use the whole allocation.
  void share_with(const Device& peer) const;

  operator Arg() const noexcept { return as_arg(ElementType::unknown); }
  // An argument whose elements are known only at run time. A kernel that would misread them refuses it.
  Arg as_arg(ElementType element) const noexcept { return {detail::ArgView::of_buffer(data_, size_, element), state_}; }

 private:
  friend struct detail::Access;
  Memory(std::shared_ptr<detail::Allocation> state, void* data, size_t size)
      : state_(std::move(state)), data_(data), size_(size) {}

  std::shared_ptr<detail::Allocation> state_;
  void* data_;
  size_t size_;
};

// Memory as an array of T. Positions and counts are in elements.
template <class T>
class Buffer : public Memory {
  static_assert(std::is_trivially_copyable_v<T>, "a buffer's elements are copied as bytes");

 public:
  using value_type = T;

  explicit Buffer(Memory memory) : Memory(std::move(memory)) {}

  T* data() const noexcept { return static_cast<T*>(Memory::data()); }
  size_t size() const noexcept { return size_bytes() / sizeof(T); }
  Buffer slice(size_t first, size_t count) const { return Buffer(slice_bytes(bytes(first), bytes(count))); }

  operator Arg() const noexcept { return as_arg(detail::element_type_of<T>()); }

  void upload(std::span<const T> values, size_t first = 0) const {
    write(bytes(first), values.data(), values.size_bytes());
  }
  void download(std::span<T> values, size_t first = 0) const { read(bytes(first), values.data(), values.size_bytes()); }
  std::vector<T> download() const {
    std::vector<T> values(size());
    download(values);
    return values;
  }
  void fill(const T& value) const { fill_with(&value, sizeof value); }

 protected:
  static constexpr size_t bytes(size_t count) { return detail::saturating_product(count, sizeof(T)); }
};

// Pinned host memory, which the host and kernels both address directly. Direct access waits for nothing.
template <class T>
class HostBuffer : public Buffer<T> {
 public:
  using iterator = T*;
  using const_iterator = T*;

  T& operator[](size_t index) const noexcept { return this->data()[index]; }
  T* begin() const noexcept { return this->data(); }
  T* end() const noexcept { return this->data() + this->size(); }
  HostBuffer slice(size_t first, size_t count) const { return HostBuffer(Buffer<T>::slice(first, count)); }

 private:
  friend class Device;
  explicit HostBuffer(Memory memory) : Buffer<T>(std::move(memory)) {}
};

}  // namespace aqlet
