// A finding as a process hands it to `aqlet exec`, and as it shows it to people.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "aqlet/error.hpp"

namespace aqlet::kfd {

// The same for the repeats of a finding, in any process: the instructions of one line count as one, if they do the
// same. `rules` are those that suppress it.
uint64_t identity_of(const Error& finding, std::span<const size_t> rules);
// Whole lines: the message, the frames, and the rule that would suppress it.
std::string text_of(const Error& finding);
// An entry of the report's `findings`.
nlohmann::ordered_json entry_of(const Error& finding);

}  // namespace aqlet::kfd
