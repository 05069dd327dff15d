// What the plugin's ELF notes have in common. Numbers are 32-bit little-endian words. A name or a record is its length,
// then its bytes padded to a word. The writer is inline and throws nothing, so that the plugin can use it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace aqlet::abi {

constexpr std::string_view kNoteOwner = "AQLET";

struct NoteWriter {
  void word(uint64_t value) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
  }
  void counted(std::string_view contents) {
    word(contents.size());
    bytes.append(contents).append(-contents.size() % 4, '\0');
  }

  std::string bytes;
};

// Borrows its text. Throws bad_file; `title` and `file_offset`, where the bytes lie, are for the message.
class NoteReader {
 public:
  NoteReader(std::string_view title, std::string_view bytes, uint64_t file_offset)
      : title_(title), bytes_(bytes), file_offset_(file_offset) {}

  bool at_end() const { return position_ == bytes_.size(); }
  // Of the next word.
  uint64_t file_offset() const { return file_offset_ + position_; }

  uint32_t word();
  std::string_view name();
  NoteReader record();

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string_view title_, bytes_;
  uint64_t file_offset_, position_ = 0;
};

}  // namespace aqlet::abi
