// JSON for programs. Text from files reaches them only through to_text().
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace aqlet::cli {

using Json = nlohmann::ordered_json;

// The result is ASCII: bytes that are not UTF-8 become U+FFFD, and all but plain characters are escaped.
std::string to_text(const Json& json, int indent = -1);

}  // namespace aqlet::cli
