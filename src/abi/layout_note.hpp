// The ELF note in which the plugin records each kernel's LDS layout. docs/plugin.md describes the format.
// The writer is inline and throws nothing, so that the plugin can use it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "abi/note.hpp"
#include "aqlet/kernel_info.hpp"

namespace aqlet::abi {

constexpr uint32_t kLayoutNoteType = 1;
constexpr uint32_t kLayoutNoteVersion = 1;

struct KernelLayout {
  std::string kernel;
  LdsLayout layout;
};

// The note's payload.
inline std::string encode_layout_note(const std::vector<KernelLayout>& kernels) {
  NoteWriter out;
  out.word(kLayoutNoteVersion);
  out.word(kernels.size());
  for (const KernelLayout& kernel : kernels) {
    out.counted(kernel.kernel);
    out.word(kernel.layout.static_size);
    out.word(kernel.layout.dynamic_align);
    out.word(kernel.layout.variables.size());
    for (const LdsVariable& variable : kernel.layout.variables) {
      out.counted(variable.name);
      out.word(variable.offset);
      out.word(variable.size);
      out.word(variable.align);
    }
  }
  return out.bytes;
}

// Throws bad_file. `file_offset` is where the payload lies, for the message.
std::vector<KernelLayout> decode_layout_note(std::string_view payload, uint64_t file_offset);

}  // namespace aqlet::abi
