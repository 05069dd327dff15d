// Between strings of bytes and what they hold.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aqlet::test {

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::vector<T> values_of(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.begin(), values.size() * sizeof(T));
  return values;
}

template <class T, class Bytes>
T value_at(const Bytes& bytes, size_t offset) {
  T value;
  std::memcpy(&value, &bytes.at(offset + sizeof(T) - 1) - (sizeof(T) - 1), sizeof(T));
  return value;
}

template <class T>
std::string with_value_at(std::string bytes, size_t offset, T value) {
  return bytes.replace(offset, sizeof value, bytes_of(value));
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

inline std::span<const std::byte> span_of(std::string_view bytes) { return std::as_bytes(std::span(bytes)); }

}  // namespace aqlet::test
