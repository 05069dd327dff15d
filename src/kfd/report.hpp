// What the virtual device tells the user and `aqlet exec`. Any thread may call these.
#pragma once

#include <string_view>

#include "aqlet/error.hpp"
#include "sim/machine.hpp"

namespace aqlet::kfd {

// Comes first, and makes sure that no finding can go unnoticed. Throws no_such_device.
void start_reporting();
// For the program's files that have no code for the GPU: an error if that is all of them, and otherwise a warning.
void report_mismatches();
// HIP has refused to load this file. A warning says if it has code only for other GPUs.
void report_refused_module(const char* path);
// Each distinct one is printed once, unless it is suppressed. `aqlet exec` hears of every one.
void report_finding(const Error& error);
// Counts a dispatch as checked.
void report_dispatch();
// For an error that cannot be recorded.
void print_error(const Error& error);
// Printed once, for a driver call that the virtual device does not implement.
void report_unsupported_call(unsigned number);
// Adds an event to the trace.
void report_packet(unsigned gpu, uint64_t queue, const sim::PacketRecord& record);

}  // namespace aqlet::kfd
