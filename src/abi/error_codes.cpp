#include "abi/error_codes.hpp"

namespace aqlet {
namespace {

struct CodeRow {
  std::string_view name;
  int exit_status;
  bool queue_survives;
};

CodeRow row_of(Errc code) {
  switch (code) {
#define AQLET_ROW(cxx_name, c_name, number, name, status, survives) \
  case Errc::cxx_name: return {name, status, (survives) != 0};
    AQLET_ERROR_CODES(AQLET_ROW)
#undef AQLET_ROW
  }
  return {"unknown", 2, false};
}

}  // namespace

std::string_view to_string(Errc code) noexcept { return row_of(code).name; }

namespace abi {

int exit_status(Errc code) noexcept { return row_of(code).exit_status; }
bool queue_survives(Errc code) noexcept { return row_of(code).queue_survives; }

bool same_finding(const Error& one, const Error& other) {
  if (one.code() != other.code()) return false;
  if (!one.number("pc")) return std::string_view(one.what()) == other.what();
  return one.number("pc") == other.number("pc") && one.text("kernel") == other.text("kernel");
}

}  // namespace abi
}  // namespace aqlet
