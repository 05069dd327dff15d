// A code object's device variables, and what a loader must store in them beyond the ELF relocations.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "object/elf_image.hpp"

namespace aqlet::object {

// Addresses are the code object's own.
struct Variable {
  // The symbol, in the image's bytes.
  std::string_view name;
  uint64_t address = 0, size = 0;
  // Code reaches a __managed__ variable through the pointer at this address, which the loader aims at the storage.
  // The compiler gives the pointer the variable's symbol, and the initial value that symbol with ".managed".
  std::optional<uint64_t> managed_pointer = {};
};

// Includes the kernel descriptors, and the variables that the compiler made local. Throws bad_file.
std::vector<Variable> read_variables(const ElfImage& image);

// Throws bad_file unless the variable lies in the loaded image.
void require_loaded(const ElfImage& image, const Variable& variable);

}  // namespace aqlet::object
