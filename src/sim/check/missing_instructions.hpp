// Decodes a whole code object without running it.
#pragma once

#include <span>
#include <vector>

#include "abi/processors.hpp"
#include "sim/machine.hpp"

namespace aqlet::sim {

// Sorted by mnemonic. Throws bad_file.
std::vector<MissingInstruction> find_missing_instructions(std::span<const std::byte> image,
                                                          const abi::Processor& processor);

}  // namespace aqlet::sim
