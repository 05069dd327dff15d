// Reads a kernel's signature from Triton's textual IR, NAME.ttir.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "aqlet/kernel_info.hpp"

namespace aqlet::object {

struct TritonParameter {
  std::string name, type_name;
  ValueType type = ValueType::bytes;
  // 0 for a type that is not known.
  uint32_t size = 0;
  uint32_t divisibility = 1;
  bool small_buffer = false;
};

// Throws bad_file.
std::vector<TritonParameter> read_ttir_signature(std::string_view ttir, std::string_view kernel);

}  // namespace aqlet::object
