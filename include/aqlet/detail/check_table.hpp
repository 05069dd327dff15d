// The checks by name. A check's bit is its place in the table.
#pragma once

#include <cstdint>
#include <string_view>

namespace aqlet::detail {

struct CheckName {
  std::string_view name;
  // The error codes that it reports, which name it too. g++ 12 needs the empty places written out.
  std::string_view codes[3];
  bool in_all = true;
};

inline constexpr CheckName kCheckNames[] = {
    {"bounds", {"lds-out-of-bounds", "global-out-of-bounds", "private-out-of-bounds"}},
    {"lds-race", {"lds-race", "", ""}},
    {"lds-init", {"lds-uninitialised", "", ""}},
    {"missing-wait", {"missing-wait", "", ""}},
    {"missing-nop", {"missing-nop", "", ""}},
    {"barrier-mismatch", {"barrier-mismatch", "", ""}},
    {"global-race", {"global-race", "", ""}},
    {"stale-read", {"stale-read", "", ""}},
    {"launch-race", {"launch-race", "", ""}},
    {"global-uninitialised", {"global-uninitialised", "", ""}},
    {"leak", {"leak", "", ""}, false},
};

// The checks that `word` names; 0 if it names none.
constexpr uint32_t check_bits(std::string_view word) {
  uint32_t bits = 0, bit = 1;
  for (const CheckName& check : kCheckNames) {
    if (word == check.name || (word == "all" && check.in_all)) bits |= bit;
    for (const std::string_view code : check.codes)
      if (!code.empty() && word == code) bits |= bit;
    bit <<= 1;
  }
  return bits;
}

}  // namespace aqlet::detail
