// The tree of DWARF 2 to 5 in a code object. LLVM's reader is not used: it brings its readers of every object format,
// and bounds neither its work nor its recursion for a hostile file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "object/elf_image.hpp"

namespace aqlet::object {

// The sections that describe types. They may lie in a mapped file, which Dwarf copies them from if it is unchanged.
struct DwarfSections {
  Section info, abbreviations, strings, string_offsets;
};

// Nothing if the image has no DWARF, or its section table is damaged. Only borrowed bytes are copied.
std::optional<DwarfSections> keep_dwarf(const ElfImage& image);

// Immutable. Everything throws bad_file for damaged DWARF.
class Dwarf {
 public:
  // A position in the tree. kNone is no entry: it has no tag, attribute or child.
  using Id = uint32_t;
  static constexpr Id kNone = 0;

  explicit Dwarf(const DwarfSections& sections);

  // The one function with code that has this symbol.
  Id function(std::string_view symbol) const;

  uint32_t tag(Id id) const;
  Id parent(Id id) const { return entries_[id].parent; }
  Id first_child(Id id) const {
    return id != kNone && id + 1 < entries_.size() && parent(id + 1) == id ? id + 1 : kNone;
  }
  Id next_sibling(Id id) const { return entries_[id].next; }

  bool has(Id id, uint32_t attribute) const { return find(id, attribute).has_value(); }
  // These also look in the entries that `id` completes: its abstract origin and its specification.
  std::optional<uint64_t> number(Id id, uint32_t attribute) const;
  std::string_view text(Id id, uint32_t attribute) const;
  Id reference(Id id, uint32_t attribute) const;
  // The entry that `id` is a concrete copy of, or else `id`.
  Id origin(Id id) const;

 private:
  struct Field {
    uint64_t attribute, form, constant;
  };
  struct Abbreviation {
    uint32_t tag;
    bool has_children;
    std::vector<Field> fields;
  };
  using Abbreviations = std::unordered_map<uint64_t, Abbreviation>;
  struct Unit {
    uint64_t start = 0, string_base = 0;
    uint16_t version = 0;
    uint8_t address_size = 0, offset_size = 0;
  };
  struct Entry {
    // Of the entry, and of its attributes.
    uint32_t offset = 0, values = 0;
    Id parent = kNone, next = kNone;
    uint32_t unit = 0;
    const Abbreviation* abbreviation = nullptr;
  };
  struct Value {
    uint64_t form, number;
    const Unit* unit;
  };
  class Reader;

  const Abbreviations& abbreviations_at(uint64_t offset);
  void add_unit(Reader& in);
  void index_functions();
  Value read_value(Reader& in, const Field& field, const Unit& unit) const;
  std::optional<Value> find(Id id, uint32_t attribute) const;
  std::optional<Value> find_inherited(Id id, uint32_t attribute) const;
  Id target_of(const Value& value) const;

  Bytes info_, abbreviations_, strings_, string_offsets_;
  std::map<uint64_t, Abbreviations> tables_;
  uint64_t table_bytes_ = 0;
  std::vector<Unit> units_;
  std::vector<Entry> entries_{1};
  // kNone for a name that several functions have.
  std::unordered_map<std::string_view, Id> functions_;
};

}  // namespace aqlet::object
