// Questions about the software GPU that need no device. Any thread may ask them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "aqlet/export.h"
#include "aqlet/file.hpp"
#include "aqlet/target.hpp"

namespace aqlet {

// What may follow "sim:".
AQLET_API std::vector<Target> simulated_targets();

struct UnsupportedInstruction {
  std::string mnemonic;
  // One occurrence in full, and the function that holds it.
  std::string example, function;
  uint64_t count = 0;
};

// The instructions of `code` at which sim:`device` would stop, found without running anything.
AQLET_API std::vector<UnsupportedInstruction> unsupported_instructions(const CodeObject& code, const Target& device);

}  // namespace aqlet
