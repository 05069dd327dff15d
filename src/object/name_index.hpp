// Finds symbols by the names that people use for them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace aqlet::object {

// A name as it was asked for. It borrows the text.
class Name {
 public:
  explicit Name(std::string_view text) : text_(text) {}

  std::string_view text() const { return text_; }
  // The text in the form of an index's keys, worked out on first use.
  const std::string& key() const;

 private:
  std::string_view text_;
  mutable std::string key_;
};

// Whether the glob matches the symbol, or one of the names that NameIndex::called takes for it. Spaces do not count.
bool kernel_matches(std::string_view glob, std::string_view symbol);

// Results are positions in the list of symbols. Each table is built on first use, since demangling every symbol of a
// library is dear. Not thread-safe; it borrows the symbols' text.
class NameIndex {
 public:
  explicit NameIndex(std::vector<std::string_view> symbols) : symbols_(std::move(symbols)) {}

  // The first symbol with exactly this text, or none.
  std::span<const uint32_t> exactly(std::string_view symbol);
  // The symbols that have this name in the source: demangled, with or without the return type, the parameters, the
  // template arguments and whatever the compiler added.
  std::span<const uint32_t> called(const Name& name);

 private:
  void add_spellings(uint32_t position);

  const std::vector<std::string_view> symbols_;
  std::unordered_map<std::string_view, uint32_t> exact_;
  std::unordered_map<std::string, std::vector<uint32_t>> spelled_;
};

}  // namespace aqlet::object
