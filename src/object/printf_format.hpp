// The format strings of buffered printf, which stay in the metadata's `amdhsa.printf` while a kernel writes only IDs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aqlet::object {

struct PrintfFormat {
  // The two languages lay their records out differently.
  enum class Language : uint8_t { opencl, hip } language = Language::opencl;
  // What a record holds in place of the text: a small number in OpenCL, and the text's hash in HIP.
  uint64_t id = 0;
  // The bytes that each argument takes in a record. HIP does not state them.
  std::vector<uint32_t> argument_sizes;
  std::string text;
};

// Empty for an entry of neither form, which HIP's loader skips too.
std::optional<PrintfFormat> parse_printf_format(std::string_view entry);

}  // namespace aqlet::object
