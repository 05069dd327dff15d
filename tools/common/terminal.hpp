// Names, notices and errors for people. Text from files passes through printable(), never raw.
#pragma once

#include <string>
#include <string_view>

#include "aqlet/device.hpp"
#include "aqlet/error.hpp"

namespace aqlet::cli {

// Demangled, and safe for a terminal.
std::string display_name(std::string_view name);
// As in "sim:gfx942 (aqlet software GPU, simulated)".
std::string display_device(const DeviceInfo& device);

// Prints a line on standard error. If that is closed or full, the line is lost and the command goes on.
void notice(std::string_view line);
// Prints `error[CODE]: message` for the error and its others, and returns the exit status for it.
int report(const Error& error);

}  // namespace aqlet::cli
