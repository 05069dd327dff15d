// A range of a file that keeps the file alive and knows where in it it lies. Immutable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::object {

struct Bytes {
  std::string_view data;
  // Null if the caller of the library owns the bytes.
  std::shared_ptr<const void> owner = {};
  // The offset of `data` in its file or decompressed bundle, for messages.
  uint64_t origin = 0;

  uint64_t size() const { return data.size(); }
  uint64_t offset_of(const void* inner) const { return origin + (static_cast<const char*>(inner) - data.data()); }

  // These throw bad_file, naming `what`, if the range is not inside.
  std::string_view view(uint64_t offset, uint64_t count, std::string_view what) const;
  Bytes slice(uint64_t offset, uint64_t count, std::string_view what) const {
    return {view(offset, count, what), owner, origin + offset};
  }
  template <class T>
  T read(uint64_t offset, std::string_view what) const {
    return load_unaligned<T>(view(offset, sizeof(T), what).data());
  }
};

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Maps a regular file and reads a pipe. Throws bad_file.
Bytes map_file(const std::filesystem::path& path);
Bytes copy_bytes(std::string_view data);
// Collects at most `most` bytes from `read`, which returns how many it wrote, or 0 at the end. Memory grows only with
// what really arrives. Throws out_of_memory.
Bytes collect_bytes(uint64_t most, const std::function<size_t(std::span<char>)>& read);

[[gnu::cold]] Error damaged(uint64_t offset, std::string_view cause);

// Runs `action`, and puts the file's name in front of any error.
template <class Action>
auto within(std::string_view file, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (!error.text("file").empty()) throw;
    std::vector<Field> fields(error.fields().begin(), error.fields().end());
    fields.emplace_back("file", file);
    throw Error(error.code(), printable(file) + ": " + error.what(), std::move(fields));
  }
}

}  // namespace aqlet::object
