// What follows from an error's code, by the table in aqlet/error_codes.h.
#pragma once

#include "aqlet/error.hpp"

namespace aqlet::abi {

// Of the command.
int exit_status(Errc code) noexcept;
// Whether the kernel runs to its end after this finding of the software GPU, so that the queue stays usable.
bool queue_survives(Errc code) noexcept;

// Whether two findings are about the same instruction, so that one report serves both.
bool same_finding(const Error& one, const Error& other);

}  // namespace aqlet::abi
