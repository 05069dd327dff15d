// One name for each operation, whatever the generation calls it.
#pragma once

#include <string>
#include <string_view>

namespace aqlet::sim {

// Without _e32, _e64, _sdwa and _dpp.
std::string_view without_encoding(std::string_view mnemonic);

// The name that the instruction tables use. It is mostly gfx11's.
std::string canonical_name(std::string_view mnemonic);

}  // namespace aqlet::sim
