#include "common/json.hpp"

#include <nlohmann/json.hpp>

namespace aqlet::cli {

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace aqlet::cli
