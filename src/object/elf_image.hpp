// One linked AMDGPU code object: its header, notes, symbols and loadable segments. Immutable; any thread may use it.
// Views point into the bytes, which the image keeps alive. Every method can throw bad_file.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "aqlet/target.hpp"
#include "object/bytes.hpp"

namespace aqlet::object {

struct Segment {
  uint64_t address = 0, memory_size = 0;
  std::string_view contents;
  bool executable = false;
};

struct Note {
  std::string_view owner;
  uint32_t type = 0;
  Bytes payload;
  // Of the payload, once it is loaded.
  uint64_t address = 0;
};

struct Symbol {
  std::string_view name;
  uint64_t address = 0, size = 0;
  bool is_function = false;
};

struct Section {
  Bytes bytes = {};
  // `bytes` starts with an ELF compression header.
  bool is_compressed = false;
};

class ElfImage {
 public:
  // Refuses, by name, what cannot be launched: version 2, unlinked objects, other operating systems.
  explicit ElfImage(Bytes bytes);

  const Bytes& bytes() const { return bytes_; }
  unsigned version() const { return version_; }
  // From the header. Empty for a processor that is not in our table.
  std::optional<Target> target() const;

  std::span<const Segment> segments() const { return segments_; }
  std::vector<Note> notes() const;
  // The functions and objects that the code object exports.
  std::vector<Symbol> dynamic_symbols() const;
  // The exported symbols and the local ones, where they have not been stripped.
  std::vector<Symbol> all_symbols() const;
  // Empty if there is no such section.
  Section find_section(std::string_view name) const;
  std::string_view section(std::string_view name) const { return find_section(name).bytes.data; }
  // The file's bytes for a range of addresses.
  std::string_view contents_at(uint64_t address, uint64_t size, std::string_view what) const;

  // Refuses, by name, a symbol that the code uses and does not define.
  void require_linked() const;
  // The end of the last segment.
  uint64_t loaded_size() const;
  // Copies the segments into `memory`, which is loaded_size() zeros, and relocates them for a GPU that sees it at
  // `base`.
  void load(std::span<std::byte> memory, uint64_t base) const;

 private:
  struct DynamicTables;
  DynamicTables dynamic_tables() const;

  Bytes bytes_;
  unsigned version_ = 0;
  uint32_t flags_ = 0;
  std::vector<Segment> segments_;
};

}  // namespace aqlet::object
