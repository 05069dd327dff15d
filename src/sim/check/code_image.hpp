// One loaded code object, for checks and reports. Thread-safe. It has its own copy of the file, so it can still be
// asked after the code has been unloaded. Addresses are as loaded.
#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>

#include "object/elf_image.hpp"
#include "sim/check/source_lines.hpp"
#include "sim/check/variable_map.hpp"

namespace aqlet::sim {

class CodeImage {
 public:
  // Throws bad_file.
  CodeImage(uint64_t load_bias, std::span<const std::byte> image);

  const object::ElfImage& elf() const { return elf_; }
  uint64_t load_bias() const { return load_bias_; }
  bool holds(uint64_t address) const { return address - load_bias_ < elf_.loaded_size(); }
  // From `pc` to the end of its segment; empty if no word is there.
  std::span<const std::byte> code_at(uint64_t pc) const;
  // These results live as long as the image.
  const VariableMap& variables() const;
  const Frames& frames_at(uint64_t pc) const;

 private:
  const uint64_t load_bias_;
  const object::ElfImage elf_;

  mutable std::once_flag has_variables_;
  mutable VariableMap variables_;

  mutable std::mutex mutex_;
  // Read for the first report.
  mutable std::optional<SourceLines> lines_;
  // A program may launch a faulty kernel thousands of times.
  mutable std::unordered_map<uint64_t, Frames> frames_;
};

}  // namespace aqlet::sim
