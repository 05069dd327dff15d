// Typed, streaming access to untrusted MessagePack. LLVM's document class checks kinds only by assertion.
#pragma once

#include <llvm/BinaryFormat/MsgPackReader.h>

#include <string>
#include <string_view>

#include "object/bytes.hpp"
#include "object/limits.hpp"

namespace aqlet::object {

class MessagePack {
  using Type = llvm::msgpack::Type;

 public:
  explicit MessagePack(const Bytes& bytes) : bytes_(bytes), reader_(bytes.data), offset_(bytes.origin) {}

  // Calls `visit(key)` for each entry; it must read or skip the value.
  template <class Visit>
  void map(Visit&& visit) {
    for (size_t left = next(Type::Map, "a map").Length; left > 0; --left) {
      key_ = text();
      visit(key_);
    }
  }

  // Returns the length; the caller reads that many values.
  size_t array() { return next(Type::Array, "an array").Length; }

  std::string_view text() {
    const std::string_view value = next(Type::String, "a string").Raw;
    offset_ = bytes_.offset_of(value.data());
    return value;
  }

  // Flags are booleans in some files and integers in others.
  uint32_t number() {
    const llvm::msgpack::Object& value = next();
    if (value.Kind == Type::Boolean) return value.Bool;
    if (value.Kind != Type::UInt && (value.Kind != Type::Int || value.Int < 0)) fail("should be an unsigned number");
    if (value.UInt > UINT32_MAX) fail("is " + std::to_string(value.UInt) + ", which does not fit in 32 bits");
    return static_cast<uint32_t>(value.UInt);
  }

  void skip(uint64_t depth = 1) {
    kNesting.check(depth, offset_);
    const llvm::msgpack::Object& value = next();
    uint64_t children = value.Kind == Type::Array ? value.Length : value.Kind == Type::Map ? 2 * value.Length : 0;
    for (; children > 0; --children) skip(depth + 1);
  }

  // Of the last string, which is as near as the reader can tell.
  uint64_t offset() const { return offset_; }

  [[noreturn]] void fail(const std::string& problem) const {
    throw damaged(offset_, "the metadata at '" + std::string(key_.substr(0, 80)) + "' " + problem);
  }

 private:
  const llvm::msgpack::Object& next() {
    llvm::Expected<bool> found = reader_.read(value_);
    if (!found) fail("is not MessagePack: " + llvm::toString(found.takeError()));
    if (!*found) fail("ends too early");
    return value_;
  }

  const llvm::msgpack::Object& next(Type kind, const char* name) {
    if (next().Kind != kind) fail(std::string("should be ") + name);
    return value_;
  }

  const Bytes& bytes_;
  llvm::msgpack::Reader reader_;
  llvm::msgpack::Object value_;
  std::string_view key_;
  uint64_t offset_;
};

}  // namespace aqlet::object
