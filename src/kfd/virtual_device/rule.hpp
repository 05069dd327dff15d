// One line of a suppression file.
#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <string>

#include "abi/error_codes.hpp"
#include "aqlet/detail/check_table.hpp"

namespace aqlet::virtual_device {

// Only a fault of the program can be set aside, and never a sign that it was not checked to its end.
inline bool can_suppress(Errc code) { return abi::exit_status(code) == 1 && code != Errc::timeout; }

// Three globs.
struct Rule {
  // A check's name stands for its codes.
  bool covers(Errc wanted) const {
    const std::string_view name = to_string(wanted);
    return fnmatch(code.c_str(), std::string(name).c_str(), 0) == 0 ||
           std::ranges::any_of(detail::kCheckNames, [&](const detail::CheckName& check) {
             return check.name == code && std::ranges::count(check.codes, name) != 0;
           });
  }

  std::string code, kernel, file;
};

}  // namespace aqlet::virtual_device
