// What the virtual device tells the user and `aqlet exec`. Any thread may call these.
#pragma once

#include <string_view>

#include "aqlet/error.hpp"
#include "sim/machine.hpp"

namespace aqlet::kfd {

// Each distinct one is printed once, and decides the exit status of `aqlet exec`.
void report_finding(const Error& error);
// For an error that cannot be recorded.
void print_error(const Error& error);
// Printed once, for a driver call that the virtual device does not implement.
void report_unsupported_call(unsigned number);
// Adds an event to the trace.
void report_packet(unsigned gpu, uint64_t queue, const sim::PacketRecord& record);

}  // namespace aqlet::kfd
