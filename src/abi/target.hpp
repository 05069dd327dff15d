// Target IDs against the processor table, and the choice among code objects.
#pragma once

#include <optional>
#include <string_view>

#include "abi/processors.hpp"
#include "aqlet/target.hpp"

namespace aqlet::abi {

// Splits an ID, with or without a triple, and accepts processors that are newer than our table.
std::optional<Target> split_target(std::string_view text);

// Throws unsupported for a processor that is not in the table.
const Processor& processor_of(const Target& target);

// Parses a target that the software GPU can be. Throws no_such_device for any other.
Target simulated_target(std::string_view text);

// Among code objects that a device runs, the highest rank is the best fit: native before generic, stated features
// before `any`, and the usual settings (xnack off, sramecc on) where the device's are open.
int match_rank(const Target& code);

}  // namespace aqlet::abi
