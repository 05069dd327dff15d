// Turns a code object's notes and descriptors into KernelInfo.
#pragma once

#include <string>
#include <vector>

#include "aqlet/kernel_info.hpp"
#include "object/elf_image.hpp"
#include "object/printf_format.hpp"

namespace aqlet::object {

// The variable through which OpenCL's device enqueue finds a kernel. The loader fills it in.
struct EnqueueHandle {
  // A position in Metadata::kernels.
  size_t kernel = 0;
  std::string variable;
};

struct Metadata {
  // Empty in version 3 and in some hand-written kernels.
  std::string target;
  // Their text lies in the image.
  std::vector<KernelInfo> kernels;
  std::vector<PrintfFormat> printf_formats;
  std::vector<EnqueueHandle> enqueue_handles;
  bool names_a_language = false;
};

// Merges all metadata notes and the plugin's notes. Throws bad_file or limit_exceeded.
Metadata read_metadata(const ElfImage& image);

}  // namespace aqlet::object
