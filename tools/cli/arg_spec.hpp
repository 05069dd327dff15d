// The SPEC of --arg.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "aqlet/args.hpp"
#include "cli/scalar_type.hpp"

namespace aqlet::cli {

struct ArgSpec {
  enum class Fill : uint8_t { value, iota, random, file };

  // Reads no file and allocates nothing large. Throws invalid_argument.
  static ArgSpec parse(std::string_view text);

  bool is_buffer() const { return element != nullptr; }
  uint64_t buffer_bytes() const { return count * element->size; }
  // A buffer gives a null pointer.
  Arg to_arg() const;
  // What a buffer starts with. `seed` tells the random buffers of one launch apart. Throws bad_file.
  std::string contents(uint64_t seed) const;

  ValueType type = ValueType::bytes;
  bool is_signed = false;
  std::string bytes;

  const ScalarType* element = nullptr;
  uint64_t count = 0;
  Fill fill = Fill::value;
  uint64_t fill_value = 0;
  std::filesystem::path path;
};

}  // namespace aqlet::cli
