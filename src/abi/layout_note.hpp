// The ELF note in which the plugin records each kernel's LDS layout. docs/plugin.md describes the format.
// The writer is inline and throws nothing, so that the plugin can use it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "aqlet/kernel_info.hpp"

namespace aqlet::abi {

constexpr std::string_view kLayoutNoteOwner = "AQLET";
constexpr uint32_t kLayoutNoteType = 1;
constexpr uint32_t kLayoutNoteVersion = 1;

struct KernelLayout {
  std::string kernel;
  LdsLayout layout;
};

// The note's payload. Numbers are 32-bit little-endian words; a name is its length, then its bytes padded to a word.
inline std::string encode_layout_note(const std::vector<KernelLayout>& kernels) {
  std::string payload;
  const auto word = [&payload](size_t value) {
    for (int shift = 0; shift < 32; shift += 8) payload += static_cast<char>(value >> shift);
  };
  const auto name = [&](const std::string& text) {
    word(text.size());
    payload.append(text).append(-text.size() % 4, '\0');
  };
  word(kLayoutNoteVersion);
  word(kernels.size());
  for (const KernelLayout& kernel : kernels) {
    name(kernel.kernel);
    word(kernel.layout.static_size);
    word(kernel.layout.dynamic_align);
    word(kernel.layout.variables.size());
    for (const LdsVariable& variable : kernel.layout.variables) {
      name(variable.name);
      word(variable.offset);
      word(variable.size);
      word(variable.align);
    }
  }
  return payload;
}

// Throws bad_file. `file_offset` is where the payload lies, for the message.
std::vector<KernelLayout> decode_layout_note(std::string_view payload, uint64_t file_offset);

}  // namespace aqlet::abi
