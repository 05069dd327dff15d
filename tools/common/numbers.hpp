// Numbers as people type them. Each function throws invalid_argument, naming `what`.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "aqlet/launch.hpp"
#include "support/text.hpp"

namespace aqlet::cli {

// 1024, 0x400, 1K, 1KiB, 2M or 1G. The suffixes are powers of 1024.
uint64_t parse_count(std::string_view text, std::string_view what);
// One to three counts: 16,16 or 16x16.
Dim3 parse_sizes(std::string_view text, std::string_view what, uint64_t left_out = 1);
double parse_real(std::string_view text, std::string_view what);
// 2.5, 2.5s, 500ms or 2m.
std::chrono::nanoseconds parse_duration(std::string_view text, std::string_view what);

[[noreturn]] void bad_value(std::string_view text, std::string_view what, std::string_view expected);

}  // namespace aqlet::cli
