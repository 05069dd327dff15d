// The plugin's ELF notes besides the layout note. docs/plugin.md describes their format: a version, then records that
// each begin with their length, so that a reader can skip fields that are newer than it is.
// The writers are inline and throw nothing, so that the plugin can use them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "abi/note.hpp"
#include "aqlet/arg_facts.hpp"

namespace aqlet::abi {

constexpr uint32_t kArgumentNoteType = 2, kArgumentNoteVersion = 1;
constexpr uint32_t kLifeNoteType = 3, kLifeNoteVersion = 1;

enum ArgumentFlag : uint8_t { kMayRead = 1, kMayWrite = 2, kMayEscape = 4, kInferred = 8 };

struct ArgumentRecord {
  // In the kernarg segment.
  uint32_t offset = 0;
  ArgFacts facts;
};

// A kernel's record, without its name, which may still change after the facts were found.
inline std::string encode_arguments(const std::vector<ArgumentRecord>& arguments) {
  NoteWriter out;
  out.word(arguments.size());
  for (const auto& [offset, facts] : arguments) {
    NoteWriter record;
    record.word(offset);
    record.word(static_cast<uint32_t>(facts.element));
    record.word((facts.may_read ? kMayRead : 0) | (facts.may_write ? kMayWrite : 0) |
                (facts.may_escape ? kMayEscape : 0) | (facts.inferred ? kInferred : 0));
    out.counted(record.bytes);
  }
  return out.bytes;
}

// Each kernel's name, with what encode_arguments() gave for it.
inline std::string encode_argument_note(const std::vector<std::pair<std::string_view, std::string_view>>& kernels) {
  NoteWriter out;
  out.word(kArgumentNoteVersion);
  for (const auto& [name, arguments] : kernels) {
    NoteWriter record;
    record.counted(name);
    out.counted(record.bytes.append(arguments));
  }
  return out.bytes;
}

struct KernelArguments {
  // In the payload.
  std::string_view kernel;
  std::vector<ArgumentRecord> arguments;
};

// An instruction at which an overlaid variable takes over its bytes, the first time that a work-group comes to one.
struct LifeMark {
  // In the code object's own address space.
  uint64_t address = 0;
  // A position in the layout of the kernel that has the instruction. Not checked.
  uint32_t variable = 0;
};

// Both give nothing for a later version, since a launch needs neither note, and throw bad_file for a damaged one.
// `file_offset` and `address` are where the payload lies.
std::vector<KernelArguments> decode_argument_note(std::string_view payload, uint64_t file_offset);
std::vector<LifeMark> decode_life_note(std::string_view payload, uint64_t file_offset, uint64_t address);

}  // namespace aqlet::abi
