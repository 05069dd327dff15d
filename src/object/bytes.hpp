// A range of a file that keeps the file alive and knows where in it it lies. Immutable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "object/errors.hpp"
#include "support/bits.hpp"

namespace aqlet::object {

class Mapping;

struct Bytes {
  std::string_view data;
  // Null if the caller of the library owns the bytes.
  std::shared_ptr<const void> owner = {};
  // The offset of `data` in its file or decompressed bundle, for messages.
  uint64_t origin = 0;
  // Set if `data` lies in a mapped file, which others can change; see input.hpp. `owner` keeps it.
  const Mapping* mapping = nullptr;

  uint64_t size() const { return data.size(); }
  uint64_t offset_of(const void* inner) const { return origin + (static_cast<const char*>(inner) - data.data()); }

  // These throw bad_file, naming `what`, if the range is not inside.
  std::string_view view(uint64_t offset, uint64_t count, std::string_view what) const;
  Bytes slice(uint64_t offset, uint64_t count, std::string_view what) const {
    return {view(offset, count, what), owner, origin + offset, mapping};
  }
  template <class T>
  T read(uint64_t offset, std::string_view what) const {
    return load_unaligned<T>(view(offset, sizeof(T), what).data());
  }
};

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// These throw out_of_memory.
Bytes copy_bytes(std::string_view data);
// Collects at most `most` bytes from `read`, which returns how many it wrote, or 0 at the end. Memory grows only with
// what really arrives.
Bytes collect_bytes(uint64_t most, const std::function<size_t(std::span<char>)>& read);

}  // namespace aqlet::object
