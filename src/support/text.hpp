// Text that people type, and text from files that people are shown.
#pragma once

#include <string>
#include <string_view>

namespace aqlet {

std::string lower_case(std::string_view text);
// Without the white space at its ends.
std::string_view trim(std::string_view text);

// Safe for a terminal: bytes that are not UTF-8, and characters that control or reorder text, become \xNN.
std::string printable(std::string_view text);

}  // namespace aqlet
