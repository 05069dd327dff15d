// Turns a code object's notes and descriptors into KernelInfo.
#pragma once

#include <string_view>
#include <vector>

#include "aqlet/kernel_info.hpp"
#include "object/elf_image.hpp"

namespace aqlet::object {

struct Metadata {
  // Empty in version 3 and in some hand-written kernels.
  std::string_view target;
  std::vector<KernelInfo> kernels;
};

// Merges all metadata notes and layout notes. Throws bad_file or limit_exceeded.
Metadata read_metadata(const ElfImage& image);

}  // namespace aqlet::object
