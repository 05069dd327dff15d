// Source lines from DWARF, by LLVM, for code objects and for the host's programs.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aqlet::sim {

// One call, inlined or not. What is not known is empty, or zero.
struct Frame {
  std::string function = {}, file = {};
  uint32_t line = 0;
};
// The innermost comes first.
using Frames = std::vector<Frame>;

// The frame that a report leads with: the first that has a line outside the headers of the system, the compiler and
// ROCm, or else the first that has a line at all. Null if none has.
const Frame* headline_of(std::span<const Frame> frames);

// The debugging information and symbols of one ELF file. One thread at a time uses it.
class SourceLines {
 public:
  // `image` is borrowed. A file that cannot be read has no frames.
  explicit SourceLines(std::string_view image);
  ~SourceLines();

  // `address` is in the file's own address space. Without DWARF there is one frame at most, with the symbol's name.
  Frames frames_at(uint64_t address);

 private:
  struct Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace aqlet::sim
